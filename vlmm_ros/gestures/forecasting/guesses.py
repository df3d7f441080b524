"""The sources that need no matching context: the back-off, steady motion, and the partner's lead."""

import math
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.coupling import Coupling
from vlmm_ros.gestures.forecasting.vote import Opinions, Query, partner_lead

_WANDER = 12.0  # steps in which a hand that nothing predicts gets half-way across its range
_LEAST_LINE = 7  # steps in view, under which any movement looks straight
_LINE = 22.0  # steps of straight movement that count in full
_BENT = 4.0  # the mismatch of a path, in sizes of context, for each share of its length by which it leaves its line


class Habit(NamedTuple):
    """Where a hand has been lately."""

    homeward: Array  # (D,) from its last sighting to its mean position
    covariance: Array  # (D, D) of its positions
    range: float  # their root mean square distance from the mean
    sightings: int

    @classmethod
    def of(cls, path: Array, position: Array) -> "Habit":
        """From its `path` (D, T), with NaN where unseen, and its last `position` (D,)."""
        path = path.compress(np.isfinite(path[0]), axis=1) - position[:, None]
        homeward = path.sum(axis=1) / path.shape[1]
        covariance = path @ path.T / path.shape[1] - homeward * homeward[:, None]
        return cls(homeward, covariance, math.sqrt(abs(covariance.trace())), path.shape[1])


def guess(
    query: Query,
    habit: Habit,
    size: float,
    automaton: tuple[Array, Array] | None,
    coupling: Coupling | None,
    guidance: Array,
) -> Opinions:
    """Their three opinions. `automaton` is its displacements (H, D) and their covariances, if there is a model."""
    steps, dimensions = query.steps, len(query.position)
    residuals = np.where(np.isnan(query.known), 0.0, query.known)[None].repeat(3, axis=0)
    paths, support = np.zeros((3, dimensions, len(steps))), np.zeros((3, len(steps)))
    scatters = ((2 * steps / (steps + _WANDER)) ** 2)[None, :, None, None].repeat(3, axis=0) * habit.covariance
    mismatches = np.full(3, size)

    support[0] = 1.0
    if automaton:
        paths[0], scatters[0] = automaton[0].T, automaton[1]

    path, lags = residuals[1, 0, :, : len(query.lags)], query.lags
    if -lags[-1] >= _LEAST_LINE and (length := np.vdot(path, path)) > 0:
        velocity = path @ lags / lags.dot(lags)
        path -= velocity[:, None] * lags
        bend = math.sqrt(np.vdot(path, path) / length) * _LINE / -lags[-1]
        paths[1], support[1], mismatches[1] = velocity[:, None] * steps, 1.0, _BENT * bend * size
        scatters[1] *= min(_BENT * bend, 1.0) ** 2

    if coupling:
        paths[2] = (partner_lead(residuals[2]).ravel() @ coupling.map)[:, None]
        support[2], mismatches[2] = guidance**4, coupling.misfit * size
        scatters[2] *= coupling.misfit**2
    return Opinions(paths, 0 * paths, habit.homeward[None].repeat(3, axis=0), residuals, scatters, support, mismatches)
