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
from vlmm_ros.gestures.templates import Template, moving_hand
from vlmm_ros.markov.probability import softmax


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
        widths = {each.background.dimensions / features.PARTS for each in self.repertoires} | {self.cues.axes}
        templates = {template for each in self.repertoires for template in each.templates}
        kinds = [each.hands for each in self.repertoires]
        if widths != {self.space.axes} or templates != set(self.cues.templates) or kinds not in ([1], [2], [1, 2]):
            raise InputError("Vocabulary has parts that do not belong together")

    def describe(self) -> list[str]:
        """A line for all gestures, and one for each."""
        kind = "2-D" if self.space.dimensions == 2 else "3-D" if self.space.deep else "3-D, without depth"
        lines = [line for each in self.repertoires for line in each.describe()]
        return [f"Gestures: {len(lines)}, taught in {kind}", *(f"  {line}" for line in sorted(lines))]

    def judge(self, movement: Array, hands: Sequence[int], proposed: Template, gain: float) -> Verdict:
        """What the `hands` of a (T, 2, D) movement did: a whole gesture, or else also a few swings of one."""
        repertoire = next(each for each in self.repertoires if each.hands == len(hands))
        movements = [movement[:, hands]]
        fits = (
            repertoire.fits(movements)
            if len(hands) == 2
            else repertoire.fits_of_hand(movements, hands, self.space.mirror)
        )
        best: dict[str, float] = {}
        for template, fit in zip(repertoire.templates, fits[0].tolist(), strict=True):
            if template.whole or not proposed.whole:
                best[template.label] = max(fit, best.get(template.label, -np.inf))
        return self.verdicts(list(best), np.array([list(best.values())]))[0]

    def verdicts(self, labels: Sequence[str], fits: Array) -> list[Verdict]:
        """For (S, labels) fits."""
        confidences = probabilities(fits, self.sharpness)[:, :-1].max(1).tolist()
        return [Verdict(labels[best], sure) for best, sure in zip(fits.argmax(1), confidences, strict=True)]


def probabilities(fits: Array, sharpness: float) -> Array:
    """(S, labels + 1) for (S, labels) fits. The last is that of "none of these"."""
    return softmax(sharpness * np.pad(fits, ((0, 0), (0, 1))))


def whole_labels(repertoires: Sequence[Repertoire]) -> list[str]:
    return [template.label for each in repertoires for template in each.templates if template.whole]


def whole_fits(repertoires: Sequence[Repertoire], paths: Sequence[Array], mirror: Array) -> Array:
    """(S, `whole_labels`) fits of (T, 2, D) paths that each hold one gesture.

    A fit counts for the share of the movement that its hands made, so one- and two-handed gestures compete fairly.
    """
    columns = []
    for repertoire in repertoires:
        if repertoire.hands == 2:
            fits = repertoire.fits([path[features.active(path)] for path in paths])
            fits[[np.isnan(path).all((0, 2)).any() for path in paths]] -= _ONE_HAND_SHORT
        else:
            sides = [moving_hand(path) for path in paths]
            own = [path[:, [side]] for path, side in zip(paths, sides, strict=True)]
            fits = repertoire.fits_of_hand([path[features.active(path)] for path in own], sides, mirror)
            sizes = np.array([features.extents(path) for path in paths]) + 1e-9
            fits -= np.abs(fits) * (sizes.min(1) / sizes.sum(1))[:, None]
        columns.append(fits[:, [template.whole for template in repertoire.templates]])
    return np.hstack(columns)


_ONE_HAND_SHORT = 1.0
