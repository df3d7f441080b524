"""Names the gesture in sequences that are already cut."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import features
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.resampling import resample
from vlmm_ros.gestures.vocabulary import Vocabulary
from vlmm_ros.markov.probability import softmax
from vlmm_ros.tracking.types import Trajectory


class Classification(NamedTuple):
    label: str  # `best`, or empty for "none of these"
    best: str  # the likeliest taught gesture
    confidence: float  # the probability that `best` was performed


def classify(model: Model, trajectories: Sequence[Trajectory]) -> list[Classification]:
    """One answer for each trajectory."""
    if model.gestures is None:
        raise InputError("the model knows no gestures; train it on examples with a `label` column")
    paths = (resample(each, features.RATE)[:, np.argsort(each.names)] for each in trajectories)
    return [name(model.gestures, path) for path in paths]


def name(vocabulary: Vocabulary, path: Array) -> Classification:
    path = path[features.active(path)] / vocabulary.unit
    extents = features.extents(path)
    fits = {}
    for each in vocabulary.repertoires:
        if each.hands <= len(extents):
            hands = np.sort(np.argsort(-extents)[: each.hands])
            scores = each.fits(features.shape(path[:, hands])[None])[0] * extents[hands].sum() / (extents.sum() + 1e-9)
            fits.update(zip(each.labels, scores, strict=True))
    if not fits:
        return Classification("", "", 0.0)
    best = max(fits, key=fits.__getitem__)
    confidence = float(softmax(10 * np.array([0.35, *fits.values()]))[1:].max())
    return Classification(best if confidence >= 0.5 else "", best, confidence)
