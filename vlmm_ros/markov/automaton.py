"""The probabilistic finite automaton whose states are the leaves of a suffix tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov.probability import require_distributions
from vlmm_ros.markov.suffix_tree import Context
from vlmm_ros.markov.transitions import Sparse


@dataclass(frozen=True)
class Automaton:
    """M states over N symbols. Every state has a successor for every symbol, seen in training or not."""

    histories: Array  # (M, L) each state's symbols, newest first, then -1
    successors: Array  # (M, N) the paper's tau
    probabilities: Array  # (M, N) of the next symbol, the paper's gamma

    def __post_init__(self) -> None:
        sizes = require_shapes(self, histories="M L", successors="M N", probabilities="M N")
        require_distributions(self, "probabilities")
        if not (
            _within(self.successors, 0, sizes["M"])
            and _within(self.histories, -1, sizes["N"])
            and _within(self.terminals, 0, sizes["N"])
        ):
            raise InputError("Automaton names a state or a symbol that it does not have")

    @classmethod
    def of(cls, tree: Mapping[Context, Array]) -> "Automaton":
        """From a complete tree. After a symbol, the next state is the longest suffix that is a state (table 1)."""
        size = len(tree[()])
        leaves = sorted((node for node in tree if (0, *node) not in tree), key=lambda leaf: (len(leaf), leaf[::-1]))
        index = {leaf: state for state, leaf in enumerate(leaves)}

        def state_after(history: Context) -> int:
            return next(index[history[first:]] for first in range(len(history)) if history[first:] in index)

        return cls(
            np.array([leaf[::-1] + (-1,) * (len(leaves[-1]) - len(leaf)) for leaf in leaves], np.int16),
            np.array([[state_after((*leaf, symbol)) for symbol in range(size)] for leaf in leaves], np.int32),
            np.array([tree[leaf] for leaf in leaves]),
        )

    def __len__(self) -> int:
        return len(self.successors)

    @property
    def contexts(self) -> list[Context]:
        """Each state's symbols, oldest first."""
        return [tuple(symbol for symbol in history[::-1] if symbol >= 0) for history in self.histories.tolist()]

    @cached_property
    def terminals(self) -> Array:
        """(M,) each state's newest symbol."""
        return self.histories[:, 0].astype(int)

    @cached_property
    def transitions(self) -> Sparse:
        return Sparse(self.successors, self.probabilities)

    def compact(self, trellis: Array) -> Array:
        """A (..., M) trellis as (..., N), by adding the states that end in the same symbol."""
        return trellis @ np.eye(self.successors.shape[1])[self.terminals]


def _within(indices: Array, low: int, high: int) -> bool:
    return indices.dtype.kind == "i" and indices.size > 0 and low <= indices.min() and indices.max() < high
