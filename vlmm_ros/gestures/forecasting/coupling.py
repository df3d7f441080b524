"""How one hand follows the other."""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.vote import PARTNER_LAG

HISTORY = 360
"""Steps of the past that it is learned from."""

_STROKE = 8  # steps over which displacements are compared
_RECENCY = np.exp(np.arange(-HISTORY, 0) / 400)  # the root of each step's weight
_RIDGE = 0.03


def strokes_of(paths: Array) -> Array:
    """Displacements over a quarter of a second, of paths (..., T)."""
    return paths[..., _STROKE:] - paths[..., :-_STROKE]


def coupling(past: Array) -> Array:
    """The map (2 D, D) from the partner's displacement, now and `PARTNER_LAG` steps ago, to the hand's own.

    It is a regression on `past` (2, D, T), so it finds a mirror image in any plane, a copy, a delay, or nothing.
    """
    strokes, dimensions = strokes_of(past), past.shape[1]
    (own, partner), before = strokes[..., PARTNER_LAG:], strokes[1, :, :-PARTNER_LAG]
    columns = np.concatenate([own, partner, before - partner]) * _RECENCY[HISTORY - own.shape[1] :]
    columns = columns.compress(np.isfinite(columns.sum(axis=0)), axis=1)
    sums = columns @ columns.T
    ridge = _RIDGE * sums[: 2 * dimensions, : 2 * dimensions].trace() / 2 or 1.0
    gram = sums[dimensions:, dimensions:] + ridge * np.eye(2 * dimensions)
    direct, delayed = np.linalg.solve(gram, sums[dimensions:, :dimensions]).reshape(2, dimensions, dimensions)
    return np.concatenate([direct - delayed, delayed])
