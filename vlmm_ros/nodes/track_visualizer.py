"""The node that draws hands, forecasts and gestures for rviz. It works only while something listens."""

from collections import deque
from typing import Any

from visualization_msgs.msg import MarkerArray

from vlmm_ros.markers import DEFAULT_FRAME, MarkerDrawer
from vlmm_ros.messages import build_ros, read_gesture, read_hands, read_predictions
from vlmm_ros.msg import Gesture, HandArray, PredictionArray
from vlmm_ros.nodes.base import NEWEST, RELIABLE, STREAM, BaseNode
from vlmm_ros.settings import TrackVisualizerSettings

BACKLOG = 16
"""Gestures, or candidates, that are kept until the next frame is drawn."""
FOLLOW_PERIOD = 0.5
"""Seconds between looks at whether anything listens."""


class TrackVisualizerNode(BaseNode[TrackVisualizerSettings]):
    def __init__(self) -> None:
        super().__init__("track_visualizer", TrackVisualizerSettings(), adjustable=True)
        self.adjust(self.settings)
        self._frame = ""
        self._predictions: deque[Any] = deque(maxlen=1)
        self._gestures: deque[Any] = deque(maxlen=BACKLOG)
        self._candidates: deque[Any] = deque(maxlen=BACKLOG)
        self._markers = self.create_publisher(MarkerArray, "markers", RELIABLE)
        self.listen(HandArray, "hands", self._on_hands)
        self._extras: list[Any] = []
        self.every(FOLLOW_PERIOD, self._follow_audience)

    def adjust(self, settings: TrackVisualizerSettings) -> None:
        self._drawer = MarkerDrawer(build_ros, settings.trail, settings.size)

    def _follow_audience(self) -> None:
        """Even receiving costs CPU, so all but the hands are heard only while they will be drawn."""
        if not self._markers.get_subscription_count():
            while self._extras:
                self.destroy_subscription(self._extras.pop())
        elif not self._extras:
            self._extras = [
                self.create_subscription(kind, topic, self.guard(topic, queue.append, required=False), qos)
                for kind, topic, queue, qos in (
                    (PredictionArray, "predictions", self._predictions, NEWEST),
                    (Gesture, "gestures", self._gestures, RELIABLE),
                    (Gesture, "two_hand_gestures", self._gestures, RELIABLE),
                    (Gesture, "gesture_candidates", self._candidates, STREAM),
                )
            ]

    def _on_hands(self, message: Any) -> None:
        if (frame := message.header.frame_id or DEFAULT_FRAME) != self._frame:
            self._frame = frame
            self.get_logger().info(f"Drawing in the frame '{frame}'")  # hands.launch.py reads this line, for rviz
        if self._markers.get_subscription_count():
            gestures, candidates = (map(read_gesture, _taken(each)) for each in (self._gestures, self._candidates))
            forecasts = read_predictions(self._predictions[0]) if self._predictions else None
            self._markers.publish(self._drawer.draw(read_hands(message), forecasts, gestures, candidates))


def _taken(queue: deque[Any]) -> list[Any]:
    return [queue.popleft() for _ in range(len(queue))]
