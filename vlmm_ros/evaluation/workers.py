"""Runs jobs side by side, each in a process of its own, so that not even a crash in a decoder loses the others."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from ctypes import c_longlong
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.jobs import Job
from vlmm_ros.evaluation.playback import Setup
from vlmm_ros.evaluation.scores import Scores

_LONGEST_ERROR = 2000  # characters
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
    with _noting_interrupts() as interrupts, ExitStack() as stack:
        stack.callback(_kill, running)
        while (waiting or running) and not interrupts:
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
    if interrupts:
        raise KeyboardInterrupt


@contextmanager
def _noting_interrupts() -> Iterator[list[int]]:
    """Lists Ctrl-C and SIGTERM. Raised at once, either could be swallowed by the hooks that run around a fork."""
    interrupts: list[int] = []
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda number, _: interrupts.append(number)))
        yield interrupts


def _kill(running: dict[Connection, _Worker]) -> None:
    for worker in running.values():
        worker.process.kill()
        worker.process.join()


def _work(job: Job, setup: Setup, sender: Connection, frames: c_longlong) -> None:
    """Scores go to the job's store. Only a line of error is sent, which cannot block if the parent has gone."""

    def count() -> None:
        frames.value += 1

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        job.run(setup, count)
    except (InputError, OSError) as error:
        sender.send(str(error)[:_LONGEST_ERROR])


def _collect(worker: _Worker, receiver: Connection) -> Outcome:
    error = ""
    with receiver, suppress(EOFError):
        error = receiver.recv()
    worker.process.join()
    if scores := worker.job.kept():
        return Outcome(worker.job, scores)
    error = error or f"its process died with status {worker.process.exitcode}"
    return Outcome(worker.job, None, worker.job.about(error))
