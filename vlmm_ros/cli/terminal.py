"""What commands need of the terminal: a progress bar, and Ctrl-C as the ordinary end of a live run."""

import logging
import signal
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from vlmm_ros.errors import InputError

T = TypeVar("T")


def progress(items: Iterable[T], unit: str, total: int | None = None) -> Iterable[T]:
    """`items`, with a bar on a terminal that is gone when they are."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", leave=False, delay=0.5)


def until_interrupted(items: Iterable[T]) -> Iterator[T]:
    """`items` until Ctrl-C, SIGTERM or a lost camera. The signals stay caught: a second must not spoil the output."""
    interrupted: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: interrupted.append(number))
    try:
        for item in items:
            if interrupted:
                return
            yield item
    except InputError as error:
        logging.getLogger(__name__).warning("%s", error)
