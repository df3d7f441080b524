"""Points as their moments up to the second, in which Gaussian densities and statistics are both matrix products.

The moments of a point x with D axes are the F = (D + 1)(D + 2) / 2 numbers 1, x_i and x_i x_j for i <= j. A weighted
sum of them holds a count, a mean and a covariance. Centre the points first: the covariance is a difference of squares.
"""

from functools import cache
from math import isqrt

import numpy as np

from vlmm_ros.arrays import Array


@cache
def pairs(dimensions: int) -> tuple[Array, Array]:
    """The i and the j of each product."""
    rows, columns = np.triu_indices(dimensions)
    return rows, columns


def size_of(dimensions: int) -> int:
    return (dimensions + 1) * (dimensions + 2) // 2


def dimensions_of(size: int) -> int:
    return (isqrt(8 * size + 1) - 3) // 2


def expand(points: Array) -> Array:
    """(..., N, D) points as (..., F, N) moments. One that is not finite has only zeros, so it counts for nothing."""
    count, dimensions = points.shape[-2:]
    moments = np.empty((*points.shape[:-2], size_of(dimensions), count))
    axes = moments[..., 1 : 1 + dimensions, :]
    axes[:] = points.swapaxes(-1, -2)
    moments[..., :1, :] = seen = np.isfinite(axes).all(-2, keepdims=True)
    np.copyto(axes, 0.0, where=~seen)
    for axis, first in enumerate(_places(dimensions).diagonal().tolist()):  # by rows, which needs no copies
        products = moments[..., first : first + dimensions - axis, :]
        np.multiply(axes[..., axis : axis + 1, :], axes[..., axis:, :], out=products)
    return moments


def pack(means: Array, covariances: Array) -> Array:
    """(..., F) expected moments of distributions with (..., D) means and (..., D, D) covariances."""
    rows, columns = pairs(means.shape[-1])
    products = covariances[..., rows, columns] + means[..., rows] * means[..., columns]
    return np.concatenate([np.ones_like(means[..., :1]), means, products], -1)


def unpack(sums: Array) -> tuple[Array, Array]:
    """The (..., D) means and (..., D, D) covariances in (..., F) sums of moments, whose counts must be positive."""
    dimensions = dimensions_of(sums.shape[-1])
    expected = sums / sums[..., :1]
    means = expected[..., 1 : 1 + dimensions]
    return means, expected[..., _places(dimensions)] - means[..., :, None] * means[..., None, :]


@cache
def _places(dimensions: int) -> Array:
    """(D, D): where among the moments each product is."""
    rows, columns = pairs(dimensions)
    places = np.empty((dimensions, dimensions), int)
    places[rows, columns] = places[columns, rows] = 1 + dimensions + np.arange(len(rows))
    return places
