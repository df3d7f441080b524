"""Checks labelled recordings against the limits, and sorts them by gesture."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import features
from vlmm_ros.gestures.space import Space
from vlmm_ros.gestures.templates import LONGEST
from vlmm_ros.tracking.types import Trajectory

MAX_GESTURES = 200
MAX_EXAMPLES = 5000
"""Of all gestures together."""

IDLE = 0.2
"""A hand whose movement is smaller than this share of the other's takes no part in a gesture."""

_STILL = 1e-6


class Examples(NamedTuple):
    """Those of one gesture."""

    label: str
    hands: int
    sequences: list[str]
    paths: list[Array]  # (T, 2, D)


def sort_examples(labelled: Sequence[Trajectory], hands: Mapping[str, int]) -> tuple[Space, list[Examples], list[str]]:
    """The space of the examples, the examples of each gesture with the one-handed first, and any warnings."""
    _check_limits(labelled)
    usable = list(filter(_shows_hand, labelled))
    warnings = [
        f"{each.sequence} of {each.label} shows no hand, and is left out" for each in labelled if not _shows_hand(each)
    ]
    if unseen := {each.label for each in labelled} - {each.label for each in usable}:
        raise InputError(f"no example of {min(unseen)} shows a hand")
    space = Space.of(usable)

    gestures = []
    for label in sorted({each.label for each in usable}):
        own = [each for each in usable if each.label == label]
        paths = [space.path(each) for each in own]
        count = hands.get(label) or _hands_used(paths)
        enough = [np.isfinite(path).any((0, 2)).sum() >= count for path in paths]
        if not any(enough):
            raise InputError(f"no example of {label} shows {'two hands' if count == 2 else 'a hand'}")
        warnings += [
            f"{each.sequence} of {label} lacks a hand, and is left out"
            for each, ok in zip(own, enough, strict=True)
            if not ok
        ]
        kept = np.flatnonzero(enough)
        gestures.append(
            Examples(label, count, [own[index].sequence for index in kept], [paths[index] for index in kept])
        )
        if len(kept) < 3:
            warnings.append(f"{label} has {('one example', 'two examples')[len(kept) - 1]}; five are advised")
        if max(features.extents(path).max() for path in paths) < _STILL:
            warnings.append(f"no hand moves in {label}, so it will not be spotted in a stream")
    return space, sorted(gestures, key=lambda each: each.hands), warnings


def _shows_hand(trajectory: Trajectory) -> bool:
    return bool(np.isfinite(trajectory.positions).all(-1).any())


def _check_limits(labelled: Sequence[Trajectory]) -> None:
    if (count := len({each.label for each in labelled})) > MAX_GESTURES:
        raise InputError(f"there are {count} gestures, and the limit is {MAX_GESTURES}")
    if len(labelled) > MAX_EXAMPLES:
        raise InputError(f"there are {len(labelled)} examples, and the limit is {MAX_EXAMPLES}")
    for each in labelled:
        if len(each.times) and (seconds := each.times[-1] - each.times[0]) > LONGEST:
            raise InputError(
                f"example {each.sequence} of {each.label} lasts {seconds:.0f} s, and the limit is {LONGEST:.0f} s; "
                "give each repetition its own `sequence`, or leave out the label to teach only motion"
            )


def _hands_used(paths: Sequence[Array]) -> int:
    """How many hands move in most of these examples."""
    sizes = np.array([features.extents(path) for path in paths])
    return 2 if np.mean(sizes.min(1) > IDLE * sizes.max(1) + _STILL) >= 0.5 else 1
