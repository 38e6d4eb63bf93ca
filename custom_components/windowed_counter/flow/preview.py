"""The backtest that runs under the form while the user types."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Final

import voluptuous as vol
from homeassistant.components.websocket_api import async_register_command, decorators
from homeassistant.components.websocket_api.connection import ActiveConnection
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.translation import async_get_translations
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..devices.roster import terms_of
from ..engine.model import Settings
from ..history.backtest import async_try, report_on
from ..history.fetch import PastCache
from ..history.forecast import async_starts_on
from ..history.past import Past
from ..history.report import Report, summarize
from ..history.verdicts import async_first_day
from ..settings.errors import CounterError
from ..settings.options import DeviceSource, Source, parse_options
from ..settings.wording import describe_duration, translate
from .checks import check_length

if TYPE_CHECKING:
    from .fields import Form

# By flow ID, for the flows that have reached their last step.
_PREVIEWS: Final[HassKey[dict[str, Preview]]] = HassKey(f"{DOMAIN}_previews")


class Preview:
    """One flow's preview. It keeps its history while what is counted stays the same."""

    def __init__(
        self,
        hass: HomeAssistant,
        form: Form,
        options: Mapping[str, Any],
        entry_id: str | None,
    ) -> None:
        self._hass = hass
        self._form = form
        self._options = options
        self._entry_id = entry_id
        self._cache = PastCache(hass)
        self._source: Source = None

    async def async_row(self, user_input: Mapping[str, Any]) -> dict[str, Any]:
        """Return the state and attributes of the entity row that the form shows."""
        hass = self._hass
        # Before the first counter exists, nothing else has loaded these.
        await async_get_translations(hass, hass.config.language, "common", [DOMAIN])
        entry = hass.config_entries.async_get_entry(self._entry_id or "")
        is_loaded = entry and entry.state is ConfigEntryState.LOADED
        runtime = entry.runtime_data if entry and is_loaded else None
        options, figures = None, dict[str, Any]()
        try:
            # A form is previewed even while a field that it requires is empty.
            answer = self._form.with_emptied(user_input, ("count_limit", "window"))
            typed = self._form.merge(self._options, answer)
            check_length(typed)
            options = parse_options(typed)
            if options.source != self._source:
                self._source = options.source
                self._cache.close()
            if options.settings.is_judged and isinstance(options.source, DeviceSource):
                return await self._async_first_day(options.source, options.settings)
            past = await self._cache.async_past(options, runtime)
            report = report_on(hass, await async_try(hass, past, options.settings))
        except CounterError as err:
            text = err.translated(hass)
        else:
            text, figures = await _async_describe(hass, past, report)
        # What a counter holds while it is not loaded cannot be known.
        if options and not options.settings.is_judged and (is_loaded or not entry):
            starts_on = await async_starts_on(hass, options, runtime, self._cache)
        else:
            starts_on = False
        if starts_on:
            text = translate(hass, "common.starts_on", summary=text.removesuffix("."))
        icon = "mdi:history" if figures else "mdi:information-outline"
        return _row(text, icon, figures | {"starts_on": starts_on})

    async def _async_first_day(
        self, source: DeviceSource, settings: Settings
    ) -> dict[str, Any]:
        terms = terms_of(source, settings)
        known = await self._cache.async_known(source, terms)
        text, figures = await async_first_day(self._hass, terms, known)
        return _row(text, "mdi:history", figures)

    def close(self) -> None:
        """Stop reading the history."""
        self._cache.close()


async def _async_describe(
    hass: HomeAssistant, past: Past, report: Report
) -> tuple[str, dict[str, Any]]:
    """Return a backtest in words and in figures, with a hint on what to choose."""
    text, settings = summarize(hass, past, report), report.settings
    figures = report.as_response(text)
    if report.longest_silence and (
        window := await _async_roomier_window(hass, past, settings)
    ):
        figures["suggested_window"] = window / 1000
        duration = describe_duration(hass, window / 1000)
        text = translate(hass, "common.needs_margin", summary=text, duration=duration)
    elif report.busiest is not None and not settings.needs_limit_of_one:
        is_endless = settings.window_mode == "until_reset"
        words = "common.from_zero" if is_endless else "common.busiest"
        text = translate(hass, words, summary=text, number=report.busiest)
    return text, figures


async def _async_roomier_window(
    hass: HomeAssistant, past: Past, settings: Settings
) -> int | None:
    """Return a longer window, if most silences outlast this one by only a little.

    It compares numbers of episodes, because the longest silence may be a real failure.
    """

    async def episodes(window: int) -> int:
        trial = await async_try(hass, past, replace(settings, window=window))
        return len(trial.replay.trigger_times)

    if settings.window_mode == "automatic":
        return None
    tight, roomy = round(settings.window * 0.9), round(settings.window * 1.25)
    close_calls = await episodes(tight)
    if close_calls > 1 and close_calls > 2 * await episodes(roomy):
        return roomy
    return None


def _row(text: str, icon: str, more: Mapping[str, Any]) -> dict[str, Any]:
    # The row has no name, because a phone has room for only one column of text.
    return {"state": text, "attributes": {"friendly_name": "", "icon": icon, **more}}


@callback
def async_open(
    hass: HomeAssistant,
    flow_id: str,
    form: Form,
    options: Mapping[str, Any],
    entry_id: str | None,
) -> None:
    """Give a flow its preview, unless it has one."""
    previews = hass.data.setdefault(_PREVIEWS, {})
    previews.setdefault(flow_id, Preview(hass, form, options, entry_id))


@callback
def async_close(hass: HomeAssistant, flow_id: str) -> None:
    """End a flow's preview, if it has one."""
    if preview := hass.data.get(_PREVIEWS, {}).pop(flow_id, None):
        preview.close()


@callback
def async_setup_preview(hass: HomeAssistant) -> None:
    """Register the command that the frontend calls for a preview."""
    async_register_command(hass, _start_preview)


@decorators.require_admin
@decorators.websocket_command(
    {
        vol.Required("type"): f"{DOMAIN}/start_preview",
        vol.Required("flow_id"): str,
        vol.Required("flow_type"): vol.Any("config_flow", "options_flow"),
        vol.Required("user_input"): dict,
    }
)
@callback
def _start_preview(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    connection.send_result(msg["id"])

    async def send_row() -> None:
        # The frontend may ask once more just after the form has been closed.
        if preview := hass.data[_PREVIEWS].get(msg["flow_id"]):
            row = await preview.async_row(msg["user_input"])
            connection.send_event(msg["id"], {"domain": "sensor", **row})

    # The frontend unsubscribes at each edit, which stops the work for the edit before.
    task = hass.async_create_background_task(send_row(), "Preview row")
    connection.subscriptions[msg["id"]] = task.cancel
