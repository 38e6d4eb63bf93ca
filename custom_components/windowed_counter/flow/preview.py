"""The backtest that runs under the form while the user types."""

from asyncio import Lock
from collections.abc import Mapping
from typing import Any, Final

import voluptuous as vol
from homeassistant.components.websocket_api import async_register_command, decorators
from homeassistant.components.websocket_api.connection import ActiveConnection
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.translation import async_get_translations
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ..const import DOMAIN
from ..history.backtest import DEFAULT_DURATION, async_report
from ..history.past import Past, async_read_past, replayable_source
from ..runtime.clock import wall_time
from ..settings.errors import CounterError
from ..settings.options import parse_options
from ..settings.wording import translate
from .forms import RULE_FORM

# By flow ID, for the flows that have reached their last step.
PREVIEWS: Final[HassKey[dict[str, Preview]]] = HassKey(f"{DOMAIN}_previews")


class Preview:
    """One flow's preview. What is counted is settled, so history is read once."""

    def __init__(
        self, hass: HomeAssistant, options: Mapping[str, Any], entry_id: str | None
    ) -> None:
        self._hass = hass
        self._options = options
        self._entry_id = entry_id
        self._reading = Lock()
        self._past: Past | CounterError | None = None

    async def async_row(self, user_input: Mapping[str, Any]) -> dict[str, Any]:
        """Return the state and attributes of the entity row that the form shows."""
        hass = self._hass
        # Before the first counter exists, nothing else has loaded these.
        await async_get_translations(hass, hass.config.language, "common", [DOMAIN])
        try:
            report = await self._async_report(user_input)
        except CounterError as err:
            return {
                "state": translate(
                    hass, f"exceptions.{err.reason}.message", **err.details
                ),
                "attributes": {"friendly_name": "", "icon": "mdi:information-outline"},
            }
        peak = report["peak"]
        detail = "" if peak is None else translate(hass, "common.peak", peak=peak)
        if report["times"]:
            last = dt_util.parse_datetime(report["times"][-1], raise_on_error=True)
            time = f"{dt_util.as_local(last):%Y-%m-%d %H:%M}"
            detail = translate(hass, "common.last_trigger", peak=detail, time=time)
        return {
            "state": report["summary"],
            "attributes": {"friendly_name": detail, "icon": "mdi:history", **report},
        }

    async def _async_report(self, user_input: Mapping[str, Any]) -> dict[str, Any]:
        options = parse_options(RULE_FORM.merge(self._options, user_input))
        source, end = replayable_source(options), wall_time()
        async with self._reading:
            if self._past is None:
                try:
                    self._past = await async_read_past(
                        self._hass,
                        source,
                        self._entry_id,
                        end - DEFAULT_DURATION,
                        end,
                        {},
                    )
                except CounterError as err:
                    self._past = err
        if isinstance(self._past, CounterError):
            raise self._past
        return await async_report(self._hass, self._past, options.settings)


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
@decorators.async_response
async def _start_preview(
    hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]
) -> None:
    if (preview := hass.data[PREVIEWS].get(msg["flow_id"])) is None:
        raise CounterError("no_such_flow")
    # The frontend unsubscribes at each edit, so a slow answer may be unwanted.
    connection.subscriptions[msg["id"]] = lambda: None
    connection.send_result(msg["id"])
    row = await preview.async_row(msg["user_input"])
    if msg["id"] in connection.subscriptions:
        connection.send_event(msg["id"], {"domain": "sensor", **row})
