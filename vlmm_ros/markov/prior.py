"""What training assumes before it sees data, so that a still hand or a single example gives a usable model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError

FLAT_AXIS = 1e-6
"""Share of the mean variance that is added to every axis, so that a constant one has some."""

STILL = 1e-12
"""The variance given to data that never moves at all, and so has no scale of its own."""


@dataclass(frozen=True)
class Prior:
    """Imagined data that is added to the real. EM then maximises the posterior, and still never falls.

    A state that holds n frames has a covariance of at least `covariance * frames / (n + frames)`: that is its floor.
    """

    covariance: Array  # (D, D) towards which each state's is shrunk
    frames: float = 0.01  # the weight of `covariance`
    transitions: float = 0.001  # the count added to each start and transition that the model allows

    def __post_init__(self) -> None:
        if not (self.frames > 0 and self.transitions > 0):
            raise InputError(f"a prior needs positive weights, not {self.frames} and {self.transitions}")

    @classmethod
    def pooled(
        cls, sequences: Sequence[Array], share: float = 1.0, frames: float = 0.01, transitions: float = 0.001
    ) -> "Prior":
        """Shrink to `share` of the variance along each axis of (frames, D) sequences. By default, slightly."""
        values = np.ma.masked_invalid(np.concatenate(sequences))
        variances = values.var(0).filled(0.0)
        return cls(np.diag(share * variances + max(FLAT_AXIS * variances.mean(), STILL)), frames, transitions)

    def columns(self, columns: slice) -> "Prior":
        """The prior of some of the D features, such as those of one chain."""
        return replace(self, covariance=self.covariance[columns, columns])

    def smoothed(self, counts: Array, probabilities: Array) -> Array:
        """`counts` with the imagined ones. What has no probability gets none, so a left-to-right model stays one."""
        return (counts + self.transitions) * (probabilities > 0)

    def log_density(self, probabilities: Array) -> Array:
        """(B,) log probability of the imagined counts under (B, ...) `probabilities`."""
        logs = np.log(np.where(probabilities > 0, probabilities, 1.0))
        return self.transitions * logs.reshape(len(logs), -1).sum(1)
