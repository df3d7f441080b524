"""Paths as users give them, and output that appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the suffix of `path`, and move the file written there to `path` on success.

    After an error or an interruption, whatever was at `path` is untouched, and folders made for it are gone.
    """
    path = path.resolve()
    new_folders = [folder for folder in path.parents if not folder.exists()]
    scratch = path.parent / f".{path.name}.{os.getpid()}.partial"
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch)
        for folder in new_folders:
            if not any(folder.iterdir()):
                folder.rmdir()


def camera_or_path(argument: str) -> Path | int:
    """A number is a camera's index, unless a file has that name."""
    return (
        int(argument) if argument.isdecimal() and len(argument) < 4 and not Path(argument).exists() else Path(argument)
    )
