"""Gaussian beliefs about a position."""

import math

import numpy as np

from vlmm_ros.arrays import Array

_NORMAL_90 = 1.2816  # the 90th percentile of the standard normal


def radius_of(covariance: Array) -> float:
    """The distance from its mean within which a Gaussian has 90 % of its mass, to about 2 %.

    The squared distance is taken as a scaled chi-square of the same mean and variance (Satterthwaite), whose cube root
    is nearly normal (Wilson and Hilferty).
    """
    total = float(covariance.trace())
    if total**2 <= 0:
        return 0.0
    spread = 2 * float(np.vdot(covariance, covariance)) / (9 * total**2)
    return math.sqrt(total * (1 - spread + _NORMAL_90 * math.sqrt(spread)) ** 3)


def fuse(mean: Array, covariance: Array, other_mean: Array, other_covariance: Array) -> tuple[Array, Array]:
    """The mean (D,) and covariance (D, D) that two independent estimates give together."""
    gain = covariance @ np.linalg.pinv(covariance + other_covariance, hermitian=True)
    return mean + gain @ (other_mean - mean), covariance - gain @ covariance
