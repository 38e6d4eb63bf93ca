"""Works out what an automatic window would have learnt from a past."""

from threading import Event

from .inputs import Joined, Unbroken
from .model import NEVER, Candidate, Settings
from .replay import Inputs
from .watch import Watch
from .windows import AutomaticWindow


def study(
    settings: Settings, inputs: Inputs, is_whole: bool, cancelled: Event
) -> dict[str, Watch]:
    """Return the watch that each cycle would have had after some inputs.

    Unless the inputs are the whole of the candidates, no silence is taken for a fault,
    because it may have been full of candidates that the recorder does not keep.
    """
    window = AutomaticWindow("automatic", settings.window)
    watches: dict[str, Watch] = {}
    counted: dict[str, int] = {}
    for time, item in inputs.until(cancelled):
        if isinstance(item, Candidate):
            source = item.key or ""
        elif isinstance(item, Joined | Unbroken):
            source = item.key
        else:
            continue
        key = source if settings.is_separate else ""
        if (watch := watches.get(key)) is None:
            watch = watches[key] = Watch(time, time)
        if isinstance(item, Unbroken):
            watch.skip_to(time)
        elif (
            isinstance(item, Candidate)
            and time - counted.get(source, -NEVER) >= settings.min_gap
        ):
            counted[source] = time
            watch.learn(time, window.length_of(watch) if is_whole else NEVER)
    return watches
