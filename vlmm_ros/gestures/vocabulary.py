"""All that has been taught, and the verdict on a movement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import features
from vlmm_ros.gestures.cues import Cues
from vlmm_ros.gestures.repertoire import Repertoire
from vlmm_ros.gestures.space import Space
from vlmm_ros.gestures.templates import moving_hand
from vlmm_ros.markov.probability import softmax

ONE_HAND_SHORT = 1.0
"""Fit that a two-handed gesture loses in a sequence that shows only one hand."""


class Verdict(NamedTuple):
    label: str  # the likeliest
    confidence: float  # the probability that it was performed


@dataclass(frozen=True)
class Vocabulary:
    """The gestures of a model."""

    space: Space
    repertoires: tuple[Repertoire, ...]  # of one hand, of two, or one of each
    cues: Cues
    sharpness: float  # log odds for each unit of fit

    def __post_init__(self) -> None:
        axes = {each.background.dimensions / features.PARTS for each in self.repertoires} | {self.cues.axes}
        templates = {template for each in self.repertoires for template in each.templates}
        if not (
            [each.hands for each in self.repertoires] in ([1], [2], [1, 2])
            and templates == set(self.cues.templates)
            and axes | {len(template.journey) / template.hands for template in templates} == {self.space.axes}
            and 0 < self.sharpness < 1e3
        ):
            raise InputError("Vocabulary has parts that do not belong together")

    def describe(self) -> list[str]:
        """A line for all gestures, and one for each."""
        kind = "2-D" if self.space.dimensions == 2 else "3-D" if self.space.deep else "3-D without depth"
        lines = [line for each in self.repertoires for line in each.describe()]
        return [f"Gestures: {len(lines)}, taught in {kind}", *(f"  {line}" for line in sorted(lines))]

    def name(self, paths: Sequence[Array]) -> list[Verdict]:
        """For (T, 2, D) paths that each hold one gesture."""
        fits = whole_fits(self.repertoires, paths, self.space.mirror)
        return self._verdicts(whole_labels(self.repertoires), fits, whole_thresholds(self.repertoires))

    def judge(self, movement: Array, hands: Sequence[int], whole: bool) -> Verdict:
        """What the `hands` of a (T, 2, D) movement did: a `whole` gesture, or else perhaps a few swings of one."""
        repertoire = next(each for each in self.repertoires if each.hands == len(hands))
        if whole:
            repertoire = repertoire.without_swings
        if len(hands) == 2:
            fits = repertoire.fits([movement])
        else:
            fits = repertoire.fits_of_hand([movement[:, hands]], hands, self.space.mirror)
        best = {repertoire.templates[index].label: index for index in fits[0].argsort().tolist()}
        chosen = list(best.values())
        return self._verdicts(list(best), fits[:, chosen], repertoire.thresholds[chosen])[0]

    def _verdicts(self, labels: Sequence[str], fits: Array, thresholds: Array) -> list[Verdict]:
        confidences = probabilities(fits, thresholds, self.sharpness).max(1).tolist()
        return [Verdict(labels[best], sure) for best, sure in zip(fits.argmax(1).tolist(), confidences, strict=True)]


def probabilities(fits: Array, thresholds: Array, sharpness: float) -> Array:
    """(S, labels), from such fits. The rest is "none of these", which scores the best label's threshold."""
    return softmax(sharpness * np.column_stack([fits, thresholds[fits.argmax(1)]]))[:, :-1]


def whole_labels(repertoires: Sequence[Repertoire]) -> list[str]:
    return [template.label for each in repertoires for template in each.templates if template.whole]


def whole_thresholds(repertoires: Sequence[Repertoire]) -> Array:
    return np.concatenate([each.thresholds[each.whole] for each in repertoires])


def whole_fits(repertoires: Sequence[Repertoire], paths: Sequence[Array], mirror: Array) -> Array:
    """(S, `whole_labels`) fits of (T, 2, D) paths that each hold one gesture.

    Beside two-handed gestures, a one-handed fit counts only for its hand's share of the movement.
    """
    columns = []
    for repertoire in (each.without_swings for each in repertoires):
        if repertoire.hands == 2:
            fits = repertoire.fits([path[features.active(path)] for path in paths])
            fits[[np.isnan(path).all((0, 2)).any() for path in paths]] -= ONE_HAND_SHORT
        else:
            sides = [moving_hand(path) for path in paths]
            own = [path[:, [side]] for path, side in zip(paths, sides, strict=True)]
            fits = repertoire.fits_of_hand([path[features.active(path)] for path in own], sides, mirror)
            if len(repertoires) == 2:
                sizes = np.array([features.extents(path) for path in paths]) + 1e-9
                fits -= np.abs(fits) * (sizes.min(1) / sizes.sum(1))[:, None]
        columns.append(fits)
    return np.hstack(columns)
