"""Sets "none of these" and the scale of confidence, from held-out examples and from movements that are no gesture."""

from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures import features
from vlmm_ros.gestures.repertoire import Repertoire
from vlmm_ros.gestures.vocabulary import probabilities

DECOYS = 80  # movements of each kind that are tried against a repertoire
REJECTED = 0.8  # share of the decoys that must fall below the threshold
MARGIN = 0.35  # the threshold lies at least this share of the way from the background to a poor example
ALIKE = 0.5  # a fit above which a movement is plainly that gesture
SHARPNESS = 8.0  # before any example has been held out


def threshold(repertoire: Repertoire, movements: Sequence[Array], held_out: Array, rng: np.random.Generator) -> float:
    """The fit that a movement must reach, given (T, H, D) examples and the (N,) fits that some had when held out.

    It needs no second gesture to compare with. It never lies so high that a typical example would fail.
    """
    whole = [template.whole for template in repertoire.templates]
    chosen = [movements[index] for index in rng.integers(len(movements), size=DECOYS)]
    decoys = repertoire.fits([_decoy(movement, rng) for movement in chosen])[:, whole].max(1)
    poor, typical = np.quantile(held_out, [0.1, 0.5]) if len(held_out) else (1.0, 1.0)
    return float(min(max(np.quantile(decoys, REJECTED), MARGIN * poor), max(typical / 2, 0.0)))


def sharpness(fits: Array, truth: Array) -> float:
    """The likeliest scale of the (N, labels) held-out `fits` of examples whose labels have the indices `truth`.

    Examples are too few to settle it, and more alike than strangers' performances, so it stays near `SHARPNESS`.
    """
    if not len(truth):
        return SHARPNESS
    logs = np.linspace(-1.0, 0.5, 16)
    chances = [probabilities(fits, SHARPNESS * np.exp(log))[np.arange(len(truth)), truth] for log in logs]
    posterior = np.log(np.array(chances) + 0.01).sum(1) - 0.5 * (logs / 0.25) ** 2
    return float(SHARPNESS * np.exp(logs[posterior.argmax()]))


def _decoy(movement: Array, rng: np.random.Generator) -> Array:
    """A near miss: half of a gesture, and then a wander of the same size."""
    path = features.bridged(movement)
    wander = features.smoothed(rng.standard_normal(path.shape), max(len(path) // 12, 1))
    wander *= features.extents(path)[:, None] / (features.extents(wander)[:, None] + 1e-9)
    middle = len(path) // 2
    real = (np.arange(len(path)) < middle) == rng.integers(2)
    return np.where(real[:, None, None], path, wander - wander[middle] + path[middle])
