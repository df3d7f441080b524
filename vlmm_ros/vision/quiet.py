"""Silences the C libraries under OpenCV, which write past Python. We say what went wrong in one line of our own."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STDERR = 2
_ONE_AT_A_TIME = threading.RLock()  # or one thread would restore what another had redirected


@contextmanager
def quiet() -> Iterator[None]:
    """Discard the process's standard error. Keep the block to one call, since other threads are silenced too."""
    with _ONE_AT_A_TIME, Path(os.devnull).open("wb", buffering=0) as nowhere:
        kept = os.dup(_STDERR)
        try:
            os.dup2(nowhere.fileno(), _STDERR)
            yield
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)
