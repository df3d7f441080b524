"""Everything that `vlmm track` writes and shows."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from vlmm_ros.cli.window import Window
from vlmm_ros.errors import InputError
from vlmm_ros.pipeline import Step
from vlmm_ros.recordings.results import FILES, ResultWriter
from vlmm_ros.recordings.video import VideoWriter
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.tracking.overlay import Overlay
from vlmm_ros.tracking.types import Detections
from vlmm_ros.vision.frame import Frame

VIDEO, BAG = "annotated.mp4", "bag"


class TrackOutputs(ExitStack):
    """The files appear in `folder` when the `with` block ends without an error."""

    def __init__(self, folder: Path, *, video: bool, bag: bool, show: bool, mirrored: bool) -> None:
        super().__init__()
        self.paths = [folder / name for name in (*FILES, *[VIDEO] * video, *[BAG] * bag)]
        self._folder = folder
        self._window = Window() if show else None
        self._overlay = Overlay(mirrored) if video or show else None
        self._frames = 0
        self._tracks: set[tuple[str, int, int]] = set()
        self._gestures: Counter[str] = Counter()

    def __enter__(self) -> "TrackOutputs":
        with ExitStack() as opening:
            self._tables = opening.enter_context(ResultWriter(self._folder))
            self._video = self._bag = None
            if (path := self._folder / VIDEO) in self.paths:
                self._video = opening.enter_context(VideoWriter(path))
            if (path := self._folder / BAG) in self.paths:
                from vlmm_ros.recordings.bag_writer import BagWriter

                self._bag = opening.enter_context(BagWriter(path))
            self.push(opening.pop_all())
        return self

    def write(self, sequence: str, number: int, seen: Frame | Detections, step: Step, tracker: HandTracker) -> None:
        self._tables.write(sequence, number, seen, step)
        if self._bag is not None:
            self._bag.write_step(step)
        if self._overlay:
            if not isinstance(seen, Frame):
                raise InputError("--video and --show draw on images, and this input has only positions")
            image = self._overlay.draw(seen, step.hands, step.forecasts, step.gestures, tracker.skin_mask())
            if self._video is not None:
                self._video.write(seen.t, image)
            if self._window:
                self._window.show(seen.t, image)
        self._frames += 1
        self._tracks.update((sequence, step.hands.epoch, hand.id) for hand in step.hands.hands)
        self._gestures.update(gesture.label for gesture in step.gestures)

    def summary(self) -> str:
        gestures = ", ".join(f"{label} {count}" for label, count in sorted(self._gestures.items())) or "none"
        written = ", ".join(path.name for path in self.paths)
        counts = f"Frames: {self._frames}. Tracks: {len(self._tracks)}. Gestures: {gestures}."
        return f"{counts}\nWrote {written} in {self._folder}"
