"""Forward, forward-backward and Viterbi: the one inference core under every model.

Axes are B members of a batch, T frames, S sequences and K states. Probabilities are scaled at each frame (Rabiner
1989), so the recursions are matrix products and take no logarithms.
"""

from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.markov.probability import totals
from vlmm_ros.markov.transitions import LEAK, Transitions

LOG_FLOOR = -230.0
"""Lowest log likelihood of a state relative to the frame's best. Beside `LEAK` it changes no result, and it keeps
subnormal numbers, which are a hundred times slower, out of the products."""


class Evidence(NamedTuple):
    """The likelihood of each frame in each state. A missing or padded frame has likelihood 1 in all."""

    relative: Array  # (B, T, S, K), 1 in the frame's best state
    log_best: Array  # (B, T, S)

    @classmethod
    def from_logs(cls, logs: Array) -> "Evidence":
        best = logs.max(-1)
        relative = logs - best[..., None]
        return cls(np.exp(np.maximum(relative, LOG_FLOOR, out=relative), out=relative), best)

    def joint(self, other: "Evidence") -> "Evidence":
        """For the pairs of states of two chains with separate outputs. The other's state varies fastest."""
        pairs = self.relative[..., :, None] * other.relative[..., None, :]
        return Evidence(pairs.reshape(*pairs.shape[:-2], -1), self.log_best + other.log_best)


class Filtered(NamedTuple):
    predicted: Array  # (B, T, S, K) given the frames before
    beliefs: Array  # (B, T, S, K) given those and this one
    log_likelihoods: Array  # (B, T, S) of each frame given those before; 0 for padding


class Smoothed(NamedTuple):
    log_likelihoods: Array  # (B, S) of each sequence
    beliefs: Array  # (B, T, S, K) given the frames so far
    posteriors: Array  # (B, T, S, K) given the whole sequence; 0 for padding
    gains: Array  # (B, T, S, K) posteriors over predicted

    def transition_counts(self, matrix: Array) -> Array:
        """(B, K, K) expected uses of each of the dense transitions that were inferred with."""
        members, _, _, states = self.gains.shape
        before = self.beliefs[:, :-1].reshape(members, -1, states)
        return matrix * (before.swapaxes(1, 2) @ self.gains[:, 1:].reshape(members, -1, states))


class Decoded(NamedTuple):
    paths: Array  # (B, T, S) states; -1 for padding
    log_likelihoods: Array  # (B, S) of each sequence together with its path


def condition(likelihoods: Array, predicted: Array) -> Array:
    """Bayes' rule in place: turn a frame's (..., K) `likelihoods` into the belief, and return their (..., 1) mean."""
    likelihoods *= predicted
    total = totals(likelihoods)
    likelihoods /= total
    return total


def forward(start: Array, transitions: Transitions, evidence: Evidence) -> Filtered:
    """Filter from the (B, K) distribution `start`."""
    predicted, beliefs = _trellises(2, evidence)
    return Filtered(predicted, beliefs, _filter(start, transitions, evidence, predicted, beliefs))


def forward_backward(start: Array, transitions: Transitions, evidence: Evidence, lengths: Array) -> Smoothed:
    """Smooth sequences of (B, S) `lengths`.

    The backward pass carries posteriors over predictions, not Rabiner's betas, which overflow in unlikely states.
    """
    gains, beliefs, posteriors = _trellises(3, evidence)
    log_likelihoods = _filter(start, transitions, evidence, gains, beliefs)  # `gains` begin as the predictions
    ends = set(lengths.ravel().tolist())
    for t in reversed(range(frames := gains.shape[1])):
        posterior, gain = posteriors[:, t], gains[:, t]
        posterior[:] = transitions.expect(gains[:, t + 1]) if t + 1 < frames else 0.0
        if t + 1 in ends:
            posterior += (lengths == t + 1)[..., None]
        posterior *= beliefs[:, t]
        np.divide(posterior, gain, out=gain)
    return Smoothed(log_likelihoods.sum(1), beliefs, posteriors, gains)


def viterbi(start: Array, transitions: Transitions, evidence: Evidence, lengths: Array) -> Decoded:
    """The likeliest path through each of the sequences of (B, S) `lengths`."""
    scores = np.log(evidence.relative)
    scores[:, 0] += np.log(start + LEAK)[:, None]
    for t in range(1, scores.shape[1]):
        scores[:, t] += transitions.best_step(scores[:, t - 1])

    paths = np.full(scores.shape[:-1], -1)
    best = evidence.log_best.sum(1)
    states = np.zeros(best.shape, int)
    for t in reversed(range(scores.shape[1])):
        onward = np.where((t + 1 < lengths)[..., None], np.log(transitions.into(states)), 0.0)
        states = (scores[:, t] + onward).argmax(-1)
        paths[:, t] = np.where(t < lengths, states, -1)
        best += np.where(t + 1 == lengths, scores[:, t].max(-1), 0.0)
    return Decoded(paths, best)


def _trellises(count: int, evidence: Evidence) -> Array:
    """Empty (count, B, T, S, K) arrays.

    In memory the axes run T, S, B, K: each frame lies together for the recursions, and a member's frames are still
    one matrix for the statistics. They are one block, which the allocator reuses from one EM step to the next.
    """
    members, frames, sequences, states = evidence.relative.shape
    return np.empty((count, frames, sequences, members, states)).transpose(0, 3, 1, 2, 4)


def _filter(start: Array, transitions: Transitions, evidence: Evidence, predicted: Array, beliefs: Array) -> Array:
    """Fill the two trellises, and return the (B, T, S) log likelihoods."""
    beliefs[:] = evidence.relative
    scales = np.empty((*beliefs.shape[:-1], 1))
    for t in range(beliefs.shape[1]):
        predicted[:, t] = transitions.advance(beliefs[:, t - 1]) if t else start[:, None] + LEAK
        scales[:, t] = condition(beliefs[:, t], predicted[:, t])
    return np.log(scales[..., 0]) + evidence.log_best
