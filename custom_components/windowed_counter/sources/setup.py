"""Connects a counter to the sources that its options name."""

from ..runtime.runtime import Runtime
from ..settings.options import EntitySource, TriggerSource
from .conditions import async_setup_conditions
from .entities import EntityWatcher
from .triggers import async_setup_triggers


async def async_setup_sources(runtime: Runtime) -> None:
    """Feed a counter until its config entry is unloaded."""
    await async_setup_conditions(runtime)
    match runtime.options.source:
        case EntitySource() as source:
            EntityWatcher(runtime, source).async_start()
        case TriggerSource() as source:
            await async_setup_triggers(runtime, source)
