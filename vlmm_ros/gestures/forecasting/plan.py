"""A hand's expected path with its covariance. It is made a few times a second, and read at every frame."""

from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.context import RATE
from vlmm_ros.gestures.forecasting.follower import Appraisal
from vlmm_ros.tracking.uncertainty import radii_of

_VOTES, _HABIT, _ROUND = 0.45, 0.4, 0.15  # the shares in a covariance's shape: the voters, the whole past, a sphere
_FLAT = 1e-6  # an axis with less than this share of a hand's variance is one that it cannot move along
_LEAST_RADIUS = 1e-9  # so that even a hand that has never moved has a covariance that can be inverted


class Plan(NamedTuple):
    """P steps at `RATE`, from the one stamped `t` on."""

    t: float
    age: int  # steps for which the hand had been hidden by then
    positions: Array  # (P, D)
    covariances: Array  # (P, D, D)
    radii: Array  # (P,)

    @classmethod
    def of(cls, appraisal: Appraisal, t: float, age: int, origin: Array, flat: bool) -> "Plan":
        """`origin` (D,) is the last sighting. A `flat` hand is held to a plane, which a model may not know."""
        evidence, scatters, habit, blend = appraisal
        blended, sphere = blend.mix(evidence), np.eye(len(origin))
        displacements = blended.displacements
        apart = blended.corrected - displacements[:, None]
        votes = scatters.swapaxes(0, 1) + apart[..., None] * apart[..., None, :]
        votes = np.einsum("hs,hsde->hde", blended.shares, votes)
        shapes = _scaled(votes, _VOTES) + (_scaled(habit, _HABIT) + sphere * (_ROUND / len(origin)))
        radii = np.maximum(blend.radii(evidence, blended), _LEAST_RADIUS)
        covariances = shapes * ((radii / radii_of(shapes)) ** 2)[:, None, None]

        if flat:
            displacements = displacements @ np.linalg.solve(habit + (_FLAT * habit.trace() or 1.0) * sphere, habit)
        positions = origin + displacements
        if not age:
            positions[0] = origin
        return cls(t, age, positions, covariances, radii)

    def steps_until(self, t: float) -> float:
        return min(max(t - self.t, 0.0) * RATE, len(self.positions) - 1.0)

    def read(self, values: Array, t: float, count: int) -> Array:
        """`count` steps of the plan's `values` from `t` on. The last is held."""
        first, part = divmod(self.steps_until(t), 1.0)
        values = values.take(np.arange(int(first), int(first) + count + 1), axis=0, mode="clip")
        return values[:-1] + part * (values[1:] - values[:-1])


def _scaled(matrices: Array, trace: float) -> Array:
    return matrices * (trace / (np.abs(matrices.trace(axis1=-2, axis2=-1))[..., None, None] + 1e-100))
