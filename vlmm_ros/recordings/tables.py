"""CSV files as people save them, and text that stays text in a spreadsheet.

The header may stand below a title and use any letter case. Cells may be separated by commas, semicolons or tabs, and
numbers may have decimal commas. What could be read in two ways is refused, by line and column.
"""

import csv
import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.files import replacing

MAX_BYTES = 2**30
MAX_MAGNITUDE = 1e12  # far above epoch seconds, and far below where a squared distance overflows
HEADER_WITHIN = 50  # lines
CHUNK = 4096  # rows held as Python strings at a time

_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan"}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEGATIVE_INTEGER = re.compile(r"-\d+")
_COULD_BE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")


class Layout(NamedTuple):
    """How a file is written, so that rows can be added to it in kind."""

    header: tuple[str, ...]  # in lower case
    separator: str = ","
    decimal: str = "."


class Text(NamedTuple):
    """A column of text: row r holds `values[codes[r]]`. Values are in order of first appearance."""

    codes: Array
    values: tuple[str, ...]

    def strings(self) -> list[str]:
        return [self.values[code] for code in self.codes.tolist()]


@dataclass(frozen=True)
class Table:
    """The wanted columns that a file has. An empty cell among the numbers is NaN."""

    path: Path
    layout: Layout
    lines: Array  # (R,) where each row stands in the file, from 1
    numbers: dict[str, Array]
    texts: dict[str, Text]

    def error(self, row: int, column: str, problem: str) -> InputError:
        return _cell_error(self.path, self.lines[row], column, problem)

    def filled(self, column: str) -> Array:
        """A column of numbers in which no cell may be empty."""
        values = self.numbers[column]
        if (empty := np.isnan(values)).any():
            raise self.error(int(empty.argmax()), column, "a number is needed here")
        return values


def read_table(path: Path, required: Collection[str], numbers: Collection[str], texts: Collection[str] = ()) -> Table:
    """Read the columns `numbers` and `texts`, where present, below the first row that names all of `required`."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB for a CSV file; split it")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            top = list(islice(file, HEADER_WITHIN))
            above, layout = _find_header(path, top, required)
            columns = _Columns(path, layout, numbers, texts)
            reader = csv.reader(chain(top[above:], file), delimiter=layout.separator, skipinitialspace=True)
            rows = ((above + reader.line_num, row) for row in reader if "".join(row).strip())
            while chunk := list(islice(rows, CHUNK)):
                columns.add(*zip(*chunk, strict=True))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from error
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from error
    return columns.table()


@contextmanager
def writing_csv(path: Path) -> Iterator[Any]:
    """A `csv.writer` whose file appears when the block ends without an error."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield csv.writer(file)


def as_text(value: str) -> str:
    """`value` as a cell that no spreadsheet takes for a formula. `read_table` undoes it."""
    return f"'{value}" if _FORMULA.match(value) and not _NEGATIVE_INTEGER.fullmatch(value) else value


def _cell_error(path: Path, line: int, column: str, problem: str) -> InputError:
    return InputError(f"{path}, line {line}, column {column}: {problem}")


def _clean(cell: str) -> str:
    value = unicodedata.normalize("NFC", cell.strip())
    return value[1:] if value.startswith("'") and _FORMULA.match(value) else value


def _find_header(path: Path, top: Sequence[str], required: Collection[str]) -> tuple[int, Layout]:
    """The number of lines up to and including the header, and the layout that it shows."""
    candidates = list(_header_candidates(top))
    if not candidates:
        raise InputError(f"{path} is empty")
    above, layout = min(candidates, key=lambda candidate: len(set(required) - set(candidate[1].header)))
    if missing := [name for name in required if name not in layout.header]:
        raise InputError(f"{path} has no column {', '.join(missing)}: its header must name {', '.join(required)}")
    return above, layout


def _header_candidates(top: Sequence[str]) -> Iterator[tuple[int, Layout]]:
    for number, line in enumerate(top, 1):
        for separator in ",;\t" if line.strip() else "":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield number, Layout(tuple(cell.strip().casefold() for cell in cells), separator)


class _Columns:
    """Turns chunks of rows into compact columns."""

    def __init__(self, path: Path, layout: Layout, numbers: Collection[str], texts: Collection[str]) -> None:
        if twice := [name for name in (*numbers, *texts) if layout.header.count(name) > 1]:
            raise InputError(f"{path} has more than one column {twice[0]}")
        self._path, self._layout = path, layout
        self._lines = [np.empty(0, np.int32)]
        self._numbers = {name: [np.empty(0)] for name in numbers if name in layout.header}
        self._codes = {name: [np.empty(0, np.int32)] for name in texts if name in layout.header}
        self._values: dict[str, dict[str, int]] = {name: {} for name in self._codes}
        self._first_comma: tuple[int, str, str] | None = None  # line, column and cell
        self._has_points = False
        self._has_sure_commas = layout.separator == ";"  # the separator of locales with decimal commas

    def add(self, lines: Sequence[int], rows: Sequence[list[str]]) -> None:
        width = len(self._layout.header)
        if max(map(len, rows)) > width:
            for line, row in zip(lines, rows, strict=True):
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"{self._path}, line {line}: {len(row)} cells under a header of {width};"
                        " a cell that holds the separator, such as a decimal comma, needs quotes"
                    )
        columns = {name: cells for name, *cells in zip_longest(self._layout.header, *rows, fillvalue="")}
        self._lines.append(np.array(lines, np.int32))
        for name, chunks in self._numbers.items():
            chunks.append(self._parse(name, columns[name], lines))
        for name, known in self._values.items():
            code = {cell: known.setdefault(_clean(cell), len(known)) for cell in dict.fromkeys(columns[name])}
            self._codes[name].append(np.array([code[cell] for cell in columns[name]], np.int32))

    def table(self) -> Table:
        if self._first_comma and (self._has_points or not self._has_sure_commas):
            line, column, cell = self._first_comma
            problem = f"the comma in {cell!r} may mark decimals or thousands; write all numbers like 1234.5"
            raise _cell_error(self._path, line, column, problem)
        return Table(
            self._path,
            self._layout._replace(decimal="," if self._first_comma else "."),
            np.concatenate(self._lines),
            {name: np.concatenate(chunks) for name, chunks in self._numbers.items()},
            {name: Text(np.concatenate(chunks), tuple(self._values[name])) for name, chunks in self._codes.items()},
        )

    def _parse(self, column: str, cells: Sequence[str], lines: Sequence[int]) -> Array:
        self._has_points = self._has_points or "." in "".join(cells)
        try:
            values = np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            values = np.array([self._parse_cell(line, column, cell) for line, cell in zip(lines, cells, strict=True)])
        if (huge := np.abs(values) > MAX_MAGNITUDE).any():
            row = int(huge.argmax())
            hint = "; times are in seconds" if column == "t" else ""
            raise _cell_error(self._path, lines[row], column, f"{cells[row]!r:.40} is beyond {MAX_MAGNITUDE:g}{hint}")
        return values

    def _parse_cell(self, line: int, column: str, cell: str) -> float:
        if cell.strip().casefold() in _NO_NUMBER:
            return math.nan
        if "," in cell:
            self._first_comma = self._first_comma or (line, column, cell)
            self._has_sure_commas = self._has_sure_commas or not _COULD_BE_THOUSANDS.fullmatch(cell)
        try:
            return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise _cell_error(self._path, line, column, f"{cell!r:.40} is not a number like -1234.5") from None
