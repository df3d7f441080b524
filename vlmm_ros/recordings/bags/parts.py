"""Which paths are bags, and the files that each is made of."""

import re
from pathlib import Path

METADATA = "metadata.yaml"

_ROS1 = (".bag", ".bag.active")
_ROS2 = (".db3", ".mcap", ".db3.zstd", ".mcap.zstd")


def is_bag(path: Path) -> bool:
    """Whether this is one recording's file or folder. A folder of unrelated bag files is not.

    A recorder writes metadata.yaml last, so a folder without one is known by its files' names.
    """
    if not path.is_dir():
        return path.name.endswith(_ROS1 + _ROS2)
    stems = [_stem(part) for part in _files(path, _ROS2)]
    first = stems[0].removesuffix("_0") if stems else ""
    numbered = bool(stems) and stems == [f"{first}_{number}" for number in range(len(stems))]
    return (path / METADATA).is_file() or numbered or stems == [path.resolve().name]


def is_ros1(part: Path) -> bool:
    return part.name.endswith(_ROS1)


def parts_of(path: Path) -> list[Path]:
    """The storage files, in the order in which they were recorded."""
    return (_files(path, _ROS2) or _files(path, _ROS1)) if path.is_dir() else [path]


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files = {file for file in folder.iterdir() if file.name.endswith(suffixes) and not file.name.startswith(".")}
    # While a part is being compressed it exists twice, and only the original is whole.
    return sorted((file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files), key=_order)


def _stem(part: Path) -> str:
    return Path(part.name.removesuffix(".zstd")).stem


def _order(part: Path) -> list[int | str]:
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", part.name)]
