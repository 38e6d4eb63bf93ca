"""An episode: the time from a trigger to its clear, and what can hold it open.

A count also falls when the counter cannot hear its source, and that is no all-clear. So
time ends no episode of `too_often` in a blind spell. Afterwards the episode is held for
as long as the spell lasted, which gives the source time to show that it is still bad.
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
    # When the present blind spell began. It is `NEVER` for a spell that began when the
    # count was low enough already, because such a spell earns no hold.
    blind_from: int | None = None
    # Time cannot end the episode before this moment.
    held_until: int = -NEVER

    def duration(self, now: int, wall_offset: int) -> int:
        """Return how long it has lasted."""
        # The counter's clock may have stood still, and the system's may have gone back.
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
        """Drop the hold, because a good reading has shown what it was waiting for."""
        self.held_until = -NEVER
