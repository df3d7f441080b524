"""What an experiment hands back, tables and figures, and what several of them use to fill these."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from vlmm_ros.arrays import Array

Table = Mapping[str, Mapping[str, float | int | str]]
"""Cells by row and then by column. A row may lack some."""

PRODUCT = "product defaults"


class Outcome(NamedTuple):
    tables: Mapping[str, Table]  # by title
    figures: Mapping[str, Figure]  # by the end of the file's name

    def lines(self) -> Iterator[str]:
        for title, table in self.tables.items():
            columns = list(dict.fromkeys(column for row in table.values() for column in row))
            cells = [["", *columns]]
            cells += [[name, *(_cell(row.get(column, "")) for column in columns)] for name, row in table.items()]
            first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
            yield from ("", title)
            yield from ("  ".join(["", name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in cells)


def panels(rows: int, columns: int, width: float = 4.0, height: float = 3.2) -> tuple[Figure, Array]:
    """A figure and its (rows, columns) axes, each of about this many inches."""
    figure = Figure(figsize=(columns * width, rows * height), constrained_layout=True)
    return figure, np.asarray(figure.subplots(rows, columns, squeeze=False))


def named_right(clusters: Array, truth: Array) -> float:
    """The percentage of the second half of some frames whose cluster stands for their truth in the first half."""
    half = len(truth) // 2
    votes = np.zeros((clusters.max() + 1, truth.max() + 1))
    np.add.at(votes, (clusters[:half], truth[:half]), 1)
    return float(100 * np.mean(votes.argmax(1)[clusters[half:]] == truth[half:]))


def _cell(value: float | int | str) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
