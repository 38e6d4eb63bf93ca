"""Shows a form, turns its answers into options, and says what is wrong with them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, override

import voluptuous as vol
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector

from ..settings.errors import InvalidValue
from .checks import DoubtfulValue

ADVANCED: Final = "advanced"
GO_BACK: Final = "go_back"

type Pickers = Mapping[str, selector.Selector[Any]]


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

    common: Pickers
    rare: Pickers = field(default_factory=dict)
    # The fields that always have a value, each with the one that it starts at.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # Fields that are asked for only once they are at fault, but are always accepted.
    hidden: Pickers = field(default_factory=dict)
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
        self, options: dict[str, Any], fields: Pickers, answers: Mapping[str, Any]
    ) -> dict[str, Any]:
        for name in fields:
            if name not in self.defaults and answers.get(name) in (None, "", [], {}):
                options.pop(name, None)
            elif name in answers:
                options[name] = answers[name]
        return options

    def _markers(self, fields: Pickers, options: Mapping[str, Any]) -> dict[Any, Any]:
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


@dataclass(frozen=True, slots=True)
class Refusal:
    """An answer that was not accepted, and the short form that says why.

    The dialog keeps its scroll position when a form comes back with an error, so no
    place in a long form is sure to be in view. The short form needs no scrolling. It
    has the message, the field at fault, and a switch that leads back to the whole form.
    """

    form: Form
    answer: Mapping[str, Any]
    # The options as they would be with this answer.
    options: Mapping[str, Any]
    error: InvalidValue

    def schema(self) -> vol.Schema:
        """Return the short form. It also accepts a new answer to the whole form."""
        name, schema = self.error.field, dict[Any, Any]()
        if picker := self._picker():
            schema[suggesting(name, self.options.get(name))] = picker
            if name in self.form.rare:
                rare = section(vol.Schema(schema, extra=vol.ALLOW_EXTRA))
                schema = {vol.Optional(ADVANCED): rare}
        must_go_back = not picker and not isinstance(self.error, DoubtfulValue)
        schema[suggesting(GO_BACK, must_go_back)] = selector.BooleanSelector()
        return vol.Schema(schema, extra=vol.ALLOW_EXTRA)

    def errors(self, is_whole: bool) -> dict[str, str]:
        """Return where the message shows. The frontend shows none inside a section."""
        name, reason = self.error.field, self.error.reason
        if name not in {**self.form.common, **self.form.hidden} or is_whole:
            return {"base": reason}
        return dict.fromkeys([name] if self._picker() else [name, "base"], reason)

    def amended(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        """Return the answer to the whole form that follows from the next answer."""
        form, name, before = self.form, self.error.field, self.answer
        rare_before = before.get(ADVANCED, {})
        if GO_BACK not in answer:
            # This answers the whole form, whose defaults are what was typed before.
            whole = self._defaults_in(before) | form.with_emptied(answer)
            if isinstance(rare := answer.get(ADVANCED), Mapping):
                whole[ADVANCED] = self._defaults_in(rare_before) | dict(rare)
            return whole
        if not self._picker():
            return dict(before)
        if name not in form.rare:
            return {**before, name: answer.get(name)}
        rare = {each: self.options[each] for each in form.rare if each in self.options}
        return {**before, ADVANCED: rare | {name: answer.get(ADVANCED, {}).get(name)}}

    def _defaults_in(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        return {name: answer[name] for name in self.form.defaults if name in answer}

    def _picker(self) -> selector.Selector[Any] | None:
        """Return the field at fault, unless what it holds could make it tall."""
        form, name = self.form, self.error.field
        picker = {**form.common, **form.rare, **form.hidden}.get(name)
        if not (value := self.options.get(name)):
            return picker
        grows = isinstance(picker, Conditions | Targets | Template | Triggers)
        return None if grows or (isinstance(value, list) and value[1:]) else picker
