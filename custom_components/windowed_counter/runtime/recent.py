"""The latest candidates and silences. They answer "why did that not count?"."""

import logging
from collections import deque
from typing import Final

from ..engine.model import Candidate

_LOGGER = logging.getLogger(__name__)

_KEPT: Final = 50


class RecentCandidates(deque[tuple[int, str | None, str | None, str]]):
    """The wall time, key, state and outcome of each, oldest first. It is not saved."""

    def __init__(self) -> None:
        super().__init__(maxlen=_KEPT)

    def add(self, name: str, wall: int, candidate: Candidate, outcome: str) -> None:
        """Take note of a candidate. Its outcome is a reason, if it was not counted."""
        self.append((wall, candidate.key, candidate.state, outcome))
        _LOGGER.debug("%s was offered %r: %s", name, candidate.key, outcome)
