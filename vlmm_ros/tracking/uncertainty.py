"""Gaussian beliefs about a position."""

import math
from typing import TypeVar

import numpy as np

from vlmm_ros.arrays import Array

_NORMAL_90 = 1.2816  # the 90th percentile of the standard normal
_NOTHING = 1e-100
_SPHERES = {dimensions: np.eye(dimensions) / dimensions for dimensions in (2, 3)}

Length = TypeVar("Length", float, Array)


def isotropic(variance: float, dimensions: int) -> Array:
    """The covariance (D, D) whose `variance` is shared evenly by the axes."""
    return _SPHERES[dimensions] * variance


def radius_of(covariance: Array) -> float:
    """The distance from its mean within which a Gaussian has 90 % of its mass, to about 2 %.

    The squared distance is taken as a scaled chi-square of the same mean and variance (Satterthwaite), whose cube root
    is nearly normal (Wilson and Hilferty).
    """
    numbers = covariance.ravel().tolist()
    total = sum(numbers[:: len(covariance) + 1])
    return _radius(total, math.hypot(*numbers) ** 2) if total > _NOTHING else 0.0


def radii_of(covariances: Array) -> Array:
    """`radius_of` each of (N, D, D) covariances that are not zero."""
    totals = covariances.trace(axis1=1, axis2=2)
    return _radius(totals, np.einsum("nde,nde->n", covariances, covariances))


def _radius(total: Length, squares: Length) -> Length:
    spread = 2 * squares / (9 * total**2)
    return (total * (1 - spread + _NORMAL_90 * spread**0.5) ** 3) ** 0.5


def fuse(mean: Array, covariance: Array, other_mean: Array, other_covariance: Array) -> tuple[Array, Array]:
    """The mean (D,) and covariance (D, D) of two independent estimates together. The other is not singular."""
    gain = covariance @ np.linalg.inv(covariance + other_covariance)
    return mean + gain @ (other_mean - mean), covariance - gain @ covariance
