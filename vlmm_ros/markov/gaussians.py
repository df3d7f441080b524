"""Gaussians with full covariances: the outputs of every model here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.markov import moments
from vlmm_ros.markov.prior import Prior

UNUSED = 1e-9
"""A Gaussian that explains fewer frames than this keeps its mean."""


@dataclass(frozen=True)
class Gaussians:
    """K Gaussians over D axes, behind any leading axes of a batch."""

    means: Array  # (..., K, D)
    covariances: Array  # (..., K, D, D)

    def __post_init__(self) -> None:
        shape = self.means.shape
        if len(shape) < 2 or not self.means.size or self.covariances.shape != (*shape, shape[-1]):
            raise InputError(f"Gaussians have means of shape {shape} and covariances of {self.covariances.shape}")
        try:
            usable = np.isfinite(self.means).all() and np.isfinite(self._roots).all()
        except np.linalg.LinAlgError:
            usable = False
        if not usable:
            raise InputError("Gaussians need finite means and positive definite covariances")

    @property
    def shape(self) -> tuple[int, ...]:
        """(..., K)"""
        return self.means.shape[:-1]

    @property
    def dimensions(self) -> int:
        return self.means.shape[-1]

    @property
    def free_parameters(self) -> int:
        """Of one member of the batch."""
        return self.shape[-1] * self.dimensions * (self.dimensions + 3) // 2

    def log_density(self, points: Array) -> Array:
        """(..., N, K) for (..., N, D) points. A point with a NaN is missing, and scores 0 everywhere."""
        return (self._coefficients @ moments.expand(points - self.centre)).swapaxes(-1, -2)

    def sample(self, rng: np.random.Generator) -> Array:
        """(..., K, D): a point from each."""
        return self.means + (self._roots @ rng.standard_normal((*self.means.shape, 1)))[..., 0]

    def statistics(self, points: Array, weights: Array) -> Array:
        """(..., K, F) sums of moments about `centre`, of (..., N, D) points with (..., N, K) weights."""
        return (moments.expand(points - self.centre) @ weights).swapaxes(-1, -2)

    def refitted(self, points: Array, weights: Array, prior: Prior) -> "Gaussians":
        """The M step: weighted means, and weighted covariances shrunk to the prior's."""
        sums = self.statistics(points, weights) + UNUSED * moments.pack(self.means - self.centre, self.covariances)
        means, covariances = moments.unpack(sums)
        trust = (sums[..., 0] / (sums[..., 0] + prior.frames))[..., None, None]
        return Gaussians(means + self.centre, trust * covariances + (1 - trust) * prior.covariance)

    def log_prior(self, prior: Prior) -> Array:
        """(...,) log density of the prior's imagined frames, up to a constant."""
        distances = (self._precisions * prior.covariance).sum((-1, -2))
        return -0.5 * prior.frames * (self._log_determinants + distances).sum(-1)

    @cached_property
    def centre(self) -> Array:
        """(D,) origin of the moments, which keeps them precise when the data is far from zero."""
        return self.means.reshape(-1, self.dimensions).mean(0)

    @cached_property
    def _roots(self) -> Array:
        return np.linalg.cholesky(self.covariances)

    @cached_property
    def _precisions(self) -> Array:
        return np.linalg.inv(self.covariances)

    @cached_property
    def _log_determinants(self) -> Array:
        return 2 * np.log(np.diagonal(self._roots, axis1=-2, axis2=-1)).sum(-1)

    @cached_property
    def _coefficients(self) -> Array:
        """(..., K, F): the log density as a linear function of a point's moments."""
        means = self.means - self.centre
        linear = (self._precisions @ means[..., None])[..., 0]
        constant = -0.5 * (self.dimensions * np.log(2 * np.pi) + self._log_determinants + (linear * means).sum(-1))
        rows, columns = moments.pairs(self.dimensions)
        quadratic = self._precisions[..., rows, columns] * np.where(rows == columns, -0.5, -1.0)
        return np.concatenate([constant[..., None], linear, quadratic], -1)
