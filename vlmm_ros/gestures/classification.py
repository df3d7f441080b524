"""Names the gesture in sequences that are already cut."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.spotting import SpottingParameters
from vlmm_ros.tracking.types import Trajectory


class Classification(NamedTuple):
    label: str  # `best`, or empty for "none of these"
    best: str  # the likeliest taught gesture; empty only if no hand was seen
    confidence: float  # the probability that `best` was performed


def classify(
    model: Model, trajectories: Sequence[Trajectory], min_confidence: float = SpottingParameters.min_confidence
) -> list[Classification]:
    """One answer for each trajectory, from its two liveliest hands."""
    if (vocabulary := model.gestures) is None:
        raise InputError("the model knows no gestures; train it on examples with a `label` column")
    space = vocabulary.space
    paths = {index: path for index, path in enumerate(map(space.path, trajectories)) if np.isfinite(path).any()}
    answers = [Classification("", "", 0.0)] * len(trajectories)
    if paths:
        space.require_depth(list(paths.values()))
        for index, (best, confidence) in zip(paths, vocabulary.name(list(paths.values())), strict=True):
            answers[index] = Classification(best if confidence >= min_confidence else "", best, confidence)
    return answers
