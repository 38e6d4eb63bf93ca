"""A form, and the mapping between its fields and the flat options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

import voluptuous as vol
from homeassistant.data_entry_flow import section
from homeassistant.helpers import config_validation as cv, selector

ADVANCED: Final = "advanced"

type Fields = Mapping[str, selector.Selector[Any]]


class _AsTyped:
    """Makes a selector pass its input on untouched, for `settings` to check.

    The stock ones refuse bad input in untranslated words, and some return objects
    that would fail the write of every integration's config entries.
    """

    def __call__(self, data: Any) -> Any:
        return data


class Number(_AsTyped, selector.NumberSelector):
    """A box for a number."""


class Duration(_AsTyped, selector.DurationSelector):
    """Boxes for a duration."""


class Time(_AsTyped, selector.TimeSelector):
    """Boxes for a time of day."""


class Choice(_AsTyped, selector.SelectSelector):
    """A list of choices."""


class Targets(_AsTyped, selector.TargetSelector):
    """A picker of entities, devices, areas, floors and labels."""


class Entities(_AsTyped, selector.EntitySelector):
    """A picker of entities."""


class States(_AsTyped, selector.StateSelector):
    """A picker of an entity's states."""


class Texts(_AsTyped, selector.TextSelector):
    """Boxes for several texts."""


class Template(_AsTyped, selector.TemplateSelector):
    """An editor for a template."""


class Triggers(_AsTyped, selector.TriggerSelector):
    """The automation editor's list of triggers."""


class Conditions(_AsTyped, selector.ConditionSelector):
    """The automation editor's list of conditions."""


@dataclass(frozen=True, slots=True)
class Form:
    """One step's fields. The rare ones go in a section that starts collapsed."""

    common: Fields
    rare: Fields = field(default_factory=dict)
    # The fields that always have a value, each with the one that it starts at.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    required: tuple[str, ...] = ("name", "target", "triggers")

    def schema(self, options: Mapping[str, Any], at_fault: str = "") -> vol.Schema:
        """Return the form filled in with `options`, and with a faulty field in view."""
        schema = self._markers(self.common, options)
        if self.rare:
            schema[vol.Optional(ADVANCED)] = section(
                vol.Schema(self._markers(self.rare, options)),
                {"collapsed": at_fault not in self.rare},
            )
        return vol.Schema(schema)

    def places(self, at_fault: str, options: Mapping[str, Any]) -> list[str]:
        """Return where an error has to show, as the frontend does not scroll to it."""
        if at_fault not in self.common:
            # The frontend shows no error on a field inside a section. So it goes at
            # the top and above the section, as a long form may be scrolled to either.
            return ["base", ADVANCED]
        names = list(self.common)
        if "target" in names[: names.index(at_fault)]:
            # Each part of a target takes a row, and pushes the later fields down.
            target = options.get("target")
            parts = target.values() if isinstance(target, Mapping) else ()
            if sum(len(cv.ensure_list(ids)) for ids in parts) > 1:
                return ["base", at_fault]
        return [at_fault]

    def merge(
        self, options: Mapping[str, Any], user_input: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return `options` with this form's answers. An emptied field is dropped."""
        merged = self._answered({**self.defaults, **options}, self.common, user_input)
        if isinstance(rare := user_input.get(ADVANCED), Mapping):
            merged = self._answered(merged, self.rare, rare)
        return merged

    def _answered(
        self, options: dict[str, Any], fields: Fields, answers: Mapping[str, Any]
    ) -> dict[str, Any]:
        for name in fields:
            if name not in self.defaults and answers.get(name) in (None, "", [], {}):
                options.pop(name, None)
            elif name in answers:
                options[name] = answers[name]
        return options

    def _markers(self, fields: Fields, options: Mapping[str, Any]) -> dict[Any, Any]:
        markers: dict[vol.Marker, Any] = {}
        for name, picker in fields.items():
            marker: vol.Marker
            if name in self.defaults:
                marker = vol.Required(
                    name, default=options.get(name, self.defaults[name])
                )
            else:
                marker = (vol.Required if name in self.required else vol.Optional)(
                    name, description={"suggested_value": options.get(name)}
                )
            markers[marker] = picker
        return markers
