"""Whole trajectories out of any input: what `train`, `teach` and `classify` work on."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.cutting import PAUSE, cut_repetitions
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.bags import is_bag
from vlmm_ros.recordings.sources import Recording, is_table, open_input, read_sequences
from vlmm_ros.settings import Settings
from vlmm_ros.tracking.history import gather
from vlmm_ros.tracking.types import Hands, Trajectory

NOT_RECORDINGS = (".db", ".html", ".ini", ".jpg", ".json", ".md", ".npz", ".png", ".txt", ".yaml")
"""What people and file managers leave in a folder of recordings."""


@dataclass(frozen=True)
class TrajectoryReader:
    """Reads trajectories where a file has them, and tracks the hands where it does not."""

    settings: Settings
    image_topic: str | None = None
    depth_topic: str | None = None
    pause: float = PAUSE

    def open(self, source: Path | int) -> list[Recording]:
        return open_input(source, self.image_topic, self.depth_topic, self.settings.hand_tracker.fixed_frame)

    def track(self, recording: Recording) -> Iterator[Hands]:
        pipeline = Pipeline(settings=self.settings)
        return (step.hands for step in map(pipeline.update, recording.observations) if step)

    def trajectories(self, path: Path, labelled: bool = False) -> list[Trajectory]:
        """Each sequence, uncut. With `labelled`, it bears the label that a CSV file gives it."""
        if not is_table(path):
            return [trajectory for recording in self.open(path) for trajectory in self._tracked(recording)]
        file = read_sequences(path)
        labels = file.labels() if labelled else {}
        trajectories = []
        for sequence in file.sequences:
            given = sequence.trajectory()
            found = [given] if given else self._tracked(Recording(sequence.name, sequence.detections()))
            trajectories += [trajectory._replace(label=labels.get(sequence.name, "")) for trajectory in found]
        return trajectories

    def repetitions(self, path: Path, label: str) -> list[Trajectory]:
        """Each repetition of a gesture in a recording of it."""
        repetitions = [
            repetition._replace(sequence=f"{label}/{trajectory.sequence} at {since:.1f} s", label=label)
            for trajectory in self.trajectories(path)
            for repetition in cut_repetitions(trajectory, self.pause)
            for since in [repetition.times[0] - trajectory.times[0]]
        ]
        if not repetitions:
            raise InputError(f"{path} shows no moving hand; `vlmm track --video` shows what the tracker sees in it")
        return repetitions

    def examples(self, path: Path, label: str) -> list[Trajectory]:
        """What a file teaches. In the folder of a `label` it is cut, unless it is a CSV file that is cut already."""
        if not label:
            return self.trajectories(path, labelled=True)
        if is_table(path) and (len((file := read_sequences(path)).sequences) > 1 or any(file.labels().values())):
            return [trajectory._replace(label=label) for trajectory in self.trajectories(path)]
        return self.repetitions(path, label)

    def _tracked(self, recording: Recording) -> list[Trajectory]:
        trajectories = [trajectory._replace(sequence=recording.name) for trajectory in gather(self.track(recording))]
        if not trajectories:
            raise InputError(f"no hand was found in {recording.name}")
        return trajectories


def find_recordings(path: Path) -> list[tuple[Path, str]]:
    """The recordings at `path`, each with the label that its folder gives it.

    A folder of folders holds one for each label, and recordings beside them are unlabelled motion. A folder that holds
    only recordings is itself a label's.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not _is_plain_folder(path):
        return [(path, "")]
    entries = _entries(path)
    if not any(map(_is_plain_folder, entries)):
        return [(entry, _label_of(path)) for entry in entries]
    return [
        (recording, _label_of(entry) if recording != entry else "")
        for entry in entries
        for recording in (_entries(entry) if _is_plain_folder(entry) else [entry])
    ]


def _is_plain_folder(path: Path) -> bool:
    return path.is_dir() and not is_bag(path)


def _label_of(folder: Path) -> str:
    return unicodedata.normalize("NFC", folder.resolve().name)


def _entries(folder: Path) -> list[Path]:
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    entries = sorted(entry for entry in visible if entry.is_dir() or entry.suffix.lower() not in NOT_RECORDINGS)
    if not entries:
        raise InputError(f"{folder} holds no video, bag or CSV file")
    return entries
