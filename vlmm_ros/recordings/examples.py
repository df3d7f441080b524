"""The CSV file that teaching adds to."""

import csv
import io
import math
import os
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from vlmm_ros.errors import InputError
from vlmm_ros.recordings.tables import Layout, as_text
from vlmm_ros.recordings.trajectories import TrajectoryFile
from vlmm_ros.tracking.types import Trajectory

COLUMNS = ("sequence", "label", "t", "hand", "x", "y")


def check_examples(path: Path) -> TrajectoryFile | None:
    """The examples at `path`, if there are any. Raises if it is a file that examples cannot be added to."""
    if not path.exists() or not path.stat().st_size:
        return None
    file = TrajectoryFile(path)
    header = file.table.layout.header
    if missing := [column for column in COLUMNS if column not in header]:
        raise InputError(f"{path} is no file of examples: it has no column {', '.join(missing)}")
    return file


def add_examples(path: Path, examples: Sequence[Trajectory]) -> list[str]:
    """Append `examples` in the file's own layout, and return the new sequence names. No earlier byte is rewritten."""
    file = check_examples(path)
    if not examples:
        return []
    dimensions = examples[0].positions.shape[2]
    layout = file.table.layout if file else Layout((*COLUMNS, "z")[: 4 + dimensions])
    if file and (theirs := file.dimensions) != dimensions and (file.sequences or theirs < dimensions):
        raise InputError(f"{path} holds {theirs}-D examples and these are {dimensions}-D; use another file")

    taken = {sequence.name.casefold() for sequence in file.sequences} if file else set()
    text = io.StringIO()
    writer = csv.writer(text, delimiter=layout.separator)
    if not file:
        writer.writerow(layout.header)
    names = []
    for example in examples:
        name = next(name for number in count(1) if (name := f"{example.label}-{number}").casefold() not in taken)
        taken.add(name.casefold())
        names.append(name)
        writer.writerows([row.get(column, "") for column in layout.header] for row in _rows(example, name, layout))
    _append(path, text.getvalue().encode())
    return names


def _rows(example: Trajectory, name: str, layout: Layout) -> Iterator[dict[str, str]]:
    def number(value: float) -> str:
        return "" if math.isnan(value) else f"{value:.9g}".replace(".", layout.decimal)

    hands = [hand if hand and example.names.count(hand) == 1 else str(n) for n, hand in enumerate(example.names, 1)]
    for t, frame in zip(example.times - example.times[0], example.positions.tolist(), strict=True):
        for hand, position in zip(hands, frame, strict=True):
            texts = {"sequence": as_text(name), "label": as_text(example.label), "hand": as_text(hand)}
            yield texts | {"t": number(round(t, 6))} | dict(zip("xyz", map(number, position), strict=False))


def _append(path: Path, lines: bytes) -> None:
    """Add all of `lines` or, as on a full disk, none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read(1) not in b"\r\n":
            lines = b"\r\n" + lines
        try:
            if file.write(lines) != len(lines):
                raise InputError(f"{path}: the disk is full")
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            raise
