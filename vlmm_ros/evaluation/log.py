"""A run of the tracker as flat arrays: all that the metrics need, in about a hundred bytes a hand and frame."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.history import arrange
from vlmm_ros.tracking.types import Hands, Range, State, Trajectory


@dataclass(frozen=True)
class TrackLog:
    """R rows, one for each live track on each of T frames, in order of frame. There are K tracks."""

    times: Array  # (T,)
    epochs: Array  # (T,)
    frames: Array  # (R,)
    tracks: Array  # (R,) from 0; an id that returns in another epoch is another track
    seen: Array  # (R,) bool
    predicted: Array  # (R,) bool; a merged hand is neither seen nor predicted
    positions: Array  # (R, D)
    pixels: Array  # (R, 2); NaN but from a camera
    ids: tuple[int, ...]  # (K,)
    names: tuple[str, ...]  # (K,) the name that each track bore longest
    range_is_assumed: bool  # so that the positions are not true metres

    @classmethod
    def of(cls, stream: Iterable[Hands]) -> "TrackLog":
        recorder = Recorder()
        for hands in stream:
            recorder.add(hands)
        return recorder.log()

    def trajectories(self, values: Array) -> Iterator[Trajectory]:
        """For each epoch in which a hand was seen, `values` (R, any) in the place of its positions."""
        bounds = [0, *np.flatnonzero(np.diff(self.epochs)) + 1, len(self.times)]
        for first, stop in pairwise(bounds):
            rows = np.arange(*np.searchsorted(self.frames, (first, stop)))
            if len(rows := rows[self.seen[rows]]):
                present, tracks = np.unique(self.tracks[rows], return_inverse=True)
                names = [self.names[track] for track in present]
                yield arrange(self.times[first:stop], self.frames[rows] - first, tracks, values[rows], names)


class Recorder:
    """Builds a `TrackLog` a frame at a time."""

    def __init__(self) -> None:
        self._times, self._epochs, self._rows = array("d"), array("q"), array("d")
        self._tracks: dict[tuple[int, int], tuple[int, Counter[str]]] = {}
        self._dimensions = 3
        self._assumed = 0  # rows

    def add(self, hands: Hands) -> None:
        for hand in hands.hands:
            if (hands.epoch, hand.id) not in self._tracks:
                self._tracks[hands.epoch, hand.id] = len(self._tracks), Counter()
            track, names = self._tracks[hands.epoch, hand.id]
            names[hand.name] += bool(hand.name)
            self._rows.extend((len(self._times), track, hand.state is State.SEEN, hand.state is State.PREDICTED))
            self._rows.extend((*(hand.ellipse[:2] if hand.ellipse else (np.nan, np.nan)), *hand.position.tolist()))
            self._dimensions = len(hand.position)
            self._assumed += hand.range is Range.ASSUMED
        self._times.append(hands.t)
        self._epochs.append(hands.epoch)

    def log(self) -> TrackLog:
        rows = np.array(self._rows).reshape(-1, 6 + self._dimensions)
        frames, tracks = rows[:, :2].T.astype(int)
        seen, predicted = rows[:, 2:4].T.astype(bool)
        ids = tuple(id_ for _, id_ in self._tracks)
        names = tuple(names.most_common(1)[0][0] for _, names in self._tracks.values())
        times, epochs, pixels, positions = np.array(self._times), np.array(self._epochs), rows[:, 4:6], rows[:, 6:]
        assumed = self._assumed > len(rows) / 2  # a depth stream may start a few frames late
        return TrackLog(times, epochs, frames, tracks, seen, predicted, positions, pixels, ids, names, assumed)
