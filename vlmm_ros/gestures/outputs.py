"""Gaussians from five examples: each borrows its spread from the rest of its gesture, and from all gestures."""

from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.features import PARTS
from vlmm_ros.markov import moments
from vlmm_ros.markov.gaussians import Gaussians

BORROWED = 6.0
OWN = 0.3
FLOOR = 0.01
SIZE = 0.03
TURN = 0.0
ISO = 0.0


def spread(shapes: Array) -> Array:
    """(F,) mean square of each feature of (..., F) shapes, alike for all axes so that a constant one has some."""
    squares = np.nanmean(shapes.reshape(-1, PARTS, shapes.shape[-1] // PARTS) ** 2, axis=0) + 1e-6
    return ((1 - ISO) * squares + max(ISO, 0.01) * squares.mean(1, keepdims=True)).ravel()


def statistics(shapes: Array, weights: Sequence[Array]) -> list[Array]:
    """For each hand, (N, K, moments) sums of (N, FRAMES, H, F) shapes under its (N, FRAMES, K) `weights`."""
    return [(moments.expand(shapes[:, :, hand]) @ weight).swapaxes(1, 2) for hand, weight in enumerate(weights)]


def fit_outputs(sums: Sequence[Sequence[Array]], variances: Array) -> list[list[Gaussians]]:
    """The Gaussians of each gesture and hand, from their (K, moments) `sums` and the (F,) `spread` of all shapes."""
    blank = 1e-6 * moments.pack(np.zeros_like(variances), np.diag(variances))
    states = [[(chain[:, :1, None] + 1e-6, *moments.unpack(chain + blank)) for chain in gesture] for gesture in sums]
    within = [[(n * scatter).sum(0) / n.sum() for n, _, scatter in gesture] for gesture in states]
    shared = np.mean(within, axis=0) * np.eye(len(variances))
    fitted = []
    for gesture, own in zip(states, within, strict=True):
        chains = []
        for (n, means, scatter), prior in zip(gesture, OWN * np.array(own) + (1 - OWN) * shared, strict=True):
            covariances = (n * scatter + BORROWED * prior) / (n + BORROWED) + FLOOR * np.diag(variances)
            chains.append(Gaussians(means, covariances + SIZE * means[:, :, None] * means[:, None, :]))
        fitted.append(chains)
    return fitted
