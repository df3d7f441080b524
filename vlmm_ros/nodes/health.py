"""What a node counts about the topics that it hears, for /diagnostics."""

import math
from collections import deque
from time import monotonic

SILENCE = 2.0
"""Seconds without a message after which a topic counts as silent: several frames of the slowest useful camera."""
RECENT_GAPS = 64
"""How many gaps between stamps tell the camera's period: about two seconds' worth."""


class Traffic:
    """The messages on one topic. The rate and the means cover the time since the last report."""

    def __init__(self, topic: str, required: bool) -> None:
        self.topic, self.required = topic, required
        self.received = self.refused = 0
        self._heard_at = -math.inf
        self._recent: list[tuple[float, float]] = []

    @property
    def alive(self) -> bool:
        return monotonic() - self._heard_at < SILENCE

    def count(self, arrival: float, age: float) -> None:
        """Count a message that came at the monotonic time `arrival`, and was done `age` seconds after its stamp."""
        self.received += 1
        self._heard_at = arrival
        self._recent.append((monotonic() - arrival, age))

    def report(self, seconds: float) -> dict[str, str]:
        recent, self._recent = self._recent, []
        values = {"received": str(self.received), "refused": str(self.refused)}
        values["rate (Hz)"] = f"{len(recent) / seconds:.1f}"
        for key, times in zip(("processing (ms)", "latency (ms)"), zip(*recent, strict=True), strict=False):
            values[key] = f"{1000 * sum(times) / len(times):.2f}"
        return values


class Cadence:
    """Infers dropped frames from the gaps between stamps, since DDS discards them without a word."""

    def __init__(self) -> None:
        self.dropped = 0
        self._t = math.inf
        self._gaps: deque[float] = deque(maxlen=RECENT_GAPS)

    def tick(self, t: float) -> None:
        gap, self._t = t - self._t, t
        if 0 < gap < SILENCE:
            self._gaps.append(gap)
            period = sorted(self._gaps)[len(self._gaps) // 4]  # the lower quartile holds up when most gaps are drops
            self.dropped += max(round(gap / period) - 1, 0)
