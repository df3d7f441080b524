"""The conventional hidden Markov model with Gaussian outputs, and two ways to start one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.inference import Evidence
from vlmm_ros.markov.model import MarkovModel
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.probability import draw, normalised, require_distributions
from vlmm_ros.markov.transitions import Dense

Self = TypeVar("Self", bound="HMM")


@dataclass(frozen=True)
class HMM(MarkovModel):
    """A batch of B models. A start or transition with probability 0 keeps it through training."""

    start: Array  # (B, K)
    matrix: Array  # (B, K, K) from, to
    outputs: Gaussians  # (B, K)

    def __post_init__(self) -> None:
        require_shapes(self, start="B K", matrix="B K K", outputs="B K")
        require_distributions(self, "start", "matrix")

    @cached_property
    def transitions(self) -> Dense:
        return Dense(self.matrix)

    @property
    def free_parameters(self) -> int:
        """Transitions, means and covariances of one member, as Brand et al. count them."""
        return self.matrix[0].size + self.outputs.free_parameters

    def evidence(self, values: Array) -> Evidence:
        return output_evidence(self.outputs, values)

    def improved(self: Self, sequences: Sequences, prior: Prior) -> tuple[Self, Array]:
        """A Baum-Welch step: the next model, and the (B,) log posterior of this one."""
        smoothed = self.smooth(sequences)
        weights = smoothed.posteriors.reshape(len(self), -1, self.start.shape[1])
        following = replace(
            self,
            start=normalised(prior.smoothed(smoothed.posteriors[:, 0].sum(1), self.start)),
            matrix=normalised(prior.smoothed(smoothed.transition_counts(self.matrix), self.matrix)),
            outputs=self.outputs.refitted(sequences.points, weights, prior),
        )
        log_prior = prior.log_density(self.start) + prior.log_density(self.matrix) + self.outputs.log_prior(prior)
        return following, smoothed.log_likelihoods.sum(1) + log_prior


def output_evidence(outputs: Gaussians, values: Array) -> Evidence:
    """The evidence of (B, T, S, D) frames for states with these outputs."""
    members, frames, sequences, dimensions = values.shape
    if dimensions != outputs.dimensions:
        raise InputError(f"the model has {outputs.dimensions} features and the data has {dimensions}")
    logs = outputs.log_density(values.reshape(members, -1, dimensions))
    return Evidence.from_logs(logs.reshape(-1, frames, sequences, logs.shape[-1]))


def random_start(sequences: Sequences, states: int, members: int, prior: Prior, rng: np.random.Generator) -> HMM:
    """Fully connected models with random transitions, and states as broad as the data on random frames."""
    points = sequences.points
    seen = np.isfinite(points).all(-1)
    whole = _fitted(points, seen[..., None].astype(float), prior)
    owners = np.arange(members)[:, None] % len(points)
    chosen = np.stack([draw(normalised(seen[owners[:, 0]] * 1.0), rng) for _ in range(states)], 1)
    means = np.where(seen[owners, chosen, None], points[owners, chosen], whole.means[owners, 0])
    covariances = whole.covariances[owners.repeat(states, 1), 0]
    matrix = normalised(1 - rng.random((members, states, states)))
    return HMM(np.full((members, states), 1 / states), matrix, Gaussians(means, covariances))


def left_to_right_start(sequences: Sequences, states: int, prior: Prior, reach: int = 1) -> HMM:
    """For each member, states that share its sequences evenly in time. A step goes at most `reach` states on."""
    lengths = np.maximum(sequences.lengths, 1)
    phases = np.arange(sequences.values.shape[1])[:, None] * states // lengths[:, None]
    weights = phases.reshape(len(phases), -1, 1) == np.arange(states)
    ahead = np.arange(states) - np.arange(states)[:, None]
    leaving = np.minimum(states / lengths.max(1), 0.5)[:, None, None]
    matrix = normalised(np.where((ahead >= 0) & (ahead <= reach), (leaving / (1 - leaving)) ** np.abs(ahead), 0.0))
    start = np.tile(np.eye(states)[0], (len(matrix), 1))
    return HMM(start, matrix, _fitted(sequences.points, weights.astype(float), prior))


def _fitted(points: Array, weights: Array, prior: Prior) -> Gaussians:
    """Gaussians for (B, N, K) weights. One with no weight lies at the mean of all the points."""
    seen = points[np.isfinite(points).all(-1)]
    shape = (len(weights), weights.shape[-1], 1)
    blank = Gaussians(np.tile(seen.sum(0) / max(len(seen), 1), shape), np.tile(prior.covariance, (*shape, 1)))
    return blank.refitted(points, weights, prior)
