"""Runs jobs side by side, each in a process of its own, so that not even a crash in a decoder loses the others."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from ctypes import c_longlong
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.jobs import Job
from vlmm_ros.evaluation.playback import Setup
from vlmm_ros.evaluation.scores import Scores

_POLL = 0.25  # s between reports of progress


class Outcome(NamedTuple):
    job: Job
    scores: Scores | None
    error: str = ""  # why there are no scores
    resumed: bool = False


class _Worker(NamedTuple):
    job: Job
    process: multiprocessing.Process
    frames: c_longlong


def run_jobs(
    jobs: Sequence[Job], setup: Setup, at_once: int, on_progress: Callable[[int], object]
) -> Iterator[Outcome]:
    """Each job's outcome, as it comes. `on_progress` is told how many frames have been read in all."""
    waiting: deque[Job] = deque()
    for job in jobs:
        if scores := job.kept():
            yield Outcome(job, scores, resumed=True)
        else:
            waiting.append(job)

    running: dict[Connection, _Worker] = {}
    frames = 0
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job, counter = waiting.popleft(), multiprocessing.RawValue(c_longlong)
                receiver, sender = multiprocessing.Pipe(duplex=False)
                process = multiprocessing.Process(target=_work, args=(job, setup, sender, counter), daemon=True)
                process.start()
                sender.close()
                running[receiver] = _Worker(job, process, counter)
            wait(list(running), _POLL)
            for receiver in [receiver for receiver in running if receiver.poll()]:
                outcome = _collect(running[receiver], receiver)
                frames += running.pop(receiver).frames.value
                yield outcome
            on_progress(frames + sum(worker.frames.value for worker in running.values()))
    finally:
        for worker in running.values():
            worker.process.terminate()
            worker.process.join()


def _work(job: Job, setup: Setup, sender: Connection, frames: c_longlong) -> None:
    def count() -> None:
        frames.value += 1

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    with suppress(KeyboardInterrupt, BrokenPipeError):  # the command turns SIGTERM into the first
        try:
            sender.send(Outcome(job, job.run(setup, count)))
        except (InputError, OSError) as error:
            sender.send(Outcome(job, None, job.about(str(error))))


def _collect(worker: _Worker, receiver: Connection) -> Outcome:
    with receiver:
        try:
            outcome = receiver.recv()
        except (EOFError, OSError):
            outcome = None
    worker.process.join()
    return outcome or Outcome(
        worker.job, None, worker.job.about(f"its process died with status {worker.process.exitcode}")
    )
