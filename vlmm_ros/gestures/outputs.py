"""Gaussians from five examples: each borrows its spread from the rest of its gesture, and from all gestures."""

from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.markov import moments
from vlmm_ros.markov.gaussians import Gaussians

BORROWED = 6.0  # frames' worth of borrowed covariance in each state, which has about eight frames of its own
OWN = 0.2  # share of it that comes from the same gesture; the rest is the diagonal of all gestures'
FLOOR = 0.01  # share of the spread of all shapes that every state gets, even if the examples were identical
SIZE = 0.03  # variance of the factor by which a larger or faster performance scales a state's mean
LEAST = 0.1  # and that states have on average at least: one teacher varies less than those who come after


def spread(features: Array, axes: int) -> Array:
    """(F,) mean square of (..., F) features. The axes of each vector share theirs, so a constant one has some."""
    squares = np.ma.masked_invalid(features.reshape(-1, features.shape[-1] // axes, axes) ** 2).mean((0, 2))
    return np.repeat(squares.filled(0.0) + 1e-6, axes)


def statistics(shapes: Array, weights: Sequence[Array]) -> list[Array]:
    """For each hand, (N, K, moments) sums of (N, FRAMES, H, F) shapes under its (N, FRAMES, K) `weights`."""
    return [(moments.expand(shapes[:, :, hand]) @ weight).swapaxes(1, 2) for hand, weight in enumerate(weights)]


def fit_outputs(sums: Sequence[Sequence[Array]], variances: Array) -> list[list[Gaussians]]:
    """The Gaussians of each gesture and hand, from their (K, moments) `sums` and the (F,) `spread` of all shapes."""
    blank = 1e-6 * moments.pack(np.zeros_like(variances), np.diag(variances))
    states = [[(chain[:, :1, None] + 1e-6, *moments.unpack(chain + blank)) for chain in gesture] for gesture in sums]
    within = np.array([[(n * scatter).sum(0) / n.sum() for n, _, scatter in gesture] for gesture in states])
    priors = OWN * within + (1 - OWN) * within.mean(0) * np.eye(len(variances))
    floor = np.diag(np.maximum(FLOOR * variances, LEAST * variances - within.mean((0, 1)).diagonal()))

    def fitted(n: Array, means: Array, scatter: Array, prior: Array) -> Gaussians:
        scaling = SIZE * means[:, :, None] * means[:, None, :]
        return Gaussians(means, (n * scatter + BORROWED * prior) / (n + BORROWED) + floor + scaling)

    return [
        [fitted(*chain, prior) for chain, prior in zip(gesture, own, strict=True)]
        for gesture, own in zip(states, priors, strict=True)
    ]
