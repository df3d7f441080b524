"""Which detection continues which track, decided for all of them together."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from vlmm_ros.arrays import Array

_TAILS = 4.0  # degrees of freedom of the Student's t: detectors glitch, and hands change their minds
_FORBIDDEN = 1e9


def surprise(offsets: Array, covariances: Array) -> Array:
    """Negative log density (N, M), but for a constant, of offsets (N, M, D) from N beliefs of covariance (N, D, D)."""
    squared = np.einsum("nmd,nmd->nm", offsets @ np.linalg.inv(covariances), offsets)
    volume = np.linalg.slogdet(covariances)[1]
    return (_TAILS + offsets.shape[2]) / 2 * np.log1p(np.abs(squared) / _TAILS) + volume[:, None] / 2


def assign(costs: Array, allowed: Array) -> tuple[list[int], list[int]]:
    """The rows and columns of as many allowed pairs as can be made, at the least total of `costs` (N, M)."""
    rows, columns = linear_sum_assignment(np.where(allowed, costs, _FORBIDDEN))
    kept = allowed[rows, columns]
    return rows[kept].tolist(), columns[kept].tolist()
