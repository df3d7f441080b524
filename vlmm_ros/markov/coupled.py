"""The coupled and the linked HMM of Brand, Oliver and Pentland (1997), with exact inference on the joint states.

Chain a moves from state j to i, of I, and chain b from l to k, of K. The joint state (i, k) has the index i K + k.
A frame holds a's features and then b's, and either part may be missing.

The joint transition is a product of small tables. Unlike the paper, we normalise its rows: otherwise a model with
fewer states would gain likelihood on every frame for nothing.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TypeVar

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.hmm import HMM, output_evidence
from vlmm_ros.markov.inference import Evidence, Smoothed
from vlmm_ros.markov.model import MarkovModel
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.probability import normalised, require_distributions
from vlmm_ros.markov.transitions import Dense

Self = TypeVar("Self", bound="TwoChains")

TableFit = Callable[[Sequence[Array], Array], list[Array]]
"""New tables from the old, which broadcast to the (B, j, l, ...) expected counts of what follows each (j, l)."""

SWEEPS = 2
"""Rounds of iterative scaling in one M step. Each raises the likelihood, so it need not run to the end."""


@dataclass(frozen=True)
class TwoChains(MarkovModel):
    """A batch of B models with two chains. Subclasses say how the chains affect each other."""

    start: Array  # (B, I * K)
    a: Gaussians  # (B, I)
    b: Gaussians  # (B, K)
    a_from_a: Array  # (B, j, i)
    b_from_b: Array  # (B, l, k)

    def __post_init__(self) -> None:
        sizes = require_shapes(self, start="B J", a="B I", b="B K", a_from_a="B I I", b_from_b="B K K")
        if sizes["J"] != sizes["I"] * sizes["K"]:
            raise InputError(f"{type(self).__name__}.start has {sizes['J']} states, not {sizes['I']} x {sizes['K']}")
        require_distributions(self, "start", "a_from_a", "b_from_b")

    @property
    @abstractmethod
    def joint(self) -> Array:
        """(B, j, l, i, k) transition probabilities."""

    @abstractmethod
    def _tables(self, counts: Array, fit: TableFit) -> dict[str, Array]:
        """The tables by name, fitted to (B, j, l, i, k) counts."""

    @cached_property
    def transitions(self) -> Dense:
        return Dense(self.joint.reshape(*self.start.shape, -1))

    @property
    def free_parameters(self) -> int:
        """Transitions, means and covariances of one member, as the paper counts them."""
        return self.a_from_a[0].size + self.b_from_b[0].size + self.a.free_parameters + self.b.free_parameters

    def evidence(self, values: Array) -> Evidence:
        of_a, of_b = self._columns
        return output_evidence(self.a, values[..., of_a]).joint(output_evidence(self.b, values[..., of_b]))

    def improved(self: Self, sequences: Sequences, prior: Prior) -> tuple[Self, Array]:
        """An EM step that cannot lower the objective: the next model, and the (B,) log posterior of this one."""
        return self._step(sequences, prior, _scale)

    def projected(self: Self, sequences: Sequences, prior: Prior) -> tuple[Self, Array]:
        """The paper's step, which can lower it: each table is the joint counts with the other indices summed out."""
        return self._step(sequences, prior, _project)

    def _step(self: Self, sequences: Sequences, prior: Prior, fit: TableFit) -> tuple[Self, Array]:
        smoothed, matrix = self.smooth(sequences), self.transitions.matrix
        counts = prior.smoothed(smoothed.transition_counts(matrix), matrix).reshape(self.joint.shape)
        objective = smoothed.log_likelihoods.sum(1) + prior.log_density(self.start) + prior.log_density(matrix)

        outputs = []
        for old, weights, columns in zip((self.a, self.b), self._marginals(smoothed), self._columns, strict=True):
            outputs.append(old.refitted(sequences.points[..., columns], weights, prior.columns(columns)))
            objective += old.log_prior(prior.columns(columns))
        start = normalised(prior.smoothed(smoothed.posteriors[:, 0].sum(1), self.start))
        return replace(self, start=start, a=outputs[0], b=outputs[1], **self._tables(counts, fit)), objective

    def _marginals(self, smoothed: Smoothed) -> list[Array]:
        """The (B, T * S, I) and (B, T * S, K) posteriors of each chain, in one pass over the joint ones."""
        of_a, of_b = np.eye(self.a.shape[1]), np.eye(self.b.shape[1])
        membership = np.hstack([of_a.repeat(len(of_b), 0), np.tile(of_b, (len(of_a), 1))])
        return np.split(smoothed.posteriors.reshape(len(self), -1, len(membership)) @ membership, [len(of_a)], -1)

    @property
    def _columns(self) -> tuple[slice, slice]:
        return slice(self.a.dimensions), slice(self.a.dimensions, None)


