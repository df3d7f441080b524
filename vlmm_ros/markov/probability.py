"""Discrete distributions, which always lie along the last axis."""

from functools import lru_cache

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError


def totals(weights: Array) -> Array:
    """Sums over the last axis, which is kept. A product is several times faster than `sum` on short rows."""
    return weights @ _ones(weights.shape[-1])


def normalised(weights: Array) -> Array:
    """Rows scaled to sum to 1. An empty row becomes uniform."""
    total = totals(weights)
    if not total.all():
        weights = weights + (total == 0)
        total = totals(weights)
    return weights / total


def softmax(logs: Array) -> Array:
    return normalised(np.exp(logs - logs.max(-1, keepdims=True)))


def log_total(logs: Array) -> Array:
    """The logarithm of each row's sum, from its logarithms."""
    best = logs.max(-1, keepdims=True)
    return (best + np.log(totals(np.exp(logs - best))))[..., 0]


def draw(probabilities: Array, rng: np.random.Generator) -> Array:
    """One index from each row."""
    cumulative = probabilities.cumsum(-1)
    return (cumulative <= rng.random((*cumulative.shape[:-1], 1)) * cumulative[..., -1:]).sum(-1)


def require_distributions(owner: object, *names: str) -> None:
    """Check that the rows of these array attributes of `owner` are probabilities that sum to 1."""
    for name in names:
        rows = getattr(owner, name)
        if not (rows.size and rows.min() >= 0 and np.abs(totals(rows) - 1.0).max() < 1e-5):
            raise InputError(f"{type(owner).__name__}.{name} does not hold probabilities that sum to 1")


@lru_cache
def _ones(rows: int) -> Array:
    return np.ones((rows, 1))
