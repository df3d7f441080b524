"""The three stages and their feedback, in one process."""

import time
from collections import deque
from typing import NamedTuple

from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.stages import GestureRecognizer, TwoHandClassifier
from vlmm_ros.settings import Settings
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.tracking.types import Detections, Forecasts, Gesture, Hands
from vlmm_ros.vision.frame import Frame

STAGES = ("hand_tracker", "gesture_recognizer", "two_hand_classifier")

STAMP_TOLERANCE = 1e-4
"""Seconds. Without it, rounding would decide whether a delay of exactly three frames is three or four."""


class Step(NamedTuple):
    """All that the stages make of one frame."""

    hands: Hands
    forecasts: Forecasts
    gestures: tuple[Gesture, ...]
    candidates: tuple[Gesture, ...]


class Pipeline:
    """The same stage objects that the nodes hold, called in turn. Results depend on the input's stamps alone.

    With `feedback`, the tracker gets each forecast on the first later frame that is `feedback_delay` seconds newer.
    """

    def __init__(
        self,
        model: Model | None = None,
        settings: Settings | None = None,
        feedback: bool = True,
        feedback_delay: float = 0.0,
    ) -> None:
        settings = settings or Settings()
        self.tracker = HandTracker(settings.hand_tracker)
        self.recognizer = GestureRecognizer(model, settings.gesture_recognizer)
        self.classifier = TwoHandClassifier(model, settings.two_hand_classifier)
        self.cpu_seconds = dict.fromkeys(STAGES, 0.0)  # a measurement, on which no result depends
        self._feedback = _Link(feedback_delay) if feedback else None

    def update(self, observation: Frame | Detections) -> Step | None:
        """Process one frame. None if its stamp is out of order, so that it was dropped."""
        began = time.process_time()
        hands = self.tracker.update(observation, self._feedback.receive(observation.t) if self._feedback else None)
        tracked = self._charge("hand_tracker", began)
        if hands is None:
            return None
        forecasts, one_handed = self.recognizer.update(hands)
        recognised = self._charge("gesture_recognizer", tracked)
        two_handed = self.classifier.update(hands)
        self._charge("two_hand_classifier", recognised)
        if self._feedback:
            self._feedback.send(forecasts)
        candidates = tuple(spotted.candidate for spotted in (one_handed, two_handed) if spotted.candidate)
        return Step(hands, forecasts, one_handed.gestures + two_handed.gestures, candidates)

    def _charge(self, stage: str, since: float) -> float:
        now = time.process_time()
        self.cpu_seconds[stage] += now - since
        return now


class _Link:
    """The way back from the recogniser to the tracker, which takes `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self._delay = delay - STAMP_TOLERANCE
        self._under_way: deque[Forecasts] = deque()
        self._newest: Forecasts | None = None

    def send(self, forecasts: Forecasts) -> None:
        if self._under_way and self._under_way[0].epoch != forecasts.epoch:
            self._under_way.clear()
        self._under_way.append(forecasts)

    def receive(self, t: float) -> Forecasts | None:
        while self._under_way and t - self._under_way[0].t >= self._delay:
            self._newest = self._under_way.popleft()
        return self._newest
