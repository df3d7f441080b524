"""The node that draws hands, forecasts and gestures for rviz. It works only while something listens."""

from collections import deque
from typing import Any

from visualization_msgs.msg import MarkerArray

from vlmm_ros.markers import DEFAULT_FRAME, MarkerDrawer
from vlmm_ros.messages import build_ros, read_gesture, read_hands, read_predictions
from vlmm_ros.msg import Gesture, HandArray, PredictionArray
from vlmm_ros.nodes.base import NEWEST, RELIABLE, BaseNode
from vlmm_ros.settings import TrackVisualizerSettings

BACKLOG = 16
"""Gestures, or candidates, that are kept until the next frame is drawn."""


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
        self.listen(PredictionArray, "predictions", self._predictions.append, NEWEST, required=False)
        self.listen(Gesture, "gestures", self._gestures.append, RELIABLE, required=False)
        self.listen(Gesture, "two_hand_gestures", self._gestures.append, RELIABLE, required=False)
        self.listen(Gesture, "gesture_candidates", self._candidates.append, required=False)

    def adjust(self, settings: TrackVisualizerSettings) -> None:
        self._drawer = MarkerDrawer(build_ros, settings.trail, settings.size)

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
