"""Ground truth: what it holds, where it is found, and its CSV files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.recordings.sources import recording_name
from vlmm_ros.recordings.tables import Table, read_table
from vlmm_ros.simulation.performance import TrueGesture
from vlmm_ros.simulation.scene import Scene

_HAND_COLUMNS = "t,id,x,y[,z] or t,id,u,v"
_VISIBLE = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Truth:
    """R rows, in order of hand and then of time. At least one of `positions` and `pixels` is there."""

    times: Array  # (R,)
    hands: Array  # (R,) from 0
    visible: Array  # (R,) bool
    positions: Array | None  # (R, D); NaN where unknown
    pixels: Array | None = None  # (R, 2); likewise

    def rows_by_hand(self) -> list[Array]:
        return np.split(np.arange(len(self.hands)), np.flatnonzero(np.diff(self.hands)) + 1)


@dataclass(frozen=True)
class TruthFiles:
    """The truth about one input, by the name of the recording. A file without `sequence` has the one key None."""

    hands: dict[str | None, Truth]
    gestures: dict[str | None, list[TrueGesture]]

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "TruthFiles":
        """Each file's header tells whether it holds hands or gestures."""
        of_gestures = [path for path in paths if has_columns(path, TrueGesture._fields)]
        of_hands = [path for path in paths if path not in of_gestures]
        hands, gestures = [read_hands(path) for path in of_hands], [read_gestures(path) for path in of_gestures]
        for kind in (of_hands, of_gestures):
            if len(kind) > 1:
                raise InputError(f"{kind[0]} and {kind[1]} hold the same kind of truth for one input; keep one")
        return cls(hands[0] if hands else {}, gestures[0] if gestures else {})


def truth_paths(given: Sequence[Path], recording: Path) -> list[Path]:
    """The files among `given`, and those that its folders hold under the name of `recording`."""
    paths, name = [], recording_name(recording)
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        named = [path / f"{name}{suffix}" for suffix in (".csv", ".hands.csv", ".gestures.csv")]
        found = filter(Path.is_file, named + sorted((path / name).glob("*.csv")))
        paths += [each for each in found if each.resolve() != recording.resolve()] if path.is_dir() else [path]
    return list(dict.fromkeys(paths))


def has_columns(path: Path, columns: Collection[str]) -> bool:
    try:
        read_table(path, columns, ())
    except InputError:
        return False
    return True


def read_hands(path: Path) -> dict[str | None, Truth]:
    """`t,id,x,y[,z]` or `t,id,u,v` or both, and optionally `visible` and `sequence`."""
    try:
        table = read_table(path, ["t"], "txyzuv", ("id", "hand", "visible", "sequence"))
    except InputError as error:
        if has_columns(path, ["t"]):
            raise
        raise InputError(f"{error}. Truth has {_HAND_COLUMNS} for hands, and start,end,label for gestures") from error
    column = "id" if "id" in table.texts else "hand"
    times, identities = table.filled("t"), table.texts.get(column)
    positions, pixels = _points(table, "xyz"), _points(table, "uv")
    if identities is None or (positions is None and pixels is None):
        raise InputError(f"{path}: the truth about hands needs rows of {_HAND_COLUMNS}")
    if "" in identities.values:
        raise table.error(identities.strings().index(""), column, "it is empty")
    known = [~np.isnan(points[:, 0]) for points in (positions, pixels) if points is not None]
    visible = _visible(table) & np.all(known, axis=0)

    truths = {}
    for sequence, rows in _rows_by_sequence(table).items():
        # Hands are numbered in the order of their names, so that the order of rows cannot matter.
        present, codes = np.unique(identities.codes[rows], return_inverse=True)
        hands = np.argsort(np.argsort([identities.values[code] for code in present]))[codes]
        order = np.lexsort((times[rows], hands))
        rows, hands = rows[order], hands[order]
        if (twice := (np.diff(hands) == 0) & (np.diff(times[rows]) == 0)).any():
            raise table.error(rows[twice.argmax() + 1], "t", "this id has another row at the same time")
        points = (None if each is None else each[rows] for each in (positions, pixels))
        truths[sequence] = Truth(times[rows], hands, visible[rows], *points)
    return truths


def read_gestures(path: Path) -> dict[str | None, list[TrueGesture]]:
    """`start,end,label`, and optionally `sequence`. A header alone says that no gesture was performed."""
    table = read_table(path, TrueGesture._fields, ("start", "end"), ("label", "sequence"))
    starts, ends, labels = table.filled("start").tolist(), table.filled("end").tolist(), table.texts["label"].strings()
    gestures = list(map(TrueGesture, starts, ends, labels))
    for row, gesture in enumerate(gestures):
        if gesture.end < gesture.start:
            raise table.error(row, "end", "it is before the start")
        if not gesture.label:
            raise table.error(row, "label", "it is empty")
    return {name: sorted(gestures[row] for row in rows) for name, rows in _rows_by_sequence(table).items()}


def scene_truth(scene: Scene) -> Truth:
    rows = sorted(((hand, t) for i, t in enumerate(scene.times) for hand in scene.truth(i)), key=lambda row: row[0].id)
    hands, times = zip(*rows, strict=True)
    ids, _, positions, pixels, visible = map(np.array, zip(*hands, strict=True))
    return Truth(np.array(times), np.unique(ids, return_inverse=True)[1], visible, positions, pixels)


def _points(table: Table, axes: str) -> Array | None:
    """The columns `axes` that have numbers, if the first two do. A row that lacks one is NaN throughout."""
    filled = [axis for axis in axes if axis in table.numbers and not np.isnan(table.numbers[axis]).all()]
    if filled[:2] != list(axes[:2]):
        return None
    points = np.stack([table.numbers[axis] for axis in filled], axis=1)
    points[np.isnan(points).any(axis=1)] = np.nan
    return points


def _visible(table: Table) -> Array:
    if "visible" not in table.texts:
        return np.ones(len(table.lines), bool)
    codes, values = table.texts["visible"]
    for code, value in enumerate(values):
        if value.casefold() not in _VISIBLE:
            raise table.error(int((codes == code).argmax()), "visible", f"it must be 1 or 0, not {value!r:.40}")
    return np.array([_VISIBLE[value.casefold()] for value in values])[codes]


def _rows_by_sequence(table: Table) -> dict[str | None, Array]:
    if "sequence" not in table.texts or not any(table.texts["sequence"].values):
        return {None: np.arange(len(table.lines))}
    codes, names = table.texts["sequence"]
    return dict(zip(names, np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]), strict=True))