@dataclass(frozen=True)
class CoupledHMM(TwoChains):
    """Each chain's next state depends on the last states of both: T ~ AA(i|j) BA(i|l) BB(k|l) AB(k|j)."""

    a_from_b: Array  # (B, l, i)
    b_from_a: Array  # (B, j, k)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_shapes(self, a="B I", b="B K", a_from_b="B K I", b_from_a="B I K")
        require_distributions(self, "a_from_b", "b_from_a")

    @classmethod
    def of(cls, a: HMM, b: HMM) -> "CoupledHMM":
        """Two chains that do not yet affect each other, as a start for training."""
        shared = _side_by_side(a, b)
        return cls(*shared, normalised(_ones(b, a)), normalised(_ones(a, b)))

    @cached_property
    def joint(self) -> Array:
        next_a = normalised(self.a_from_a[:, :, None] * self.a_from_b[:, None])
        next_b = normalised(self.b_from_a[:, :, None] * self.b_from_b[:, None])
        return next_a[..., :, None] * next_b[..., None, :]

    @property
    def free_parameters(self) -> int:
        return super().free_parameters + self.a_from_b[0].size + self.b_from_a[0].size

    def _tables(self, counts: Array, fit: TableFit) -> dict[str, Array]:
        aa, ba = fit([self.a_from_a[:, :, None], self.a_from_b[:, None]], np.einsum("bjlik->bjli", counts))
        ab, bb = fit([self.b_from_a[:, :, None], self.b_from_b[:, None]], np.einsum("bjlik->bjlk", counts))
        tables = {"a_from_a": aa[:, :, 0], "a_from_b": ba[:, 0], "b_from_a": ab[:, :, 0], "b_from_b": bb[:, 0]}
        return {name: normalised(table) for name, table in tables.items()}


@dataclass(frozen=True)
class LinkedHMM(TwoChains):
    """The chains prefer some pairs of simultaneous states to others: T ~ AA(i|j) BB(k|l) link(i, k)."""

    link: Array  # (B, i * K + k)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_shapes(self, start="B J", link="B J")
        require_distributions(self, "link")

    @classmethod
    def of(cls, a: HMM, b: HMM) -> "LinkedHMM":
        """Two chains that do not yet affect each other, as a start for training."""
        return cls(*_side_by_side(a, b), normalised(_ones(a, b).reshape(len(a), -1)))

    @cached_property
    def joint(self) -> Array:
        return _conditional(self._factors())

    @property
    def free_parameters(self) -> int:
        return super().free_parameters + self.link[0].size

    def _tables(self, counts: Array, fit: TableFit) -> dict[str, Array]:
        tables = zip(("a_from_a", "b_from_b", "link"), fit(self._factors(), counts), strict=True)
        return {name: normalised(table.reshape(getattr(self, name).shape)) for name, table in tables}

    def _factors(self) -> list[Array]:
        link = self.link.reshape(len(self), 1, 1, self.a.shape[1], self.b.shape[1])
        return [self.a_from_a[:, :, None, :, None], self.b_from_b[:, None, :, None, :], link]


def _side_by_side(a: HMM, b: HMM) -> tuple[Array, Gaussians, Gaussians, Array, Array]:
    start = a.start[:, :, None] * b.start[:, None]
    return start.reshape(len(start), -1), a.outputs, b.outputs, a.matrix, b.matrix


def _ones(rows: HMM, columns: HMM) -> Array:
    return np.ones((*rows.start.shape, columns.start.shape[1]))


def _conditional(tables: Sequence[Array]) -> Array:
    """The product of the tables, as a distribution of what follows each (j, l)."""
    product = reduce(np.multiply, tables)
    return normalised(product.reshape(*product.shape[:3], -1)).reshape(product.shape)


def _margin(counts: Array, table: Array) -> Array:
    """`counts` summed over the axes that `table` lacks."""
    kept = [axis for axis, length in enumerate(table.shape) if length > 1]
    return np.einsum(counts, range(counts.ndim), kept).reshape(table.shape)


def _project(tables: Sequence[Array], counts: Array) -> list[Array]:
    return [_margin(counts, table) for table in tables]


def _scale(tables: Sequence[Array], counts: Array) -> list[Array]:
    """Iterative scaling: in turn, multiply each table by its counts over the counts that the product expects."""
    tables, observed = list(tables), _project(tables, counts)
    visits = counts.sum(tuple(range(3, counts.ndim)), keepdims=True)
    for _ in range(SWEEPS):
        for index, table in enumerate(tables):
            expected = _margin(visits * _conditional(tables), table)
            tables[index] = table * observed[index] / np.where(expected > 0, expected, 1.0)
    return tables
