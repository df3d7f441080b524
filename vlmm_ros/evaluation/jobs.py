"""One input's evaluation as a unit of work, whose result is kept so that a stopped run can resume."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from logging.handlers import BufferingHandler
from pathlib import Path

import vlmm_ros
from vlmm_ros import archive
from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.playback import Setup
from vlmm_ros.evaluation.replay import score_input
from vlmm_ros.evaluation.scores import Scores
from vlmm_ros.evaluation.truth import has_columns, truth_paths
from vlmm_ros.recordings.bags import is_bag
from vlmm_ros.recordings.lessons import find_recordings
from vlmm_ros.recordings.sources import recording_name

_KIND, _VERSION = "evaluation result", 1
_MOST_WARNINGS = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Kept:
    key: str
    scores: Scores


@dataclass(frozen=True)
class Job:
    path: Path
    truth: tuple[Path, ...]
    key: str  # changes with anything on which the scores depend
    store: Path

    def about(self, message: str) -> str:
        """`message` as one line that names the input."""
        return " ".join((message if message.startswith(str(self.path)) else f"{self.path}: {message}").split())

    def kept(self) -> Scores | None:
        """The scores that a run of this very job has left."""
        with suppress(InputError):
            kept = archive.load(self.store, _Kept, _KIND, _VERSION)
            return kept.scores if kept.key == self.key else None
        return None

    def run(self, setup: Setup, on_frame: Callable[[], object]) -> None:
        """Score the input and keep the result. Warnings go into it, and so are shown again on resuming."""
        logger, handler = logging.getLogger(vlmm_ros.__name__), BufferingHandler(_MOST_WARNINGS)
        logger.addHandler(handler)
        logger.propagate = False
        try:
            scores = score_input(self.path, self.truth, setup, on_frame)
        finally:
            logger.removeHandler(handler)
            logger.propagate = True
        scores = replace(scores, warnings=tuple(dict.fromkeys(record.getMessage() for record in handler.buffer)))
        archive.save(self.store, _Kept(self.key, scores), _KIND, _VERSION)


def plan(inputs: Sequence[Path], truth: Sequence[Path], setup_key: str, folder: Path) -> list[Job]:
    """A job for each distinct input. `setup_key` stands for all that the jobs share, and `folder` keeps results."""
    paths = {path.resolve(): path for given in inputs for path in _recordings(given, truth)}
    jobs = []
    for resolved, path in paths.items():
        own = truth_paths(truth, path)
        key = digest(repr((setup_key, _code(), _state([resolved, *resolved.rglob("*")]), _state(own))).encode())
        jobs.append(Job(path, tuple(own), key, folder / f"{digest(bytes(resolved))[:24]}.npz"))
    if not jobs:
        raise InputError(f"{inputs[0]} holds no video, bag or CSV file")
    if truth:
        _check_truth(jobs, truth)
    return jobs


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _recordings(given: Path, truth: Sequence[Path]) -> list[Path]:
    """`given` itself, unless it is a folder of recordings. The truth may lie among those."""
    if not given.is_dir() or is_bag(given):
        return [given]
    found = [path for path, _ in find_recordings(given)]
    others = {each.resolve() for path in found for each in truth_paths(truth, path)}
    return [path for path in found if path.resolve() not in others]


@cache
def _code() -> str:
    """Stands for the code that this process runs, and the skin table that ships with it."""
    files = (path for path in Path(vlmm_ros.__file__).parent.rglob("*") if path.suffix in (".py", ".npz"))
    return digest(repr(_state(files)).encode())


def _state(paths: Iterable[Path]) -> list[tuple[str, int, int, int]]:
    """Changes whenever one of the files does: unlike its modification time, a file's change time cannot be set."""
    files = ((str(path.resolve()), path.stat()) for path in paths if path.is_file())
    return sorted((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in files)


def _check_truth(jobs: Sequence[Job], given: Sequence[Path]) -> None:
    """Refuse truth that fits no input, or that could belong to either of two."""
    if not any(job.truth for job in jobs):
        name = recording_name(jobs[0].path)
        raise InputError(f"{given[0]} has no truth for any input: expected {name}.csv or {name}.gestures.csv there")
    # A video and a bag of one name, side by side, are one recording.
    users: dict[Path, set[tuple[Path, str]]] = defaultdict(set)
    for job in jobs:
        for file in job.truth:
            users[file].add((job.path.resolve().parent, recording_name(job.path)))
    for file, recordings in users.items():
        if len({name for _, name in recordings}) < len(recordings):
            raise InputError(f"{file} fits several inputs of the same name; rename them, or evaluate them apart")
        if len(recordings) > 1 and not has_columns(file, ["sequence"]):
            raise InputError(f"{file} cannot be the truth of several inputs; give a folder with a NAME.csv for each")
    for job in jobs:
        if not job.truth:
            log.warning("%s: there is no truth of that name, so it is evaluated without", job.path)
