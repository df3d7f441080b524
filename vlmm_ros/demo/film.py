"""The demo's annotated video, with the runs side by side."""

from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.messages.basics import nanoseconds_of
from vlmm_ros.recordings.video import VideoWriter
from vlmm_ros.tracking.overlay import Overlay
from vlmm_ros.vision.frame import Frame

if TYPE_CHECKING:
    from vlmm_ros.nodes.rehearsal import Heard

PANEL_HEIGHT, TITLE_HEIGHT = 480, 36


def write_film(path: Path, frames: Iterable[Frame], runs: Mapping[str, "Heard"]) -> None:
    panels = [_Panel(title, heard) for title, heard in runs.items()]
    with VideoWriter(path) as video:
        for frame in frames:
            video.write(frame.t, np.hstack([panel.draw(frame) for panel in panels]))


class _Panel:
    def __init__(self, title: str, heard: "Heard") -> None:
        self._title, self._overlay = title, Overlay()
        self._hands = {nanoseconds_of(each.t): each for each in heard.hands}
        self._forecasts = {nanoseconds_of(each.t): each for each in heard.forecasts}
        self._coming = deque(heard.gestures)

    def draw(self, frame: Frame) -> Array:
        stamp = nanoseconds_of(frame.t)
        if hands := self._hands.get(stamp):
            gestures = [self._coming.popleft() for each in tuple(self._coming) if each.t <= hands.t]
            image = self._overlay.draw(frame, hands, self._forecasts.get(stamp), gestures)
        else:
            image = frame.picture.bgr()
        width, height = frame.picture.size
        image = cv2.resize(image, (round(width * PANEL_HEIGHT / height), PANEL_HEIGHT), interpolation=cv2.INTER_AREA)
        image = cv2.copyMakeBorder(image, TITLE_HEIGHT, 0, 2, 2, cv2.BORDER_CONSTANT, value=(32, 32, 32))
        cv2.putText(image, self._title, (12, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2, cv2.LINE_AA)
        return image
