"""From rows of identified positions, or a stream of hands, to whole trajectories."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.types import Hands, State, Trajectory


def arrange(times: Array, frames: Array, tracks: Array, positions: Array, names: Sequence[str]) -> Trajectory:
    """An unnamed trajectory from R rows, of which row r puts track `tracks[r]` at `positions[r]` on frame `frames[r]`.

    Track k is called `names[k]`. It takes over the column of an ended track of that name, so a hand that is lost and
    found again stays one hand, and a long recording with many ids stays narrow.
    """
    first, last = spans(frames, tracks, len(names))
    column_of = np.zeros(len(names), int)
    column_names: list[str] = []
    ends: list[int] = []
    for track in sorted(np.flatnonzero(last >= 0).tolist(), key=lambda track: (first[track], names[track])):
        # The frame left empty between two tracks keeps the jump from being taken for a movement.
        free = (c for c, name in enumerate(column_names) if name == names[track] and ends[c] + 1 < first[track])
        column_of[track] = column = next(free, len(ends))
        column_names[column : column + 1], ends[column : column + 1] = [names[track]], [last[track]]
    arranged = np.full((len(times), len(ends), positions.shape[1]), np.nan)
    arranged[frames, column_of[tracks]] = positions
    return Trajectory("", "", times, tuple(column_names), arranged)


def spans(frames: Array, tracks: Array, count: int) -> tuple[Array, Array]:
    """The first and last frame of each of `count` tracks. A track with no row ends at -1."""
    first, last = np.full(count, np.iinfo(int).max), np.full(count, -1)
    np.minimum.at(first, tracks, frames)
    np.maximum.at(last, tracks, frames)
    return first, last


def gather(stream: Iterable[Hands]) -> Iterator[Trajectory]:
    """The seen positions, steadied, of each epoch that has any. A track is called by the name that it bore longest."""
    for _, epoch in groupby(stream, lambda hands: hands.epoch):
        times, rows = array("d"), array("d")
        names: dict[int, Counter[str]] = defaultdict(Counter)
        for frame, hands in enumerate(epoch):
            times.append(hands.t)
            for hand in hands.hands:
                if hand.state is State.SEEN:
                    names[hand.id][hand.name] += 1
                    rows.extend((frame, hand.id, *hands.steadied(hand).tolist()))
        if names:
            table = np.array(rows).reshape(sum(counts.total() for counts in names.values()), -1)
            ids, tracks = np.unique(table[:, 1].astype(int), return_inverse=True)
            called = [max(names[id_], key=lambda name: (bool(name), names[id_][name])) for id_ in ids.tolist()]
            yield arrange(np.array(times), table[:, 0].astype(int), tracks, table[:, 2:], called)
