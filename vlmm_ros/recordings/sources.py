"""One way in for every kind of input: a CSV file, a video, a camera or a bag."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from vlmm_ros.errors import InputError
from vlmm_ros.recordings.bags import is_bag, read_bag
from vlmm_ros.recordings.trajectories import TrajectoryFile
from vlmm_ros.recordings.video import read_video
from vlmm_ros.tracking.types import Detections
from vlmm_ros.vision.frame import Frame

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


class Recording(NamedTuple):
    """One independent sequence. Its observations are read as they are asked for, and only once."""

    name: str
    observations: Iterable[Frame | Detections]
    frames: int | None = None  # where that is known beforehand


def open_input(
    source: Path | int, image_topic: str | None = None, depth_topic: str | None = None, fixed_frame: str = ""
) -> list[Recording]:
    """The sequences of a CSV file, or the one of a video, a bag or the camera with that index."""
    if isinstance(source, int):
        return [Recording(f"camera{source}", read_video(source))]
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if source.is_dir() or is_bag(source):
        return [Recording(recording_name(source), read_bag(source, image_topic, depth_topic, fixed_frame))]
    if is_table(source):
        sequences = read_sequences(source).sequences
        return [Recording(sequence.name, sequence.detections(), len(sequence.times)) for sequence in sequences]
    return [Recording(recording_name(source), read_video(source))]


def recording_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def is_table(source: Path | int) -> bool:
    return isinstance(source, Path) and source.suffix.lower() in TABLE_SUFFIXES and not source.is_dir()


def read_sequences(path: Path) -> TrajectoryFile:
    """A trajectory file that has something in it."""
    file = TrajectoryFile(path)
    if not file.sequences:
        raise InputError(f"{path} has no rows below its header")
    return file
