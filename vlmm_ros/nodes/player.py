"""The node that publishes a video, a webcam, a bag or the synthetic scene as a camera driver would."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration

from vlmm_ros.errors import InputError
from vlmm_ros.files import camera_or_path
from vlmm_ros.messages import build_ros, detections_message, frame_messages
from vlmm_ros.msg import HandArray, PredictionArray
from vlmm_ros.nodes.base import NEWEST, RELIABLE, BaseNode
from vlmm_ros.recordings.sources import open_input
from vlmm_ros.settings import PlayerSettings
from vlmm_ros.simulation.scripts import demo_scene
from vlmm_ros.tracking.types import Detections
from vlmm_ros.vision.frame import Frame

LONGEST_PAUSE = 2.0
"""Seconds between two frames. Stamps further apart are a jump of the clock, which is not worth sitting through."""
PATIENCE = 2.0
"""Seconds that lock-step waits for an answer, since the tracker gives none to a frame that it refuses."""
POLL = 0.1
"""Seconds between looks at who is listening, before the first frame."""

Pauses = Iterator[float]
"""Work to be done in a timer. It yields the seconds until it goes on, so that other callbacks run meanwhile."""


class PlayerNode(BaseNode[PlayerSettings]):
    def __init__(self) -> None:
        super().__init__("player", PlayerSettings())
        self._source = camera_or_path(self.settings.source) if self.settings.source else None
        self._outlets: dict[str, Any] = {}
        self._absent = {f"{self.get_namespace().rstrip('/')}/{name}" for name in self.settings.wait_for.split()}
        self._awaited = ""
        self._unanswered: dict[str, Any] = {}  # the stamp that is expected on each topic
        self._published = 0
        if self.settings.lockstep:
            for kind, topic in (HandArray, "hands"), (PredictionArray, "predictions"):
                self.listen(kind, topic, partial(self._on_answer, topic), NEWEST, required=False)
        self._play_on = self._play()
        self._timer = self.create_timer(POLL, self._resume, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def awaited(self) -> str:
        return self._awaited

    def report(self) -> dict[str, str]:
        return {"source": self.settings.source or "the synthetic scene", "frames": str(self._published)}

    def _resume(self) -> None:
        if (pause := next(self._play_on, None)) is None:
            self.stop()
        else:
            self._wake_in(pause)

    def _wake_in(self, seconds: float) -> None:
        self._timer.timer_period_ns = max(1, round(seconds * 1e9))
        self._timer.reset()

    def _play(self) -> Pauses:
        observations = self._open()
        if (first := next(observations, None)) is None:
            raise InputError(f"{self.settings.source} has no frames")
        yield from self._await_audience(_messages(first))
        if isinstance(self._source, int):  # a camera sets its own pace, and its first frame is old by now
            for frame in observations:
                self._publish(_messages(frame))
                yield 0.0
        yield from self._play_once(chain([first], observations))
        while self.settings.loop:
            yield from self._play_once(self._open())
        for publisher in self._outlets.values():
            publisher.wait_for_all_acked(Duration(seconds=PATIENCE))
        self.get_logger().info(f"Played {self._published} frames")

    def _open(self) -> Iterator[Frame | Detections]:
        if self._source is None:
            return iter(demo_scene())
        recordings = open_input(self._source, self.settings.image_topic or None, self.settings.depth_topic or None)
        return chain.from_iterable(each.observations for each in recordings)

    def _await_audience(self, messages: dict[str, Any]) -> Pauses:
        """A node's diagnostics show that it has started, and that it has had a second to discover its peers."""
        *_, main = (self._outlet(topic, message) for topic, message in messages.items())
        diagnostics = self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, RELIABLE)
        while self._absent or main.get_subscription_count() < self.settings.subscribers:
            self._awaited = ", ".join(sorted(self._absent)) or f"a subscriber to {main.topic_name}"
            yield POLL
        self._awaited = ""
        self.destroy_subscription(diagnostics)

    def _play_once(self, observations: Iterable[Frame | Detections]) -> Pauses:
        due, previous = monotonic(), math.inf
        for observation in observations:
            messages = _messages(observation)  # made while the nodes work on the last one
            yield from self._await_answers()
            pause = min(max(observation.t - previous, 0.0), LONGEST_PAUSE) / self.settings.rate
            due, previous = max(due + pause, monotonic()), observation.t  # a burst to catch up would only be dropped
            yield from _until(due)
            self._publish(messages)
            yield 0.0
        yield from self._await_answers()

    def _await_answers(self) -> Pauses:
        return _until(monotonic() + PATIENCE, lambda: not self._unanswered)

    def _publish(self, messages: dict[str, Any]) -> None:
        for topic, message in messages.items():
            self._outlet(topic, message).publish(message)
        self._unanswered = {topic: message.header.stamp for topic in self.traffic if self._is_offered(topic)}
        self._published += 1

    def _is_offered(self, topic: str) -> bool:
        return self.count_publishers(self.traffic[topic].topic) > 0

    def _outlet(self, topic: str, message: Any) -> Any:
        if topic not in self._outlets:
            self._outlets[topic] = self.create_publisher(type(message), topic, RELIABLE)
        return self._outlets[topic]

    def _on_diagnostics(self, message: Any) -> None:
        self._absent -= {status.name for status in message.status}

    def _on_answer(self, topic: str, message: Any) -> None:
        if self._unanswered.get(topic) == message.header.stamp:
            del self._unanswered[topic]
            if not self._unanswered:
                self._wake_in(0.0)


def _messages(observation: Frame | Detections) -> dict[str, Any]:
    """By topic, ending with the one that the tracker answers."""
    if isinstance(observation, Detections):
        return {"detections": detections_message(build_ros, observation)}
    # The reader has paired depth with colour already. Equal stamps make the tracker pair them alike, and at once.
    depth = observation.depth and replace(observation.depth, t=observation.t)
    return frame_messages(build_ros, replace(observation, depth=depth))


def _until(deadline: float, done: Callable[[], bool] = lambda: False) -> Pauses:
    while not done() and (left := deadline - monotonic()) > 0:
        yield left
