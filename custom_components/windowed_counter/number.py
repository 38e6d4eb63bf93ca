"""The limit as an entity, for dashboards."""

from typing import override

from homeassistant.components.number import NumberEntity
from homeassistant.components.number.const import NumberMode
from homeassistant.const import EntityCategory
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .engine.inputs import SetLimit
from .entity import StatusEntity, add_or_remove
from .runtime.display import Status
from .runtime.runtime import WindowedCounterConfigEntry
from .settings.options import check_limit
from .settings.values import MAX_COUNT_LIMIT, parse_count_limit

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant,
    entry: WindowedCounterConfigEntry,
    add: AddConfigEntryEntitiesCallback,
) -> None:
    """Add the number, if the counter has a limit."""
    runtime = entry.runtime_data
    has_limit = runtime.counter.count_limit is not None
    add_or_remove(add, "number", LimitNumber(runtime), has_limit)


class LimitNumber(StatusEntity[int], NumberEntity):
    """Setting it does what the action Set limit does."""

    _attr_translation_key = "limit"
    _attr_entity_category = EntityCategory.CONFIG
    _attr_entity_registry_enabled_default = False
    _attr_mode = NumberMode.BOX
    _attr_native_min_value = _attr_native_step = 1
    _attr_native_max_value = MAX_COUNT_LIMIT

    @property
    @override
    def native_value(self) -> int:
        return self._shown

    @override
    async def async_set_native_value(self, value: float) -> None:
        limit = parse_count_limit(value)
        check_limit(self.runtime.counter.settings, limit)
        self.runtime.command(self._context, SetLimit(limit))

    @override
    def _part(self, status: Status) -> int:
        return self.runtime.counter.rule.limit
