"""An episode: the time from a trigger to its clear, and its hold after a blind spell.

A blind spell is a time in which the counter cannot hear its source, such as a restart.
The count falls then too, but that does not mean that all is well. So no episode of
`too_often` ends by time during a blind spell. If the spell lasted five minutes, the
episode is then held for five more, in which the source can show that it is still bad. A
hold is never longer than the window.
"""

from dataclasses import dataclass

from .model import NEVER


@dataclass(slots=True)
class Episode:
    """The counter begins and ends it, and only these methods change it."""

    # When it began, in the counter's time and as a wall time.
    began: int
    began_wall: int
    # The highest count in it.
    peak: int = 0
    # When the present blind spell began, or None outside one. No hold follows a spell
    # that began when the count was low enough already, so such a spell is given the
    # start `NEVER`.
    blind_from: int | None = None
    # Time cannot end the episode before this moment.
    held_until: int = -NEVER

    def duration(self, now: int, wall_offset: int) -> int:
        """Return how long it has lasted."""
        # The longer of the two clocks' answers is right, because the counter's clock
        # may have stood still and the system's may have been set back.
        return now - min(self.began, self.began_wall - wall_offset)

    def note_count(self, count: int) -> None:
        """Take note of the present count."""
        self.peak = max(self.peak, count)

    def lose_sight(self, now: int, earns_hold: bool) -> None:
        """Begin a blind spell, unless one is going on."""
        if self.blind_from is None:
            self.blind_from = now if earns_hold else NEVER

    def regain_sight(self, now: int, longest_hold: int) -> None:
        """End any blind spell, and hold the episode for as long as that lasted."""
        if self.blind_from is not None and self.blind_from <= now:
            hold = min(now - self.blind_from, longest_hold)
            self.held_until = max(self.held_until, now + hold)
        self.blind_from = None

    def release(self) -> None:
        """Drop the hold, because a reading has shown that all is well."""
        self.held_until = -NEVER
