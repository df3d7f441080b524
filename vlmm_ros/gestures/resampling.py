"""Stamped hands at a model's own steady rate, so that the camera's rate and jitter do not matter."""

import math
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.types import Hands, State, Trajectory

BRIDGE = 0.25
"""Seconds between two frames, at most, across which a hand seen in both is taken to have moved in a line."""

LONGEST_SILENCE = 4.0
"""Seconds without a frame beyond which a pause is cut short, so that a jump in the stamps costs no more than this."""

_EARLY = 0.1  # steps by which a frame may precede a sample and still yield it: stamps are often rounded


class Sample(NamedTuple):
    """One step of the steady clock."""

    t: float
    positions: dict[int, Array]  # (D,) by id, of the hands that were seen; predicted and merged ones are left out


class Resampler:
    """Causal linear interpolation. A new epoch starts it afresh."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._epoch: int | None = None
        self._origin = 0.0
        self._step = 0
        self._last = Sample(-math.inf, {})

    def update(self, hands: Hands) -> list[Sample]:
        """The samples that have fallen due since the last frame: none, one or several."""
        if hands.epoch != self._epoch:
            self._epoch, self._last = hands.epoch, Sample(-math.inf, {})
        before, elapsed = self._last, hands.t - self._last.t
        if not elapsed > 0:
            return []
        self._last = now = Sample(hands.t, {h.id: h.position for h in hands.hands if h.state is State.SEEN})
        if elapsed > LONGEST_SILENCE:
            self._origin, self._step = now.t, 0
            silence = 0 if math.isinf(elapsed) else int(LONGEST_SILENCE * self._rate)
            return [*(Sample(now.t - back / self._rate, {}) for back in range(silence, 0, -1)), now]

        first, self._step = self._step + 1, int((now.t - self._origin) * self._rate + _EARLY)
        return [self._between(before, now, self._origin + step / self._rate) for step in range(first, self._step + 1)]

    def _between(self, before: Sample, now: Sample, t: float) -> Sample:
        back = max(now.t - t, 0.0) / (now.t - before.t)
        earlier = before.positions if now.t - before.t <= BRIDGE else {}
        on_time = (now.t - t) * self._rate <= _EARLY
        positions = {}
        for id_, position in now.positions.items():
            if on_time:
                positions[id_] = position
            elif id_ in earlier:
                positions[id_] = position + back * (earlier[id_] - position)
        return Sample(t, positions)


def resample(trajectory: Trajectory, rate: float) -> Array:
    """A whole recording by the rule of `Resampler`: positions (steps, N, D), NaN where a hand was not seen."""
    if len(trajectory.times) < 2:
        return trajectory.positions.astype(float)
    times = np.r_[0.0, np.cumsum(np.minimum(np.diff(trajectory.times), LONGEST_SILENCE))]
    due = np.arange(int(times[-1] * rate + _EARLY) + 1) / rate
    after = np.searchsorted(times, due - _EARLY / rate).clip(max=len(times) - 1)
    positions = trajectory.positions[after].astype(float)

    between = (times[after] - due) * rate > _EARLY
    after = after[between]
    elapsed = times[after] - times[after - 1]
    back = np.where(elapsed <= BRIDGE, (times[after] - due[between]) / elapsed, np.nan)
    positions[between] += back[:, None, None] * (trajectory.positions[after - 1] - positions[between])
    return positions
