"""One pass over a recording, in which the loop runs closed and, if asked, open beside it."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.log import Recorder, TrackLog
from vlmm_ros.evaluation.staging import Tracking
from vlmm_ros.gestures.model import Model
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.sources import Recording
from vlmm_ros.settings import Settings
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.tracking.types import Detections, Gesture
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.geometry import Camera

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """What is evaluated, and how inputs are read. It is the same for every input of a run."""

    settings: Settings
    model: Model | None = None
    feedback_delay: float = 0.0
    image_topic: str | None = None
    depth_topic: str | None = None
    tolerance: float | None = None  # in the truth's unit; None for one that suits it

    def closed_loop(self) -> Tracking:
        """Gestures do not affect the forecasts, so none is looked for."""
        pipeline = Pipeline(self.model and Model(self.model.motion), self.settings, feedback_delay=self.feedback_delay)
        return lambda observation: step.hands if (step := pipeline.update(observation)) else None

    def open_loop(self) -> Tracking:
        """Without feedback no other stage affects the tracker, so none is run."""
        return HandTracker(self.settings.hand_tracker).update


@dataclass(frozen=True)
class Playback:
    logs: tuple[TrackLog, ...]  # with feedback, and then perhaps without
    gestures: tuple[Gesture, ...]
    cpu_seconds: dict[str, float]  # by stage, with feedback
    camera: Camera | None  # of the last frame, if there are pictures

    @property
    def seconds(self) -> float:
        return float(np.maximum(np.diff(self.logs[0].times), 0).sum())


def play(recording: Recording, setup: Setup, both_ways: bool, on_frame: Callable[[], object]) -> Playback:
    pipeline = Pipeline(setup.model, setup.settings, feedback_delay=setup.feedback_delay)
    open_loop = setup.open_loop() if both_ways else None
    closed, opened = Recorder(), Recorder()
    gestures: list[Gesture] = []
    observation, reading, since = None, 0.0, time.process_time()
    for observation in recording.observations:
        reading += time.process_time() - since
        if step := pipeline.update(observation):
            closed.add(step.hands)
            gestures += step.gestures
        if open_loop and (hands := open_loop(observation)):
            opened.add(hands)
        on_frame()
        since = time.process_time()

    logs = (closed.log(), opened.log()) if both_ways else (closed.log(),)
    if not len(logs[0].times):
        raise InputError("it has no frame that can be used")
    camera = Camera.of(observation, setup.settings.hand_tracker.mirrored) if isinstance(observation, Frame) else None
    if both_ways and isinstance(observation, Detections) and observation.identities is not None:
        log.warning("it says which hand is which, so the identity figures are its own, with or without feedback")
    return Playback(logs, tuple(gestures), {"reading": reading, **pipeline.cpu_seconds}, camera)
