"""The Markov model of one gesture: a VLMM for one hand, a coupled HMM for two.

Both run from left to right, and start from an alignment of the examples by a conventional HMM. They hand on their
graph, and which frame belongs to which Gaussian, so that the Gaussians can be fitted to any subset of the examples.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures import features
from vlmm_ros.gestures.features import FRAMES
from vlmm_ros.markov import em
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.bank import Graph
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.coupled import CoupledHMM
from vlmm_ros.markov.hmm import left_to_right_start
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.probability import normalised
from vlmm_ros.markov.suffix_tree import Growth, grow

_FEWEST, _MOST = 10, 24  # states of a chain: a still hand's, and as many as `FRAMES` frames can pass through at ease
_EDGE = np.array([1.0, 0.2, 0.04])  # weight of beginning in a chain's first states, and of ending in its last
_SKIP = 0.25  # of the steps onward, the share that pass over a state
_LEAD = 1.1  # states by which one hand may be ahead of the other
_GROWTH = Growth(depth=3, threshold=2e-3, max_states=600, back_off=2.0)  # five examples support only short contexts


class Chains(NamedTuple):
    """One gesture's model, trained on N examples."""

    graph: Graph
    weights: tuple[Array, ...]  # for each hand, (N, FRAMES, K): the posterior of each of its K Gaussians
    automaton: Automaton | None = None  # of a VLMM

    @property
    def progress(self) -> Array:
        """(N, FRAMES) how far through the gesture each frame is, from 0 to 1."""
        return np.mean([weight @ _phases(weight.shape[-1]) for weight in self.weights], axis=0)


def state_counts(movements: Sequence[Array]) -> list[int]:
    """For each hand of (T, H, D) examples, more states the farther it travels for the size of the gesture."""
    winding = [
        np.linalg.norm(np.diff(features.smoothed(features.bridged(path), 1.5), axis=0), axis=2).sum(0)
        / (features.extents(path).max() + 1e-6)
        for path in movements
    ]
    return np.minimum(_FEWEST + 1.2 * np.median(winding, axis=0), _MOST).round().astype(int).tolist()


def train_chains(shapes: Array, counts: Sequence[int], spread: Array) -> Chains:
    """From (N, FRAMES, H, F) shapes, with `counts` states for each hand. All shapes have the (F,) `spread`."""
    data = Sequences.shared(list(shapes.reshape(len(shapes), FRAMES, -1)))
    # Broad states that hardly adapt: a tight one would cling to the frames that it was given first.
    prior = Prior(np.diag(np.tile(0.3 * spread, len(counts))), frames=30.0, transitions=1.0)
    states = max(counts)
    start = left_to_right_start(data, states, prior)
    start = replace(start, start=normalised(_edge(states))[None], matrix=_onward(states)[None])
    phases = em.train(start, data, prior, iterations=4).model.smooth(data).posteriors[0]
    return _variable_memory(phases.swapaxes(0, 1)) if len(counts) == 1 else _coupled(data, phases, counts, prior)


def _variable_memory(phases: Array) -> Chains:
    """A VLMM (Sage et al., section 2.2) whose symbols are the (N, FRAMES, K) phases of the gesture.

    Its contexts learn how long a phase lasts, given those before. Unlike the paper's, all states that end in the same
    symbol share its Gaussian, since five examples cannot support more, and a step may only lead onward.
    """
    symbols = phases.shape[-1]
    grown = Automaton.of(grow(list(phases), _GROWTH))
    newest, older = grown.terminals, grown.histories[:, 1:]
    onward = _onward(symbols)[newest]
    automaton = replace(grown, probabilities=normalised(grown.probabilities * (onward > 0) + onward))
    matrix = np.zeros((len(automaton),) * 2)
    np.put_along_axis(matrix, automaton.successors, automaton.probabilities, axis=1)

    steps = grown.histories[:, :-1] - older
    reachable = ((older < 0) | ((steps >= 0) & (steps <= 2))).all(1)
    start = normalised(reachable * _edge(symbols)[newest] / np.bincount(newest, reachable)[newest])
    graph = Graph(matrix, start, _edge(symbols)[::-1][newest], newest[None])
    return Chains(_kept(graph, reachable), (phases,), automaton)


def _coupled(data: Sequences, phases: Array, counts: Sequence[int], prior: Prior) -> Chains:
    """A coupled HMM (Brand et al.) in which each hand draws the other towards its own phase of the gesture."""
    chains = []
    width, shared = data.values.shape[-1] // 2, phases.shape[-1]
    for hand, count in enumerate(counts):
        columns = slice(hand * width, (hand + 1) * width)
        own, own_prior = data.columns(columns), prior.columns(columns)
        weights = phases.reshape(1, -1, shared) @ np.eye(count)[(_phases(shared) * count).astype(int)]
        chains.append(left_to_right_start(own, count, own_prior).outputs.refitted(own.points, weights, own_prior))
    lead = np.subtract.outer(*map(_phases, counts)) * min(counts)
    pull, near = np.exp(-(lead**2) / 8), np.abs(lead).ravel() <= _LEAD
    start = normalised(np.outer(*map(_edge, counts)).ravel() * near)
    tables = *map(_onward, counts), normalised(pull.T), normalised(pull)
    model, _ = CoupledHMM(start[None], chains[0], chains[1], *(table[None] for table in tables)).improved(data, prior)

    posteriors = model.smooth(data).posteriors[0].swapaxes(0, 1).reshape(-1, FRAMES, *counts)
    end = np.outer(*map(_edge, counts)).ravel()[::-1]
    graph = Graph(model.transitions.matrix[0], start, end, np.indices(counts).reshape(2, -1))
    return Chains(_kept(graph, near), (posteriors.sum(3), posteriors.sum(2)))


def _phases(states: int) -> Array:
    return (np.arange(states) + 0.5) / states


def _edge(states: int) -> Array:
    return np.pad(_EDGE, (0, states - len(_EDGE)))


def _onward(states: int) -> Array:
    """(K, K) transitions that pass through all states in about `FRAMES` steps."""
    leaving = states / FRAMES
    chances = 1 - leaving, leaving * (1 - _SKIP), leaving * _SKIP
    return normalised(np.sum([chance * np.eye(states, k=ahead) for ahead, chance in enumerate(chances)], axis=0))


def _kept(graph: Graph, states: Array) -> Graph:
    """The graph with only these states, whose transitions again sum to 1."""
    matrix = normalised(graph.matrix[np.ix_(states, states)])
    return Graph(matrix, graph.start[states], graph.end[states], graph.emits[:, states])
