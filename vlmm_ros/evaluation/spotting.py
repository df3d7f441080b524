"""Scores the gestures that were announced against those that were performed."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.identity import heaviest_pairs
from vlmm_ros.simulation.performance import TrueGesture
from vlmm_ros.tracking.types import Gesture

LATEST = 1.5
"""Seconds after a gesture's end in which announcing it still counts."""

NOTHING = ""


@dataclass(frozen=True)
class SpottingScore:
    """Pairs of what was performed and what was announced for it. Either may be `NOTHING`."""

    performed: tuple[str, ...]
    announced: tuple[str, ...]
    untaught: tuple[str, ...]  # performed labels that the model lacks, and so should be silent about
    delays: Array  # s from the end of each rightly named gesture to its announcement
    seconds: float


def score_spotting(
    performed: Sequence[TrueGesture], announced: Sequence[Gesture], taught: Collection[str], seconds: float
) -> SpottingScore:
    """Pair the two one to one: right labels before wrong ones, and then by how well their times overlap."""
    announced = sorted(announced)
    times = [each.t for each in announced]
    weights = {}
    for row, true in enumerate(performed):
        for column in range(bisect_left(times, true.start), bisect_right(times, true.end + LATEST)):
            said = announced[column]
            shared = max(0.0, min(true.end, said.end) - max(true.start, said.start))
            overlap = shared and shared / (max(true.end, said.end) - min(true.start, said.start))
            if said.label == true.label or overlap:
                weights[row, column] = 1000.0 * (said.label == true.label) + overlap

    said_for = dict(heaviest_pairs(weights))
    pairs = [
        (true.label, announced[said_for[row]].label if row in said_for else NOTHING)
        for row, true in enumerate(performed)
    ]
    pairs += [(NOTHING, announced[column].label) for column in sorted(set(range(len(times))) - set(said_for.values()))]
    delays = [times[column] - performed[row].end for row, column in said_for.items() if pairs[row][0] == pairs[row][1]]
    untaught = tuple(sorted({each.label for each in performed} - set(taught)))
    return SpottingScore(tuple(a for a, _ in pairs), tuple(b for _, b in pairs), untaught, np.array(delays), seconds)
