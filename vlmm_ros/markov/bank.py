"""Many small models side by side as one sparse graph, so that a single forward pass scores them all.

A coupled HMM and a VLMM are both graphs of states. A state of the first has one Gaussian in each of two chains, and
a state of the second has the Gaussian of its newest symbol. States share Gaussians, which are evaluated once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov.batch import select
from vlmm_ros.markov.gaussians import Gaussians

LOG_RANGE = 640.0
"""Nats that a whole path may gain or lose. A float64 holds that much, so the recursion needs no scaling."""

WORKING_SIZE = 2**18
"""Numbers in one array of evidence, beyond which sequences are taken in parts that stay in the cache."""


class Graph(NamedTuple):
    """One model of M states."""

    matrix: Array  # (M, M) transition probabilities, from and to
    start: Array  # (M,) weight of beginning in each state
    end: Array  # (M,) weight of ending there
    emits: Array  # (C, M) each state's Gaussian in each of the C chains


@dataclass(frozen=True)
class Bank:
    """B models with M states and A arcs in all."""

    outputs: tuple[Gaussians, ...]  # (G,) for each of the C chains
    emits: Array  # (C, M) indices into `outputs`
    arcs: Array  # (2, A) from and to
    probabilities: Array  # (A,)
    start: Array  # (M,)
    end: Array  # (M,)
    firsts: Array  # (B,) each model's first state

    def __post_init__(self) -> None:
        sizes = require_shapes(self, emits="C M", arcs="2 A", probabilities="A", start="M", end="M", firsts="B")
        if self.firsts[:1].any() or (np.diff(self.firsts) <= 0).any():
            raise InputError("Bank.firsts does not rise from 0")
        if sizes["C"] != len(self.outputs) or any(len(chain.shape) != 1 for chain in self.outputs):
            raise InputError("Bank.outputs does not hold one row of Gaussians for each chain")
        indices = [(row, chain.shape[0]) for row, chain in zip(self.emits, self.outputs, strict=True)]
        for array, limit in [*indices, (self.arcs, sizes["M"]), (self.firsts, sizes["M"])]:
            if not (array.dtype.kind == "i" and array.size and array.min() >= 0 and array.max() < limit):
                raise InputError("Bank names a state or a Gaussian that it does not have")
        if np.diff(self.firsts.searchsorted(self.arcs, "right"), axis=0).any():
            raise InputError("Bank has an arc from one model to another")
        leaving = np.bincount(self.arcs[0], self.probabilities)
        if not all(
            0 <= each.min() <= each.max() < 1.001 for each in (self.probabilities, leaving, self.start, self.end)
        ):
            raise InputError("Bank has weights that are not probabilities")

    @classmethod
    def of(cls, graphs: Sequence[Graph], outputs: Sequence[Sequence[Gaussians]]) -> "Bank":
        """`outputs` holds, for each of the `graphs`, the (K,) Gaussians of each of its chains."""
        firsts = np.cumsum([0, *(len(graph.start) for graph in graphs[:-1])])
        counts = np.array([[chain.shape[0] for chain in chains] for chains in outputs])
        offsets = counts.cumsum(0) - counts
        return cls(
            tuple(map(_joined, zip(*outputs, strict=True))),
            np.hstack([graph.emits + offset[:, None] for graph, offset in zip(graphs, offsets, strict=True)]),
            np.hstack([np.array(graph.matrix.nonzero()) + first for graph, first in zip(graphs, firsts, strict=True)]),
            np.concatenate([graph.matrix[graph.matrix > 0] for graph in graphs]),
            np.concatenate([graph.start for graph in graphs]),
            np.concatenate([graph.end for graph in graphs]),
            firsts,
        )

    def __len__(self) -> int:
        return len(self.firsts)

    def only(self, models: Array) -> "Bank":
        """The bank of the models for which (B,) `models` is true."""
        sizes = np.diff(self.firsts, append=len(self.start))
        kept = np.repeat(models, sizes)
        numbers, arcs = kept.cumsum() - 1, kept[self.arcs[0]]
        used, emits = zip(*(np.unique(row[kept], return_inverse=True) for row in self.emits), strict=True)
        return Bank(
            tuple(map(select, self.outputs, used)),
            np.array(emits),
            numbers[self.arcs[:, arcs]],
            self.probabilities[arcs],
            self.start[kept],
            self.end[kept],
            numbers[self.firsts[models]],
        )

    def log_ratios(self, values: Array, background: Gaussians, weight: float) -> Array:
        """(S, B) log likelihood ratios of (S, T, C, D) sequences, under each model against the one `background`.

        Each output's log ratio is multiplied by `weight`, and bounded, which gives it heavy tails. A chain whose frame
        has a NaN is missing there, and counts neither way.
        """
        part = max(WORKING_SIZE // (values.shape[1] * max(chain.shape[0] for chain in self.outputs)), 1)
        parts = [
            self._forward(values[first : first + part], background, weight) for first in range(0, len(values), part)
        ]
        return np.concatenate(parts)

    def _forward(self, values: Array, background: Gaussians, weight: float) -> Array:
        sequences, frames, chains, dimensions = values.shape
        bound = LOG_RANGE / (frames * chains)
        ratios = []  # (G, T, S) for each chain
        for outputs, points in zip(self.outputs, values.transpose(2, 1, 0, 3), strict=True):
            points = points.reshape(-1, dimensions)
            logs = outputs.log_density(points).T
            logs -= background.log_density(points).T
            logs *= weight
            ratios.append(np.exp(logs.clip(-bound, bound, out=logs), out=logs).reshape(-1, frames, sequences))
        paths = self.start[:, None].repeat(sequences, axis=1)
        for frame in range(frames):
            if frame:
                paths = self._entering @ paths
            for ratio, emits in zip(ratios, self.emits, strict=True):  # a frame at a time stays in the cache
                paths *= ratio[:, frame].take(emits, axis=0)
        return np.log(np.add.reduceat(paths * self.end[:, None], self.firsts).T + np.finfo(float).tiny)

    @cached_property
    def _entering(self) -> Any:
        from scipy.sparse import csr_matrix

        return csr_matrix((self.probabilities, tuple(self.arcs[::-1])), (len(self.start),) * 2)


def _joined(parts: Sequence[Gaussians]) -> Gaussians:
    return Gaussians(
        np.concatenate([each.means for each in parts]), np.concatenate([each.covariances for each in parts])
    )
