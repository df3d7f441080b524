"""What all the models can do, once they have said what their start, transitions and evidence are."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.markov import inference
from vlmm_ros.markov.batch import Sequences, similar_lengths
from vlmm_ros.markov.inference import Decoded, Evidence, Filtered, Smoothed
from vlmm_ros.markov.transitions import LEAK, Transitions

WORKING_SIZE = 2**21
"""Numbers in one trellis, beyond which a list of sequences is taken in parts: 16 MiB."""


class MarkovModel(ABC):
    """A batch of B models with K hidden states each."""

    start: Array  # (B, K)

    @property
    @abstractmethod
    def transitions(self) -> Transitions: ...

    @abstractmethod
    def evidence(self, values: Array) -> Evidence:
        """For (B, T, S, D) frames, or (1, T, S, D) that all members share."""

    def __len__(self) -> int:
        return len(self.start)

    def step(self, belief: Array | None, frames: Array) -> tuple[Array, Array]:
        """Filter one (S, D) frame of each of S live streams, whose (B, S, K) `belief` is None at first.

        Returns the new belief, and the (B, S) log likelihoods of the frames.
        """
        predicted = self.start[:, None] + LEAK if belief is None else self.transitions.advance(belief)
        relative, log_best = self.evidence(frames[None, None])
        scale = inference.condition(relative[:, 0], predicted)
        return relative[:, 0], np.log(scale[..., 0]) + log_best[:, 0]

    def filter(self, sequences: Sequences) -> Filtered:
        return inference.forward(self.start, self.transitions, self.evidence(sequences.values))

    def smooth(self, sequences: Sequences) -> Smoothed:
        evidence = self.evidence(sequences.values)
        return inference.forward_backward(self.start, self.transitions, evidence, sequences.lengths)

    def decode(self, sequences: Sequences) -> Decoded:
        return inference.viterbi(self.start, self.transitions, self.evidence(sequences.values), sequences.lengths)

    def score(self, sequences: Sequence[Array]) -> Array:
        """(B, S) log likelihoods of any number of (frames, D) sequences."""
        scores = np.zeros((len(self), len(sequences)))
        for indices, part in self.in_parts(sequences):
            scores[:, indices] = self.filter(part).log_likelihoods.sum(1)
        return scores

    def in_parts(self, sequences: Sequence[Array]) -> Iterator[tuple[list[int], Sequences]]:
        """Batches whose trellises are of a bounded size, each with the indices of its sequences."""
        for indices in similar_lengths(sequences, WORKING_SIZE // self.start.size):
            if len(sequences[indices[0]]):
                yield indices, Sequences.shared([sequences[index] for index in indices])
