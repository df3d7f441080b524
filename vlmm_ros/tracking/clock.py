"""The one rule for stamps that do not rise."""

import math
from enum import Enum, auto

LATE = 0.5
"""Seconds that a stamp may lie in the past and count as a straggler. Beyond it, time has jumped."""


class Tick(Enum):
    NEXT = auto()
    DROP = auto()
    RESET = auto()


class Clock:
    """Follows a stream's stamps, and renews the epoch when they jump back."""

    def __init__(self, epoch: int = 0) -> None:
        self.epoch = epoch
        self.t = -math.inf

    def tick(self, t: float) -> Tick:
        if not math.isfinite(t) or 0 <= self.t - t <= LATE:
            return Tick.DROP
        jumped, self.t = t < self.t, t
        self.epoch += jumped
        return Tick.RESET if jumped else Tick.NEXT
