"""Sorts the examples of each gesture into what is to be learned from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import features
from vlmm_ros.gestures.cycles import swings

LEEWAY = 1.0  # squared sizes of a gesture by which it may end off its mark, beyond what its examples do
HALF_ASTRAY = 3.0  # and beyond that, at which it is half astray

LONGEST = 30.0
"""Seconds that an example may last."""


@dataclass(frozen=True)
class Template:
    """One thing that is looked for: a whole gesture, or a few swings of one that goes to and fro."""

    label: str
    hands: int
    whole: bool
    steps: float  # its typical duration
    journey: tuple[float, ...]  # its typical `features.journey`
    leeway: float  # the squared distance from that within which a performance may end
    side: int = 1  # the hand that taught a one-handed gesture
    mirrored: bool = False  # whether the other hand may also make its mirror image

    def __post_init__(self) -> None:
        if not (
            self.label
            and self.hands in (1, 2)
            and self.side in (0, 1)
            and 1 <= self.steps <= 2 * LONGEST * features.RATE
        ):
            raise InputError(f"{self} makes no sense")

    def astray(self, journeys: Array) -> Array:
        """How far (..., H * D) journeys end from where they should, from 0 to 1. Half a gesture is far astray."""
        excess = np.maximum(((journeys - self.journey) ** 2).sum(-1) - self.leeway, 0.0)
        return excess / (excess + HALF_ASTRAY)

    @property
    def longest(self) -> float:
        """Steps that a performance may last. A pose may be held for long, but swings keep their rhythm."""
        return self.steps * (4.0 if self.whole else 1.8)


class Clip(NamedTuple):
    """The steps `span` of a (T, H, D) path. What went before them is context."""

    path: Array
    span: slice

    @property
    def movement(self) -> Array:
        return self.path[self.span]


class Lesson(NamedTuple):
    """A template and its examples."""

    template: Template
    clips: list[Clip]


def lessons(label: str, paths: Sequence[Array], hands: int, mirror: Array) -> list[Lesson]:
    """The whole gesture, from all its (T, 2, D) examples in order, and then its swings if it has any."""
    side = 1
    if hands == 1:
        side, paths = _one_hand(paths, mirror)
    clips = [Clip(path, features.active(path)) for path in paths]
    groups = [clips]
    for excerpts in swings([clip.movement for clip in clips]):
        groups.append([_within(clips[index], span) for index, span in excerpts])
    found = []
    for group in groups:
        steps = float(np.median([len(clip.movement) for clip in group]))
        journeys = np.array([features.journey(clip.movement) for clip in group])
        typical = np.median(journeys, axis=0)
        leeway = LEEWAY + float(((journeys - typical) ** 2).sum(1).mean())
        template = Template(label, hands, group is clips, steps, tuple(typical.tolist()), leeway, side, hands == 1)
        found.append(Lesson(template, group))
    return found


def moving_hand(path: Array) -> int:
    """Which hand of a (T, 2, D) path is seen and moves more."""
    return int((features.extents(path) - np.isnan(path).all((0, 2))).argmax())


def _one_hand(paths: Sequence[Array], mirror: Array) -> tuple[int, list[Array]]:
    """The hand that made most examples, and the (T, 1, D) examples as it would have made them."""
    sides = [moving_hand(path) for path in paths]
    side = int(np.mean(sides) >= 0.5)
    own = [path[:, [hand]] for path, hand in zip(paths, sides, strict=True)]

    def outline(path: Array) -> Array:
        return np.nan_to_num(features.shape(path[features.active(path)]))

    usual = np.mean([outline(path) for path, hand in zip(own, sides, strict=True) if hand == side], axis=0)
    return side, [
        path if hand == side else max(path, path * mirror, key=lambda image: (outline(image) * usual).sum())
        for path, hand in zip(own, sides, strict=True)
    ]


def _within(clip: Clip, span: slice) -> Clip:
    return Clip(clip.path, slice(clip.span.start + span.start, clip.span.start + span.stop))
