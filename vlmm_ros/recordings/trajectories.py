"""Trajectory CSV files: `t,x,y` and optionally `z`, `sequence`, `hand`, `label`, `id` and `state`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.recordings.tables import Table, Text, read_table
from vlmm_ros.tracking.history import arrange, spans
from vlmm_ros.tracking.roster import MAX_TRACKS
from vlmm_ros.tracking.types import Detections, State, Trajectory

LONGEST_STEP = 5.0
"""Seconds that frames may usually lie apart. Beyond it, the times are surely in a smaller unit."""

ENOUGH_ROWS = 20
"""To judge a whole column by."""

SIDES = ("left", "right")


@dataclass(frozen=True)
class Sequence:
    """The R rows of one sequence, in order of time, over its T frames."""

    name: str
    times: Array  # (T,)
    frames: Array  # (R,) each row's frame
    positions: Array  # (R, D); NaN where hidden
    tracks: Array | None  # (R,) each row's index into `identities`; None for anonymous detections
    identities: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of each identity
    lasting: bool = True  # a hand named in `hand` lasts to the end, and one with an `id` to its last row

    def detections(self) -> Iterator[Detections]:
        """One for each frame. A given hand has a row, hidden or not, on each frame of its life."""
        bounds = np.searchsorted(self.frames, np.arange(len(self.times) + 1)).tolist()
        if self.tracks is None:
            for t, start, stop in zip(self.times.tolist(), bounds, bounds[1:], strict=False):
                yield Detections(t, self.positions[start:stop])
            return
        first, last = self.lives()
        changes = {0, *first.tolist(), *(last + 1).tolist()}
        for frame, t in enumerate(self.times.tolist()):
            if frame in changes:
                live = np.flatnonzero((first <= frame) & (frame <= last))
                identities, names = (tuple(texts[track] for track in live) for texts in (self.identities, self.names))
            rows = slice(bounds[frame], bounds[frame + 1])
            positions = self.positions[rows]
            if len(positions) < len(live):
                positions = np.full((len(live), positions.shape[1]), np.nan)
                positions[np.searchsorted(live, self.tracks[rows])] = self.positions[rows]
            yield Detections(t, positions, identities, names)

    def lives(self) -> tuple[Array, Array]:
        """The first and last frame of each identity."""
        assert self.tracks is not None
        first, last = spans(self.frames, self.tracks, len(self.identities))
        return first, np.full_like(last, len(self.times) - 1) if self.lasting else last

    def trajectory(self) -> Trajectory | None:
        """The hands' paths, if the file says which row is which hand, or never has two on one frame."""
        tracks, names = self.tracks, self.names
        if tracks is None:
            if (np.diff(self.frames) == 0).any():
                return None
            tracks, names = np.zeros_like(self.frames), ("",)
        return arrange(self.times, self.frames, tracks, self.positions, names)._replace(sequence=self.name)


