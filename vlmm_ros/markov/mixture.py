"""The HMM whose states emit mixtures of Gaussians (Sage et al., section 2.1)."""

from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.hmm import HMM
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.probability import log_total, normalised, require_distributions, softmax


@dataclass(frozen=True)
class Mixtures:
    """For each of K states, a mixture of C Gaussians. It serves an HMM as `Gaussians` do."""

    weights: Array  # (B, K, C)
    components: Gaussians  # (B, K * C)

    def __post_init__(self) -> None:
        sizes = require_shapes(self, weights="B K C", components="B J")
        require_distributions(self, "weights")
        if sizes["J"] != sizes["K"] * sizes["C"] or not self.weights.all():
            raise InputError("Mixtures need one positive weight for each component")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weights.shape[:2]

    @property
    def dimensions(self) -> int:
        return self.components.dimensions

    @property
    def free_parameters(self) -> int:
        return self.weights[0].size + self.components.free_parameters

    def log_density(self, points: Array) -> Array:
        return log_total(self._log_joint(points))

    def refitted(self, points: Array, weights: Array, prior: Prior) -> "Mixtures":
        shares = weights[..., None] * softmax(self._log_joint(points))
        return Mixtures(
            normalised(prior.smoothed(shares.sum(1), self.weights)),
            self.components.refitted(points, shares.reshape(*shares.shape[:2], -1), prior),
        )

    def log_prior(self, prior: Prior) -> Array:
        return self.components.log_prior(prior) + prior.log_density(self.weights)

    def _log_joint(self, points: Array) -> Array:
        """(B, N, K, C) for each point and component, given the state."""
        logs = self.components.log_density(points)
        return logs.reshape(*logs.shape[:2], *self.weights.shape[1:]) + np.log(self.weights)[:, None]


@dataclass(frozen=True)
class MixtureHMM(HMM):
    outputs: Mixtures  # type: ignore[assignment]  # declared exactly, so that `archive` knows what to load

    @classmethod
    def split(cls, model: HMM, components: int, rng: np.random.Generator) -> "MixtureHMM":
        """A start for training, with each state's components centred on draws from its Gaussian."""
        copies = Gaussians(model.outputs.means.repeat(components, 1), model.outputs.covariances.repeat(components, 1))
        weights = np.full((*model.start.shape, components), 1 / components)
        return cls(model.start, model.matrix, Mixtures(weights, Gaussians(copies.sample(rng), copies.covariances)))
