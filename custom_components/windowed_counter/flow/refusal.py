"""The short form that says what is wrong with an answer.

The dialog keeps its scroll position when a form comes back with an error, so no place
in a long form is sure to be in view. This form is too short to scroll: it has the
message, the field at fault, and a switch that leads back to the whole form.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final

import voluptuous as vol
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector

from ..settings.errors import InvalidValue
from .checks import DoubtfulValue
from .fields import ADVANCED, Conditions, Form, Targets, Template, Triggers, suggesting

GO_BACK: Final = "go_back"


@dataclass(frozen=True, slots=True)
class Refusal:
    """An answer to a whole form, and why it was not accepted."""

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
