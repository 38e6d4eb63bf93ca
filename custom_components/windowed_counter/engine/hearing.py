"""Which sources a counter can hear. A silent source may be quiet, or it may be gone."""

from dataclasses import dataclass, field

from .model import Wait


@dataclass(slots=True)
class Hearing:
    """What the sources have said of themselves. Only these methods change it.

    Only `woke_at` is saved, because the sources say the rest again after a restart.
    """

    # Whether each key has a cycle of its own.
    is_separate: bool
    # The wall time at which the counter last came back after being away.
    woke_at: int = 0
    # Whether the counter is unloaded, or Home Assistant is down or starting.
    is_blind: bool = False
    # The entities in the target, or None for a counter that has no target.
    members: set[str] | None = None
    # The members that are unavailable or missing.
    unavailable: set[str] = field(default_factory=set)
    # The members whose last reading was one that counts.
    bad: set[str] = field(default_factory=set)

    def misses(self, key: str) -> bool:
        """Return whether nothing can be heard for the cycle with this key."""
        if self.is_blind or self.members is None:
            return self.is_blind
        if self.is_separate:
            return key in self.unavailable
        return self.unavailable >= self.members

    def wait_of(self, key: str) -> Wait | None:
        """Return why the cycle with this key must not be given an all-clear yet."""
        if self.misses(key):
            return "start" if self.is_blind else "source"
        if self.is_separate:
            return "reading" if key in self.bad else None
        # A bad last reading holds the episode, unless its sensor has since become
        # unavailable.
        return None if self.bad <= self.unavailable else "reading"

    def wake(self, wall: int) -> None:
        """Take note that the counter is back after being away."""
        self.woke_at = wall

    def set_blind(self, is_blind: bool) -> None:
        """Take note that no source can be heard, or that they can again."""
        self.is_blind = is_blind

    def expect_members(self) -> set[str]:
        """Take note that the counter has a target, and return its members."""
        self.members = self.members or set()
        return self.members

    def add(self, key: str) -> None:
        """Add a member, which counts as unavailable until its first state arrives."""
        if key not in (members := self.expect_members()):
            members.add(key)
            self.unavailable.add(key)

    def remove(self, key: str) -> None:
        """Forget a member."""
        for keys in (self.members or set(), self.unavailable, self.bad):
            keys.discard(key)

    def rename(self, old: str, new: str) -> None:
        """Know a member by another key."""
        for keys in (self.members or set(), self.unavailable, self.bad):
            if old in keys:
                keys.remove(old)
                keys.add(new)

    def set_presence(self, key: str, is_unavailable: bool, is_bad: bool) -> bool:
        """Take a member's state, and return whether a bad reading has turned good."""
        was_bad = key in self.bad
        (self.unavailable.add if is_unavailable else self.unavailable.discard)(key)
        (self.bad.add if is_bad else self.bad.discard)(key)
        return was_bad and not is_bad
