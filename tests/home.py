"""Drives counters as users do: through forms, states, actions and the bus."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CoreState, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    async_mock_service,
)

from custom_components import windowed_counter
from custom_components.windowed_counter.engine.model import Limits
from custom_components.windowed_counter.runner.runner import LIMITS

from . import timers

DOMAIN = "windowed_counter"
START = datetime(2027, 3, 1, 10, 30, tzinfo=UTC)
MINUTE, HOUR, DAY = 60, 3600, 86_400
# The tests start at 10:30 on a Monday, this many seconds before midnight.
MIDNIGHT = 13.5 * HOUR
ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"


def read_lines(name):
    return [json.loads(line) for line in (FIXTURES / name).read_text().splitlines()]


def at(seconds):
    """Return the ISO time this long after the start."""
    return (START + timedelta(seconds=seconds)).isoformat()


def watching(*entity_ids, kind="state", **options):
    return {"kind": kind, "target": {"entity_id": list(entity_ids)}, **options}


class Home:
    """Its counter is called Pump unless told otherwise."""

    def __init__(self, hass, freezer):
        self.hass = hass
        self.freezer = freezer
        self.entry = None
        self.start = START
        # Envelopes from the event and query outputs, each with its time in seconds.
        self.events = []
        self.triggers = []
        hass.bus.async_listen(f"{DOMAIN}_event", self._heard)
        hass.bus.async_listen(f"{DOMAIN}_query", self._heard)
        hass.bus.async_listen(f"{DOMAIN}_triggered", self._triggered)

    @callback
    def _heard(self, event):
        self.events.append({**event.data, "at": self.now})

    @callback
    def _triggered(self, event):
        self.triggers.append({**event.data, "at": self.now})

    @property
    def now(self):
        return (dt_util.utcnow() - self.start).total_seconds()

    @property
    def iso_now(self):
        return dt_util.utcnow().isoformat()

    def limit(self, **limits):
        """Give the counters that are made from now on smaller limits."""
        self.hass.data[LIMITS] = Limits(**limits)

    def begin_at(self, start):
        """Set the clock, and count seconds from there."""
        self.start = start
        self.freezer.move_to(start)

    @property
    def problem(self):
        return self.status.attributes["problem"]

    @property
    def types(self):
        return [event["type"] for event in self.events]

    @property
    def keys(self):
        """Return the keys of the candidates that were counted."""
        return [
            event["candidate"]["key"]
            for event in self.events
            if event["type"] in ("counted", "triggered") and not event["ignored"]
        ]

    @property
    def status(self):
        return self.hass.states.get("sensor.pump")

    @property
    def verdict(self):
        return self.hass.states.get("binary_sensor.pump")

    @property
    def count(self):
        return int(self.hass.states.get("sensor.pump_count").state)

    @property
    def issues(self):
        """Return the placeholders of each open repair, by its kind."""
        return {
            issue.translation_key: issue.translation_placeholders
            for issue in ir.async_get(self.hass).issues.values()
            if DOMAIN in (issue.domain, issue.issue_domain)
        }

    @property
    def file(self):
        name = f"{DOMAIN}.{self.entry.entry_id}.journal"
        return Path(self.hass.config.path(".storage", name))

    @property
    def timers(self):
        """Return the seconds left on each of the integration's timers."""
        return self.timers_in(windowed_counter)

    def timers_in(self, package):
        """Return the seconds left on each timer that calls code in a package."""
        loop = self.hass.loop
        ours = [each for each in timers.pending(loop) if timers.calls(each, package)]
        return sorted(round(timer.when() - loop.time(), 3) for timer in ours)

    async def settle(self):
        # An event trigger takes a turn of the loop that is not a task.
        for _ in range(2):
            await self.hass.async_block_till_done()

    async def fill(self):
        """Wait for a new counter to take its first counts from the recorder."""
        await self.hass.async_block_till_done(wait_background_tasks=True)

    async def add(self, entry_id=None, **options):
        options = {"name": "Pump", "kind": "action", **options}
        self.entry = MockConfigEntry(
            domain=DOMAIN, title=options["name"], options=options, entry_id=entry_id
        )
        self.entry.add_to_hass(self.hass)
        await self.hass.config_entries.async_setup(self.entry.entry_id)
        await self.settle()
        return self.entry

    async def create(self, kind, *answers, rule="nth"):
        """Walk the config flow, and return where it ends."""
        flows = self.hass.config_entries.flow
        step = await flows.async_init(DOMAIN, context={"source": "user"})
        menus = {"next_step_id": rule}, {"next_step_id": kind}
        step = await self._answer(flows, step, *menus, *answers)
        self.entry = step.get("result", self.entry)
        return step

    async def configure(self, *answers):
        """Walk the options flow, and return where it ends."""
        flows = self.hass.config_entries.options
        return await self._answer(
            flows, await flows.async_init(self.entry.entry_id), *answers
        )

    async def _answer(self, flows, step, *answers):
        for answer in answers:
            step = await flows.async_configure(step["flow_id"], answer)
        await self.settle()
        return step

    async def edit(self, **changes):
        self.hass.config_entries.async_update_entry(
            self.entry, options={**self.entry.options, **changes}
        )
        await self.restart()

    async def unload(self):
        assert await self.hass.config_entries.async_unload(self.entry.entry_id)

    async def load(self):
        assert await self.hass.config_entries.async_setup(self.entry.entry_id)
        await self.settle()

    async def restart(self, down=0, booting=False):
        await self.unload()
        await self.wait(down)
        if booting:
            self.hass.set_state(CoreState.not_running)
        await self.load()

    async def kill(self, down=0):
        """Start again from the file as it is now, as if the process had been killed."""
        saved = self.file.read_bytes()
        await self.unload()
        self.file.write_bytes(saved)
        await self.wait(down)
        await self.load()

    async def finish_booting(self):
        self.hass.set_state(CoreState.running)
        self.hass.bus.async_fire(EVENT_HOMEASSISTANT_STARTED)
        await self.settle()

    async def act(self, action, context=None, response=False, **data):
        data.setdefault("entity_id", "sensor.pump")
        result = await self.hass.services.async_call(
            DOMAIN, action, data, True, context, return_response=response
        )
        await self.settle()
        return result[data["entity_id"]] if response else None

    async def count_keys(self, *keys):
        for key in keys:
            await self.act("count", key=key)

    async def report(self, entity_id, *states, **attributes):
        """Report each state in turn, a second apart; None removes the entity."""
        for state in states:
            await self.wait(1)
            if state is None:
                self.hass.states.async_remove(entity_id)
            else:
                self.hass.states.async_set(entity_id, state, attributes)
            await self.settle()

    async def fire(self, event, **data):
        self.hass.bus.async_fire(event, data)
        await self.settle()

    async def automate(self, *automations):
        """Load automations, and return the calls that they make to test.record."""
        calls = async_mock_service(self.hass, "test", "record")
        config = {"automation": list(automations)}
        assert await async_setup_component(self.hass, "automation", config)
        await self.settle()
        return calls

    async def wait(self, seconds):
        await self.until(self.now + seconds)

    async def until(self, seconds):
        """Run the clock, stopping at each timer."""
        while True:
            step = timers.milliseconds_to_next(self.hass.loop) / 1000
            await self.jump(min(seconds, self.now + step))
            if self.now >= round(seconds, 3):
                return

    async def jump(self, seconds):
        """Move the clock in one step, as a stalled loop would see it."""
        self.freezer.move_to(self.start + timedelta(milliseconds=round(seconds * 1000)))
        timers.run_due(self.hass.loop)
        await self.settle()
