"""The continuous variable-length Markov model of Sage, Howell, Buxton and Argyros (2008)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov import em, inference, moments
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.batch import Sequences, select
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.hmm import HMM, output_evidence, random_start
from vlmm_ros.markov.inference import Evidence
from vlmm_ros.markov.model import MarkovModel
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.probability import draw, normalised, require_distributions, softmax
from vlmm_ros.markov.suffix_tree import Context, Growth, grow
from vlmm_ros.markov.transitions import Sparse

PIECE = 128
"""Frames in the pieces that long recordings are cut into, so that they batch and their trellises stay small. It is far
beyond any context, so the cuts lose little."""

MAX_FRAMES = 2**16
"""Frames that training reads at most, evenly spread. A pass costs frames x states, and more would add little."""

UNIFORM_START = 0.01
"""Share of the learned start that stays uniform, since a hand may be first seen at any point of its movement."""


@dataclass(frozen=True)
class VLMM(MarkovModel):
    """The paper's 7-tuple. As a `MarkovModel` it is a batch of one, with the automaton's M states."""

    alphabet: Gaussians  # (N,)
    automaton: Automaton
    outputs: Gaussians  # (M,)
    start: Array  # (1, M)

    def __post_init__(self) -> None:
        require_shapes(self, outputs="M", start="1 M")
        require_distributions(self, "start")
        if self.automaton.successors.shape != (*self.outputs.shape, *self.alphabet.shape):
            raise InputError("VLMM.automaton does not fit the model's states and symbols")
        if self.alphabet.dimensions != self.outputs.dimensions:
            raise InputError("VLMM.alphabet and VLMM.outputs have different numbers of features")

    @classmethod
    def first_order(cls, model: HMM) -> "VLMM":
        """An HMM, a batch of one, as the VLMM whose contexts are single symbols."""
        alphabet = select(model.outputs, 0)
        tree: dict[Context, Array] = {(symbol,): row for symbol, row in enumerate(model.matrix[0])}
        return cls(alphabet, Automaton.of({(): model.start[0], **tree}), alphabet, model.start)

    @property
    def transitions(self) -> Sparse:
        return self.automaton.transitions

    def evidence(self, values: Array) -> Evidence:
        return output_evidence(self.outputs, values)

    def with_uniform_start(self) -> "VLMM":
        return replace(self, start=normalised(np.ones_like(self.start)))

    def sample(self, belief: Array, steps: int, paths: int, rng: np.random.Generator) -> Array:
        """(paths, steps, D) outputs that might follow the (M,) `belief` (figure 5)."""
        states = np.empty((paths, steps), int)
        state = rng.choice(len(belief), paths, p=belief)
        for step in range(steps):
            symbol = draw(self.automaton.probabilities[state], rng)
            states[:, step] = state = self.automaton.successors[state, symbol]
        return select(self.outputs, states).sample(rng)


def train_alphabet(sequences: Sequence[Array], symbols: int, rng: np.random.Generator, restarts: int = 1) -> HMM:
    """The first-order HMM of (frames, D) sequences, whose Gaussians serve as the symbols."""
    parts = pieces(sequences)
    batch, prior = Sequences.shared(parts), Prior.pooled(parts)
    return em.train(random_start(batch, symbols, restarts, prior, rng), batch, prior).best().model


def train_vlmm(sequences: Sequence[Array], first_order: HMM, growth: Growth, shrinkage: float = 1.0) -> VLMM:
    """Grow a tree over the Gaussians of `first_order`, a batch of one, and give each state a Gaussian of its own.

    Those and the start come from one forward-backward pass (equations 8 to 12). Most states hold too few frames for
    a covariance, so unlike the paper we add `shrinkage` frames' worth of their terminal symbol.
    """
    alphabet = select(first_order.outputs, 0)
    parts = pieces(sequences)
    automaton = Automaton.of(grow([soft_symbols(alphabet, part) for part in parts], growth))
    tied = select(alphabet, automaton.terminals)
    model = VLMM(alphabet, automaton, tied, normalised(np.ones((1, len(automaton)))))

    sums = shrinkage * moments.pack(tied.means - tied.centre, tied.covariances)
    starts = np.zeros_like(model.start)
    opens = np.array([first == 0 for _, first in _cuts(sequences)])
    for indices, batch in model.in_parts(parts):
        relative, log_best = output_evidence(first_order.outputs, batch.values)
        evidence = Evidence(relative[..., automaton.terminals], log_best)
        posteriors = inference.forward_backward(model.start, model.transitions, evidence, batch.lengths).posteriors[0]
        sums += tied.statistics(batch.points[0], posteriors.reshape(-1, len(automaton)))
        starts += opens[indices] @ posteriors[0]
    means, covariances = moments.unpack(sums)
    start = (1 - UNIFORM_START) * normalised(starts) + UNIFORM_START * model.start
    return VLMM(alphabet, automaton, Gaussians(means + tied.centre, covariances), start)


def soft_symbols(alphabet: Gaussians, sequence: Array) -> Array:
    """Equation 2: the (frames, N) probability of each symbol, or zeros where the frame is missing."""
    return softmax(alphabet.log_density(sequence)) * np.isfinite(sequence).all(1, keepdims=True)


def pieces(sequences: Sequence[Array]) -> list[Array]:
    """What training reads of `sequences`. Sequences of the same lengths are cut alike."""
    return [sequences[index][first : first + PIECE] for index, first in _cuts(sequences)]


def _cuts(sequences: Sequence[Array]) -> list[tuple[int, int]]:
    """The sequence and the first frame of each piece."""
    cuts = [(index, first) for index, sequence in enumerate(sequences) for first in range(0, len(sequence), PIECE)]
    share = MAX_FRAMES / max(sum(map(len, sequences)), MAX_FRAMES)
    return [cuts[int(each)] for each in np.arange(0, len(cuts), 1 / share)]
