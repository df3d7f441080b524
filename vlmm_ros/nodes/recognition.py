"""What the two recognisers share: the model, which can be swapped live, and the way events are published."""

from pathlib import Path
from typing import Any, TypeVar

from vlmm_ros import msg
from vlmm_ros.gestures.model import Model
from vlmm_ros.messages import build_ros, gesture_message, read_hands
from vlmm_ros.nodes.base import RELIABLE, BaseNode
from vlmm_ros.settings import ModelSettings
from vlmm_ros.tracking.types import Hands, Spotted

WithModel = TypeVar("WithModel", bound=ModelSettings)


class RecognitionNode(BaseNode[WithModel]):
    """Hears `hands`, and announces gestures on `topic`."""

    def __init__(self, name: str, defaults: WithModel, topic: str) -> None:
        super().__init__(name, defaults, adjustable=True)
        self.adjust(self.settings)
        self._announced = 0
        self._gestures = self.create_publisher(msg.Gesture, topic, RELIABLE)
        self._candidates = self.create_publisher(msg.Gesture, "gesture_candidates", RELIABLE)
        self.listen(msg.HandArray, "hands", self._on_hands)

    def start_stage(self, model: Model | None, settings: WithModel) -> None:
        raise NotImplementedError

    def spot(self, hands: Hands) -> Spotted:
        raise NotImplementedError

    def adjust(self, settings: WithModel) -> None:
        self.start_stage(Model.load(Path(settings.model).expanduser()) if settings.model else None, settings)
        self.get_logger().info(
            f"Loaded {settings.model}" if settings.model else "No gesture is recognised until `model` is set"
        )

    def report(self) -> dict[str, str]:
        return {"model": self.settings.model, "gestures": str(self._announced)}

    def _on_hands(self, message: Any) -> None:
        hands = read_hands(message)
        spotted = self.spot(hands)
        for gesture in spotted.gestures:
            self._gestures.publish(gesture_message(build_ros, gesture, hands.frame_id))
            self._announced += 1
            self.get_logger().info(f"Recognised {gesture.label}, with confidence {gesture.confidence:.2f}")
        if spotted.candidate and self._candidates.get_subscription_count():
            self._candidates.publish(gesture_message(build_ros, spotted.candidate, hands.frame_id))
