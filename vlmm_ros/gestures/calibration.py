"""Sets "none of these" and the scale of confidence, from held-out examples and from movements that are no gesture."""

from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures import features
from vlmm_ros.gestures.repertoire import Repertoire
from vlmm_ros.gestures.vocabulary import probabilities

USUAL = 0.8  # the fit that is expected of a gesture whose only example cannot be held out
KEPT, ALLOWANCE = 0.42, 0.33  # a performance must reach this share of its gesture's usual fit, less this much
ALONE = 0.4  # and this share more if its gesture is the only one, with no rivals to explain other movements
DECOYS = 100
CLEAR = 0.45  # and it must beat nineteen decoys in twenty by this much,
FAR = 1.0  # or their fit to its own gesture by this much, so that one vague gesture does not silence the others,
ROOM = 0.1  # unless that leaves less than this below the usual fit
SHARPNESS = 10.0  # log odds for each unit of fit, before any example has been held out


def thresholds(repertoire: Repertoire, movements: Sequence[Array], usual: dict[str, float]) -> Array:
    """(templates,) fits at which each is as likely as "none of these".

    `usual` is the median fit of each gesture's held-out examples, so a gesture that was shown consistently must be
    made accurately. Decoys of the size of the (T, H, D) `movements` set a floor. Neither needs a second gesture.
    """
    rng = np.random.default_rng(0)
    decoys = [_wander(movements[index], rng) for index in rng.integers(len(movements), size=DECOYS)]
    fits = (wholes := repertoire.without_swings).fits(decoys)
    expected = np.array([usual.get(template.label, USUAL) for template in repertoire.templates])
    expected = np.where(repertoire.whole, expected, np.minimum(expected, USUAL))  # swings are cut less exactly
    own = dict(zip((each.label for each in wholes.templates), np.quantile(fits, 0.95, axis=0), strict=True))
    floor = np.minimum(np.quantile(fits.max(1), 0.95) + CLEAR, [own[each.label] + FAR for each in repertoire.templates])
    floor = np.minimum(floor, np.maximum(expected - ROOM, 0.0))
    return np.maximum((KEPT + ALONE / repertoire.whole.sum()) * expected - ALLOWANCE, floor)


def sharpness(fits: Array, limits: Array, truth: Array) -> float:
    """The likeliest scale of the (N, labels) held-out `fits` of examples whose labels have the indices `truth`.

    `limits` are the labels' thresholds. Examples are too few to settle the scale, and more alike than strangers'
    performances, so it stays near `SHARPNESS`.
    """
    logs = np.linspace(-1.0, 0.5, 16)
    chances = [probabilities(fits, limits, SHARPNESS * np.exp(log))[np.arange(len(truth)), truth] for log in logs]
    posterior = np.log(np.array(chances) + 0.01).sum(1) - 0.5 * (logs / 0.2) ** 2
    return float(SHARPNESS * np.exp(logs[posterior.argmax()]))


def _wander(movement: Array, rng: np.random.Generator) -> Array:
    """Smooth random motion with the place, size and duration of a movement."""
    wander = features.smoothed(rng.standard_normal(movement.shape), max(len(movement) // 12, 1))
    scale = features.extents(movement).max() / (features.extents(wander).max() + 1e-9)
    return features.bridged(movement).mean(0) + scale * (wander - wander.mean(0))
