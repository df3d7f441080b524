"""The live view of `vlmm track --show`."""

import os
import signal
import sys
import time

import cv2

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError

TITLE = "vlmm"
QUIT_KEYS = (ord("q"), 27)  # and Esc
LONGEST_WAIT = 0.2  # s, so that a gap in a recording does not freeze the view


class Window:
    """Shows images no faster than their stamps. Q or Esc does what Ctrl-C does."""

    def __init__(self) -> None:
        # The desktop build of OpenCV aborts the process when it finds no display.
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise InputError("--show needs a display; --video writes the same view to a file")
        try:
            cv2.namedWindow(TITLE)
        except cv2.error as error:
            raise InputError(
                "--show needs OpenCV's desktop build: pip uninstall opencv-python-headless; pip install opencv-python"
            ) from error
        self._shown = (0.0, 0.0)  # the last image's stamp, and when it was due

    def show(self, t: float, image: Array) -> None:
        stamp, due = self._shown
        due = max(due + min(t - stamp, LONGEST_WAIT), now := time.monotonic())
        self._shown = t, due
        cv2.imshow(TITLE, image)
        if cv2.waitKey(max(1, int(1000 * (due - now)))) & 0xFF in QUIT_KEYS:
            signal.raise_signal(signal.SIGINT)