class TrajectoryFile:
    """A whole file, checked, and split into its sequences in order of first appearance."""

    def __init__(self, path: Path) -> None:
        self.table = table = read_table(path, "txy", "txyz", ("sequence", "label", "hand", "id", "state"))
        self._times = table.filled("t")
        self._positions = _positions(table)
        self._hands = _spelled_one_way(table.texts["hand"], SIDES) if _used(table, "hand") else None
        self._key = "id" if _used(table, "id") else "hand"
        self._identities = table.texts["id"] if self._key == "id" else self._hands
        self._rows = _rows_by_sequence(table)
        self.sequences = [self._sequence(name, rows) for name, rows in self._rows.items()]

    @property
    def dimensions(self) -> int:
        return self._positions.shape[1]

    def labels(self) -> dict[str, str]:
        """Each sequence's label, which stands on all of its rows or on those of its first frame alone."""
        if "label" not in self.table.texts:
            return dict.fromkeys(self._rows, "")
        codes, values = _spelled_one_way(self.table.texts["label"])
        blank = codes == (values.index("") if "" in values else -1)
        labels = {}
        for name, rows in self._rows.items():
            rows = rows[np.lexsort((blank[rows], self._times[rows]))]
            other = codes[rows] != codes[rows[0]]
            if blank[rows][self._times[rows] > self._times[rows[0]]].all():
                other &= ~blank[rows]
            labels[name] = values[codes[rows[0]]]
            if other.any():
                row = rows[other.argmax()]
                problem = f"{values[codes[row]]!r} in a sequence that began as {labels[name]!r}"
                raise self.table.error(row, "label", f"{problem}; give each example its own value in `sequence`")
        return labels

    def _sequence(self, name: str, rows: Array) -> Sequence:
        times, frames = np.unique(self._times[rows], return_inverse=True)
        if len(times) > ENOUGH_ROWS and (step := np.median(np.diff(times))) > LONGEST_STEP:
            raise self.table.error(rows[1], "t", f"frames lie {step:g} apart, and times must be in seconds")
        kept = ~np.isnan(self._positions[rows, 0])
        if self._identities is None:
            rows, frames = rows[kept], frames[kept]
            order = np.lexsort((*self._positions[rows].T, frames))  # so that the order of rows cannot matter
            self._check_crowd(name, np.bincount(frames))
            return Sequence(name, times, frames[order], self._positions[rows[order]], None)

        codes, values = self._identities
        nameless = codes[rows] == (values.index("") if "" in values else -1)
        if (nameless & kept).any():
            raise self.table.error(rows[(nameless & kept).argmax()], self._key, "it is empty, unlike in other rows")
        rows, frames = rows[~nameless], frames[~nameless]
        present, tracks = np.unique(codes[rows], return_inverse=True)
        identities, rank = np.unique(np.array([values[code] for code in present], object), return_inverse=True)
        order = np.lexsort((rank[tracks], frames))
        rows, frames, tracks = self._without_repeats(rows[order], frames[order], rank[tracks][order])
        names = self._names(rows, tracks, len(identities))
        sequence = Sequence(
            name, times, frames, self._positions[rows], tracks, tuple(identities), names, lasting=self._key == "hand"
        )
        first, last = (np.sort(ends) for ends in sequence.lives())
        self._check_crowd(name, np.arange(1, len(first) + 1) - np.searchsorted(last, first))
        if len(identities) == len(rows) and len(times) > ENOUGH_ROWS:
            raise self.table.error(rows[0], self._key, "no value repeats, so it names no hand; rename that column")
        return sequence

    def _without_repeats(self, rows: Array, frames: Array, tracks: Array) -> tuple[Array, Array, Array]:
        """Drop rows that only say again what the row before says."""
        again = np.flatnonzero((np.diff(frames) == 0) & (np.diff(tracks) == 0)) + 1
        if not len(again):
            return rows, frames, tracks
        same = np.isclose(self._positions[rows[again]], self._positions[rows[again - 1]], 0, 0, equal_nan=True)
        if not same.all():
            row = again[same.all(axis=1).argmin()]
            problem = f"line {self.table.lines[rows[row - 1]]} puts this hand elsewhere at the same time"
            raise self.table.error(rows[row], "t", f"{problem}; separate recordings need a `sequence` column")
        return np.delete(rows, again), np.delete(frames, again), np.delete(tracks, again)

    def _names(self, rows: Array, tracks: Array, count: int) -> tuple[str, ...]:
        """What each track is called on its last row that has a name."""
        names = [""] * count
        if self._hands is not None:
            codes, values = self._hands
            named = np.array([bool(value) for value in values])[codes[rows]]
            present, latest = np.unique(tracks[named][::-1], return_index=True)
            for track, code in zip(present, codes[rows][named][::-1][latest], strict=True):
                names[track] = values[code]
        return tuple(names)

    def _check_crowd(self, name: str, hands_at_once: Array) -> None:
        if (most := hands_at_once.max(initial=0)) > MAX_TRACKS:
            raise InputError(
                f"{self.table.path}: sequence {name!r} has {most} hands at once; the limit is {MAX_TRACKS}"
            )


def read_trajectories(path: Path) -> list[Trajectory]:
    """Each sequence of a file that says which row is which hand, with its label."""
    file = TrajectoryFile(path)
    trajectories = []
    for sequence, label in zip(file.sequences, file.labels().values(), strict=True):
        if (trajectory := sequence.trajectory()) is None:
            raise InputError(f"{path} has several rows a frame and no `hand` column; `vlmm track` gives them ids")
        trajectories.append(trajectory._replace(label=label))
    return trajectories


def _used(table: Table, column: str) -> bool:
    return column in table.texts and any(table.texts[column].values)


def _positions(table: Table) -> Array:
    """(R, D), with NaN throughout a row that lacks a coordinate or was not seen. An empty `z` column is no axis."""
    axes = [table.numbers["x"], table.numbers["y"]]
    if "z" in table.numbers and (not np.isnan(table.numbers["z"]).all() or np.isnan(axes[0]).all()):
        axes.append(table.numbers["z"])
    positions = np.stack(axes, axis=1)
    hidden = np.isnan(positions).any(axis=1)
    if _used(table, "state"):
        states = tuple(state.value for state in State)
        codes, values = _spelled_one_way(table.texts["state"], states)
        if set(values) & set(states):  # else it is a column of the user's own that has the same name
            hidden |= np.array([value != State.SEEN.value for value in values])[codes]
    positions[hidden] = np.nan
    return positions


def _spelled_one_way(text: Text, keywords: tuple[str, ...] = ()) -> Text:
    """Values that differ only in letter case become one: the keyword, else the commonest spelling."""
    spelling = {keyword: keyword for keyword in keywords}
    for code in np.argsort(-np.bincount(text.codes), kind="stable"):
        spelling.setdefault(text.values[code].casefold(), text.values[code])
    merged: dict[str, int] = {}
    codes = [merged.setdefault(spelling[value.casefold()], len(merged)) for value in text.values]
    return Text(np.array(codes, np.int32)[text.codes], tuple(merged))


def _rows_by_sequence(table: Table) -> dict[str, Array]:
    if not _used(table, "sequence"):
        return {table.path.stem: np.arange(len(table.lines))} if len(table.lines) else {}
    codes, names = table.texts["sequence"]
    rows = dict(zip(names, np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]), strict=True))
    if "" in rows:
        raise table.error(rows[""][0], "sequence", "it is empty, unlike in other rows")
    spelled: dict[str, str] = {}
    for name in names:
        if (twin := spelled.setdefault(name.casefold(), name)) != name:
            raise table.error(rows[name][0], "sequence", f"{name!r} and {twin!r} differ only in letter case")
    return rows
