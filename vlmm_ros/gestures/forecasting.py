"""Where each hand will be for the next second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.resampling import Resampler, resample
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.types import Forecast, Forecasts, Hand, Hands, Trajectory

RATE = 30.0
_LAGS = np.array([0, 2, 4, 7, 10, 15, 20])


@dataclass(frozen=True)
class ForecastParameters(Parameters):
    horizon: float = parameter(1.0, "Seconds ahead that each forecast covers.", (0.1, 3.0))
    memory: float = parameter(60.0, "Seconds of each hand's own past that are kept to forecast from.", (5.0, 600.0))


@dataclass(frozen=True)
class MotionModel:
    """Recorded motion to match against."""

    path: Array  # (T, D) at RATE


def train_motion(trajectories: Sequence[Trajectory]) -> MotionModel | None:
    """None if the recordings hold too little motion to learn from."""
    paths = [path for each in trajectories for path in resample(each, RATE).swapaxes(0, 1)]
    moves = [np.nan_to_num(np.diff(path, axis=0)) for path in paths if len(path) > 1]
    return MotionModel(np.concatenate(moves)[:2000].cumsum(axis=0)) if moves else None


class Forecaster:
    """Continues each hand's path as the most similar stretch of its past, or of the model, went on."""

    def __init__(self, motion: MotionModel | None = None, parameters: ForecastParameters | None = None) -> None:
        self._motion, self._parameters = motion, parameters or ForecastParameters()
        self._resampler = Resampler(RATE)
        self._epoch: int | None = None
        self._pasts: dict[int, tuple[float, Array]] = {}

    def update(self, hands: Hands) -> Forecasts:
        known = self._pasts if hands.epoch == self._epoch else {}
        self._epoch = hands.epoch
        self._pasts = {h.id: known.get(h.id) or (hands.t, h.position[None]) for h in hands.hands}
        for sample in self._resampler.update(hands):
            for id_, position in sample.positions.items():
                t, past = self._pasts[id_]
                bridge = np.linspace(past[-1], position, min(max(round((sample.t - t) * RATE), 1), 60) + 1)[1:]
                self._pasts[id_] = sample.t, np.vstack([past, bridge])[-int(self._parameters.memory * RATE) :]
        return Forecasts(hands.t, hands.epoch, tuple(self._forecast(hand, hands.t) for hand in hands.hands))

    def _forecast(self, hand: Hand, t: float) -> Forecast:
        seen_at, past = self._pasts[hand.id]
        ahead = np.arange(round(self._parameters.horizon * RATE) + 1)
        steps = np.minimum(round((t - seen_at) * RATE) + ahead, 60)
        store = past
        if self._motion and self._motion.path.shape[1] == past.shape[1]:
            store = np.vstack([self._motion.path - self._motion.path[-1] + past[0], past])
        ends = np.arange(0, max(len(store) - 30, 1), 2)
        contexts = store[np.maximum(ends[:, None] - _LAGS, 0)] - store[ends, None]
        costs = ((contexts - (past[np.maximum(len(past) - 1 - _LAGS, 0)] - past[-1])) ** 2).sum(axis=(1, 2))
        best = ends[np.argsort(costs)[:3]]
        futures = store[np.minimum(best[:, None] + steps, len(store) - 1)] - store[best, None]
        variance = futures.var(axis=0).mean(axis=1) + 0.05 * past.var(axis=0).mean() * steps / RATE
        covariances = variance[:, None, None] * np.eye(past.shape[1])
        return Forecast(hand.id, t + ahead / RATE, past[-1] + futures.mean(axis=0), covariances)
