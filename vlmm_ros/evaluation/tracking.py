"""Scores of tracking: identity, position error, and labels kept through occlusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.comparison import Comparison, paired_points
from vlmm_ros.evaluation.identity import Identity

OCCLUSION_SECONDS = (0.25, 5.0)
"""A hand that is gone for less has flickered, and one that is gone for more has left."""

LABEL_WINDOW = 0.5
"""Seconds before and after an occlusion in which a hand's label is read."""


class Occlusion(NamedTuple):
    """One true hand is out of sight between the frames stamped `start` and `end`."""

    hand: int
    start: float
    end: float


@dataclass(frozen=True)
class TrackingScore:
    """One run against the truth."""

    identity: Identity
    seen_errors: Array  # distances of the matched tracks that were seen or merged
    predicted_errors: Array  # distances from a hand that was not in sight to the track that was last on it


def score_tracking(comparison: Comparison) -> TrackingScore:
    """A forecast that strays must count however far it goes, so errors follow the track and not the matching."""
    log, hands = comparison.log, comparison.truth.hands[comparison.true_rows].tolist()
    predicted = {(int(log.frames[row]), int(log.tracks[row])): row for row in np.flatnonzero(log.predicted)}
    last_track: dict[int, int] = {}
    log_rows = np.where(comparison.in_sight, comparison.log_rows, -1)
    for row, (frame, hand) in enumerate(zip(comparison.frames.tolist(), hands, strict=True)):
        if log_rows[row] >= 0:
            last_track[hand] = int(log.tracks[log_rows[row]])
        elif hand in last_track:
            log_rows[row] = predicted.get((frame, last_track[hand]), -1)

    true_points, points = paired_points(comparison.truth, log)
    followed = log_rows >= 0
    errors = np.linalg.norm(points[log_rows[followed]] - true_points[comparison.true_rows[followed]], axis=1)
    in_sight = comparison.in_sight[followed]
    return TrackingScore(comparison.identity, errors[in_sight], errors[~in_sight & np.isfinite(errors)])


def find_occlusions(comparisons: Sequence[Comparison]) -> list[Occlusion]:
    """Those that the truth shows. If it shows none, as with motion capture, those in which no run saw the hand."""
    truth, times = comparisons[0].truth, comparisons[0].log.times
    by_hand = truth.rows_by_hand()
    steps = np.concatenate([np.diff(truth.times[rows]) for rows in by_hand])
    shortest = max(OCCLUSION_SECONDS[0], 2.5 * np.median(steps) if len(steps) else 0)  # sparse truth has gaps anyway

    def gaps(in_sight: Sequence[Array]) -> list[Occlusion]:
        return [
            Occlusion(hand, float(stamps[i]), float(stamps[i + 1]))
            for hand, stamps in enumerate(in_sight)
            for i in np.flatnonzero((shortest <= np.diff(stamps)) & (np.diff(stamps) <= OCCLUSION_SECONDS[1]))
        ]

    if shown := gaps([truth.times[rows[truth.visible[rows]]] for rows in by_hand]):
        first, last = times.min(), times.max()
        return [each for each in shown if first <= each.start and each.end <= last]
    runs = zip(*(comparison.sightings() for comparison in comparisons), strict=True)
    return gaps([np.unique(np.concatenate([stamps for stamps, _ in sightings])) for sightings in runs])


def labels_kept(comparison: Comparison, occlusions: Sequence[Occlusion]) -> list[bool]:
    """For each occlusion, whether the track that was most on the hand just after is the one that was just before."""
    sightings = comparison.sightings()

    def label(hand: int, start: float, end: float) -> int | None:
        times, tracks = sightings[hand]
        slack = 1e-3  # the truth's stamps are often rounded
        candidates, counts = np.unique(
            tracks[slice(*np.searchsorted(times, (start - slack, end + slack)))], return_counts=True
        )
        return int(candidates[counts.argmax()]) if len(counts) else None

    labels = (
        (label(hand, start - LABEL_WINDOW, start), label(hand, end, end + LABEL_WINDOW))
        for hand, start, end in occlusions
    )
    return [before is not None and before == after for before, after in labels]
