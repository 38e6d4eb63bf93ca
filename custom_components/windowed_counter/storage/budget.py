"""A token bucket, for writes that may come in bursts but must not keep that pace."""

from math import inf


class Budget:
    """Allows something a number of times back to back, and once more per interval."""

    def __init__(self, size: int, interval: float) -> None:
        self.next_allowed = -inf
        self._size = size
        self._interval = interval

    def spend(self, now: float) -> None:
        """Take note that it has been done once."""
        when_full = now - (self._size - 1) * self._interval
        self.next_allowed = min(max(self.next_allowed, when_full), now) + self._interval
