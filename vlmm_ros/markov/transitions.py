"""The two ways to hold transitions. Both act on (B, S, K) arrays: members, sequences and states."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.markov.probability import totals

LEAK = 1e-80
"""Added to the probability of every start and transition. A frame that the model calls impossible then costs 184 nats,
where it would divide by zero."""


@dataclass(frozen=True)
class Dense:
    """Any state may follow any other."""

    matrix: Array  # (B, K, K) from, to

    def advance(self, belief: Array) -> Array:
        """The distribution of the next state."""
        return belief @ self._leaky

    def expect(self, values: Array) -> Array:
        """For each state, the mean of `values` over the next."""
        return values @ self._transposed

    def best_step(self, scores: Array) -> Array:
        """For each state, the highest log score with which it can be entered."""
        best = np.full(scores.shape, -np.inf)
        for state in range(scores.shape[-1]):  # a state at a time, so as not to hold (B, S, K, K)
            np.maximum(best, scores[..., state, None] + self._logs[:, None, state], out=best)
        return best

    def into(self, states: Array) -> Array:
        """(B, S, K) probabilities of moving into (B, S) `states`."""
        return np.take_along_axis(self._transposed, states[..., None], 1)

    @cached_property
    def _leaky(self) -> Array:
        return self.matrix + LEAK

    @cached_property
    def _transposed(self) -> Array:
        return np.ascontiguousarray(self._leaky.swapaxes(1, 2))

    @cached_property
    def _logs(self) -> Array:
        return np.log(self._leaky)


@dataclass(frozen=True)
class Sparse:
    """Each of K states has N successors, so a step costs K N and not K K. It has one member."""

    successors: Array  # (K, N) indices
    probabilities: Array  # (K, N)

    def advance(self, belief: Array) -> Array:
        return (self._entering @ belief[0].T).T[None] + LEAK

    def expect(self, values: Array) -> Array:
        return (self._leaving @ values[0].T).T[None] + LEAK * totals(values)

    def best_step(self, scores: Array) -> Array:
        best = np.zeros(scores.shape) + scores.max(-1, keepdims=True) + np.log(LEAK)
        steps = scores.T[:, None] + np.log(self.probabilities + LEAK)[..., None, None]
        np.maximum.at(best.T, self.successors, steps)
        return best

    def into(self, states: Array) -> Array:
        return self._entering[states[0]].toarray()[None] + LEAK

    def dense(self) -> Dense:
        return Dense(self._leaving.toarray()[None])

    @cached_property
    def _leaving(self) -> Any:
        from scipy.sparse import csr_matrix

        states, width = self.successors.shape
        rows = np.repeat(np.arange(states), width)
        return csr_matrix((self.probabilities.ravel(), (rows, self.successors.ravel())), (states, states))

    @cached_property
    def _entering(self) -> Any:
        return self._leaving.T.tocsr()


Transitions = Dense | Sparse
