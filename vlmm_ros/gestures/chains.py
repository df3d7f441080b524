"""The Markov model of one gesture: a VLMM for one hand, a coupled HMM for two.

Both run from left to right, and start from the same alignment of the examples by a conventional HMM. What they hand
on is their graph, and which frame belongs to which Gaussian, so that the Gaussians can be fitted to any subset.
"""

from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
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

K = 20
SLACK = 1.1
ITER = 4
APRIOR = 30.0
TRANS = 1.0
GROWTH = Growth(depth=3, threshold=2e-3, max_states=600, back_off=2.0)

_EDGE = np.array([1.0, 0.2, 0.04])  # weight of beginning in a chain's first states, and of ending in its last
_SKIP = 0.25  # of the steps onward, the share that pass over a state


class Chains(NamedTuple):
    """One gesture's model, trained on N examples."""

    graph: Graph
    weights: tuple[Array, ...]  # for each hand, (N, FRAMES, K): the posterior of its K Gaussians


def train_chains(shapes: Array, variances: Array) -> Chains:
    """From (N, FRAMES, H, F) shapes. The (F,) `variances` are those expected within a state."""
    hands = shapes.shape[2]
    data = Sequences.shared(list(shapes.reshape(len(shapes), FRAMES, -1)))
    prior = Prior(np.diag(np.tile(variances, hands)), frames=APRIOR, transitions=TRANS)
    start = left_to_right_start(data, K, prior, reach=2)
    start = type(start)(normalised(_edge(K))[None], _onward(K)[None], start.outputs)
    model = em.train(start, data, prior, iterations=ITER).model
    phases = model.smooth(data).posteriors[0].swapaxes(0, 1)
    return _variable_memory(phases) if hands == 1 else _coupled(data, phases, prior)


def _variable_memory(phases: Array) -> Chains:
    """A VLMM whose symbols are the phases of the gesture. Its contexts learn how long each lasts, given those before."""
    symbols = phases.shape[-1]
    automaton = Automaton.of(grow(list(phases), GROWTH))
    onward = _onward(symbols)[automaton.terminals]
    following = normalised(automaton.probabilities * (onward > 0) + onward)
    matrix = np.zeros((len(automaton),) * 2)
    np.put_along_axis(matrix, automaton.successors, following, axis=1)
    steps = automaton.histories[:, :-1] - automaton.histories[:, 1:]
    possible = ((automaton.histories[:, 1:] < 0) | ((steps >= 0) & (steps < len(_EDGE)))).all(1)
    edge = _edge(symbols)
    start = possible * edge[automaton.terminals]
    start /= np.bincount(automaton.terminals, possible)[automaton.terminals]
    graph = Graph(matrix, normalised(start), edge[::-1][automaton.terminals], automaton.terminals[None])
    return Chains(_kept(graph, possible), (phases,))


def _coupled(data: Sequences, phases: Array, prior: Prior) -> Chains:
    """A coupled HMM in which either hand may run a little ahead of the other."""
    counts = K, K
    features = data.values.shape[-1] // 2
    chains = []
    for hand, count in enumerate(counts):
        columns = slice(hand * features, (hand + 1) * features)
        start = left_to_right_start(data.columns(columns), count, prior.columns(columns))
        weights = phases.swapaxes(0, 1).reshape(1, -1, K)
        chains.append(start.outputs.refitted(data.columns(columns).points, weights, prior.columns(columns)))
    lead = np.subtract.outer(*((np.arange(count) + 0.5) / count for count in counts)) * min(counts)
    pull = np.exp(-0.5 * (lead / 2) ** 2)
    near = (np.abs(lead) <= SLACK).ravel()
    start = normalised(np.outer(*map(_edge, counts)).ravel() * near)
    tables = _onward(counts[0]), _onward(counts[1]), normalised(pull.T), normalised(pull)
    model = CoupledHMM(start[None], *chains, *(table[None] for table in tables))
    model = em.train(model, data, prior, iterations=1).model
    posteriors = model.smooth(data).posteriors[0].swapaxes(0, 1).reshape(-1, FRAMES, *counts)
    end = np.outer(*(_edge(count)[::-1] for count in counts)).ravel()
    graph = Graph(model.transitions.matrix[0], start, end, np.indices(counts).reshape(2, -1))
    return Chains(_kept(graph, near), (posteriors.sum(3), posteriors.sum(2)))


def _edge(states: int) -> Array:
    return np.pad(_EDGE, (0, states - len(_EDGE)))


def _onward(states: int) -> Array:
    """(K, K) transitions that pass through all states in about `FRAMES` steps."""
    leaving = min(states / FRAMES, 0.75)
    steps = 1 - leaving, leaving * (1 - _SKIP), leaving * _SKIP
    return normalised(sum(chance * np.eye(states, k=ahead) for ahead, chance in enumerate(steps)))


def _kept(graph: Graph, states: Array) -> Graph:
    """The graph with only these states, whose transitions again sum to 1."""
    return Graph(
        normalised(graph.matrix[np.ix_(states, states)]), graph.start[states], graph.end[states], graph.emits[:, states]
    )
