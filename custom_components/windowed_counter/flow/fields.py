"""A form, and the mapping between its fields and the flat options."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, override

import voluptuous as vol
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector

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


class _Schema(vol.Schema):
    """A form's schema, which sees an answer before the defaults are filled in."""

    def __init__(self, schema: dict[Any, Any], form: Form) -> None:
        super().__init__(schema)
        self._form = form

    @override
    def __call__(self, data: Any, **more: Any) -> Any:
        answer = self._form.with_emptied(data)
        hidden = {name: answer.pop(name) for name in self._form.hidden.keys() & answer}
        return super().__call__(answer, **more) | hidden


def suggesting(name: str, value: Any) -> vol.Marker:
    """Return the key of a field that starts at `value`, and may be left out."""
    return vol.Optional(name, description={"suggested_value": value})


@dataclass(frozen=True, slots=True)
class Form:
    """One step's fields. The rare ones go in a section that starts collapsed."""

    common: Fields
    rare: Fields = field(default_factory=dict)
    # The fields that always have a value, each with the one that it starts at.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # Fields that are asked for only once they are at fault, but are always accepted.
    hidden: Fields = field(default_factory=dict)
    # The common fields that have a default, but that the user may empty.
    optional: tuple[str, ...] = ()

    def schema(self, options: Mapping[str, Any], at_fault: str = "") -> vol.Schema:
        """Return the form filled in with `options`, and with a faulty field open."""
        asked = {at_fault: self.hidden[at_fault]} if at_fault in self.hidden else {}
        schema = self._markers({**self.common, **asked}, options)
        if self.rare:
            schema[vol.Optional(ADVANCED)] = section(
                vol.Schema(self._markers(self.rare, options)),
                {"collapsed": at_fault not in self.rare},
            )
        return _Schema(schema, self)

    def with_emptied(
        self, answer: Mapping[str, Any], names: Collection[str] = ()
    ) -> dict[str, Any]:
        """Return an answer with None for the optional or named fields that are empty.

        The frontend leaves such a field out, and so does a script that wants its
        default. But only the frontend sends every other field that has a default.
        """
        rare = answer.get(ADVANCED)
        given = {*answer, *(rare if isinstance(rare, Mapping) else ())}
        may_be_empty = self.common.keys() & {*self.optional, *names}
        others = self.defaults.keys() - may_be_empty
        is_whole = bool(others) and others <= given
        return {**dict.fromkeys(may_be_empty if is_whole else ()), **answer}

    def merge(
        self, options: Mapping[str, Any], user_input: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return `options` with this form's answers. An emptied field is dropped."""
        merged = self._answered({**self.defaults, **options}, self.common, user_input)
        merged |= {name: user_input[name] for name in self.hidden if name in user_input}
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
                kind = vol.Optional if name in self.optional else vol.Required
                value = options.get(name)
                marker = kind(
                    name, default=self.defaults[name] if value is None else value
                )
            else:
                # Even a name is optional to the frontend, because it would put its own
                # complaint at the top of the form, where that may be out of view.
                marker = suggesting(name, options.get(name))
            markers[marker] = picker
        return markers
