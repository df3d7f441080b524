"""Sets a run of the tracker beside the truth, frame by frame."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.identity import Identity, Matcher
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.truth import Truth

HAND_METRES = 0.1
"""How far a track may be from a true hand and still be on it: half a hand's length."""


@dataclass(frozen=True)
class Comparison:
    """A row for each true position on each frame of `log`, in order of frame."""

    truth: Truth
    log: TrackLog
    frames: Array  # (R,)
    true_rows: Array  # (R,) into `truth`
    log_rows: Array  # (R,) into `log`: the track that is on this hand, or -1
    in_sight: Array  # (R,) bool: there is such a track, and it is not merely predicted
    identity: Identity

    def sightings(self) -> list[tuple[Array, Array]]:
        """For each true hand, the rising times at which it was in sight, and the track that was on it then."""
        rows = np.flatnonzero(self.in_sight)
        times, hands = self.log.times[self.frames[rows]], self.truth.hands[self.true_rows[rows]]
        order = np.lexsort((times, hands))
        times, tracks = times[order], self.log.tracks[self.log_rows[rows]][order]
        bounds = np.searchsorted(hands[order], np.arange(self.truth.hands[-1] + 2))
        return [(times[first:stop], tracks[first:stop]) for first, stop in pairwise(bounds)]


def compares_pixels(truth: Truth, log: TrackLog) -> bool:
    """Positions are compared where both sides really have them."""
    return truth.pixels is not None and (truth.positions is None or log.range_is_assumed)


def paired_points(truth: Truth, log: TrackLog) -> tuple[Array, Array]:
    """The truth's points and the log's, along the axes that both have."""
    if truth.pixels is not None and compares_pixels(truth, log):
        if np.isfinite(log.pixels).any() or not len(log.pixels):
            return truth.pixels, log.pixels
        if log.positions.shape[1] == 2:  # a trajectory file in pixels
            return truth.pixels, log.positions
        raise InputError("the truth is in pixels (u,v), but this input has only 3-D positions; give x,y,z")
    assert truth.positions is not None
    axes = min(truth.positions.shape[1], log.positions.shape[1])
    return truth.positions[:, :axes], log.positions[:, :axes]


def compare(truth: Truth, log: TrackLog, tolerance: float = HAND_METRES) -> Comparison:
    """Only frames that have truth are scored. On those, each hand whose place is unknown excuses one spare track."""
    true_points, points = paired_points(truth, log)
    frames, true_rows, alive = _align(truth, log.times)
    known = ~np.isnan(true_points[true_rows, 0])
    scored, frames, true_rows = np.unique(frames), frames[known], true_rows[known]

    matcher = Matcher(tolerance)
    log_rows, in_sight = np.full(len(frames), -1), np.zeros(len(frames), bool)
    true_bounds, log_bounds = (np.searchsorted(each, [scored, scored + 1]).T for each in (frames, log.frames))
    for frame, (first, stop), log_bound in zip(scored, true_bounds, log_bounds, strict=True):
        hands, rows = true_rows[first:stop], np.arange(*log_bound)
        distances = cdist(true_points[hands], points[rows])
        if unknown := alive[frame] - len(hands):
            spare = np.flatnonzero(~(distances <= tolerance).any(axis=0))[:unknown]
            rows, distances = np.delete(rows, spare), np.delete(distances, spare, axis=1)
        for row, column in enumerate(matcher.match(truth.hands[hands].tolist(), log.tracks[rows].tolist(), distances)):
            if column >= 0:
                log_rows[first + row], in_sight[first + row] = rows[column], not log.predicted[rows[column]]
    return Comparison(truth, log, frames, true_rows, log_rows, in_sight, matcher.identity())


def _align(truth: Truth, times: Array) -> tuple[Array, Array, Array]:
    """Each frame with each hand's nearest row, if within half a frame; and how many hands exist on each frame."""
    order = np.argsort(times, kind="stable")  # stamps repeat where a bag loops
    rising = times[order]
    steps = np.diff(np.unique(rising))
    reach = np.median(steps) / 2 if len(steps) else 1e-3
    frames, true_rows, alive = [], [], np.zeros(len(times), int)
    for rows in truth.rows_by_hand():
        stamps = truth.times[rows]
        life = slice(*np.searchsorted(rising, (stamps[0] - reach, stamps[-1] + reach)))
        nearest = np.searchsorted((stamps[1:] + stamps[:-1]) / 2, rising[life])
        close = np.abs(stamps[nearest] - rising[life]) <= reach
        alive[order[life]] += 1
        frames.append(order[life][close])
        true_rows.append(rows[nearest[close]])
    if not any(map(len, frames)):
        raise stamps_apart(truth.times, times)
    by_frame = np.argsort(np.concatenate(frames), kind="stable")
    return np.concatenate(frames)[by_frame], np.concatenate(true_rows)[by_frame], alive


def stamps_apart(true_times: Array, times: Array) -> InputError:
    true_span, span = (f"{np.min(each):.2f} to {np.max(each):.2f} s" for each in (true_times, times))
    return InputError(f"the truth runs from {true_span} and the frames from {span}; give it in header stamps")
