"""How one hand follows the other."""

import math
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.vote import PARTNER_LAG

HISTORY = 360
"""Steps of the past that it is learned from."""

_STROKE = 8  # steps over which displacements are compared
_RECENCY = np.exp(np.arange(-HISTORY, 0) / 400)  # the root of each step's weight
_RIDGE = 0.01
_FREE_FIT = 20.0  # steps that a regression explains by chance, since neighbours are so alike


def strokes_of(paths: Array) -> Array:
    """Displacements over a quarter of a second, of paths (..., T)."""
    return paths[..., _STROKE:] - paths[..., :-_STROKE]


class Coupling(NamedTuple):
    map: Array  # (2 D, D) from the partner's displacement, now and `PARTNER_LAG` steps ago, to the hand's own
    misfit: float  # from 0 to 1: the root of the share of the hand's movement that this leaves unexplained


def learn_coupling(past: Array) -> Coupling:
    """A regression on `past` (2, D, T), so it finds a mirror image in any plane, a copy, a delay, or nothing."""
    strokes, dimensions = strokes_of(past), past.shape[1]
    (own, partner), before = strokes[..., PARTNER_LAG:], strokes[1, :, :-PARTNER_LAG]
    columns = np.concatenate([own, partner, before - partner]) * _RECENCY[HISTORY - own.shape[1] :]
    columns = columns.compress(np.isfinite(columns.sum(axis=0)), axis=1)
    sums = columns @ columns.T
    ridge = _RIDGE * sums[: 2 * dimensions, : 2 * dimensions].trace() / 2 or 1.0
    gram = sums[dimensions:, dimensions:] + ridge * np.eye(2 * dimensions)
    weights = np.linalg.solve(gram, sums[dimensions:, :dimensions])
    errors = columns[:dimensions] - weights.T @ columns[dimensions:]
    unexplained = np.vdot(errors, errors) / (sums[:dimensions, :dimensions].trace() or 1.0)
    chance = (_FREE_FIT / (_FREE_FIT + columns.shape[1])) ** 2
    direct, delayed = weights.reshape(2, dimensions, dimensions)
    return Coupling(np.concatenate([direct - delayed, delayed]), math.sqrt(min(unexplained + chance, 1.0)))
