"""How far hands move, learned in whatever unit the positions have."""

import math

import numpy as np

from vlmm_ros.arrays import Array, squared_distances

_JITTER_MEMORY = 60  # frames over which jitter is averaged
_REACH_MEMORY = 600.0  # seconds in which an excursion is forgotten
_MOVED = 6.0  # an excursion of this many jitters is movement and not noise
_STILL_REACH = 100.0  # jitters that a hand may reach when it has only been seen still: millimetres against decimetres
_FINEST = 1e-3  # reaches
_WANDER = 0.5  # the root mean square error of coasting for long, in reaches
_WANDER_TIME = 0.5  # seconds in which half of that is reached
_ONES = np.ones(3)  # a product with it sums the axes in a third of the time of `sum`


class Scales:
    """`jitter` is the error of predicting one frame ahead; `reach` is about the length of a large hand movement."""

    def __init__(self, least_reach: float = 0.0) -> None:
        self.jitter = 0.0
        self._least_reach = least_reach
        self._excursion = 0.0
        self._spacing = 0.0
        self._frames = 0

    @property
    def reach(self) -> float:
        """Zero while nothing is known."""
        known = max(self._least_reach, self._spacing)
        if not known and self._excursion < _MOVED * self.jitter:
            return _STILL_REACH * self.jitter
        return max(known, self._excursion)

    def learn_motion(self, errors: Array, excursions: Array, elapsed: float) -> None:
        """Take in the errors (N, D) of one frame's predictions, and the hands' offsets (N, D) from their homes."""
        self._frames = min(self._frames + 1, _JITTER_MEMORY)
        error = math.sqrt(np.vdot(errors, errors) / len(errors))
        self.jitter += (error - self.jitter) / self._frames
        farthest = math.sqrt(max((excursions * excursions).dot(_ONES[: excursions.shape[1]]).tolist()))
        self._excursion = max(farthest, self._excursion * math.exp(-elapsed / _REACH_MEMORY))

    def learn_spacing(self, positions: Array) -> None:
        """Hands (N, D) that are in view together show the scale before any has moved."""
        if len(positions) > 1 and not self._least_reach:
            self._spacing = float(np.median(np.partition(squared_distances(positions, positions), 1)[:, 1] ** 0.5))

    @property
    def floor(self) -> float:
        """A variance too small to matter, which keeps those of perfectly still hands from being zero."""
        return (_FINEST * self.reach) ** 2 or 1.0

    def coasting_variance(self, unseen: float) -> float:
        """The mean squared error, over all axes, of a hand that has coasted for `unseen` seconds."""
        return self.jitter**2 + (_WANDER * self.reach * unseen / (unseen + _WANDER_TIME)) ** 2
