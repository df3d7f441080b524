"""The node that forecasts every hand and recognises one-handed gestures."""

from vlmm_ros import msg
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.stages import GestureRecognizer
from vlmm_ros.messages import build_ros, predictions_message
from vlmm_ros.nodes.base import RELIABLE
from vlmm_ros.nodes.recognition import RecognitionNode
from vlmm_ros.settings import GestureRecognizerSettings
from vlmm_ros.tracking.types import Hands, Spotted


class GestureRecognizerNode(RecognitionNode[GestureRecognizerSettings]):
    def __init__(self) -> None:
        super().__init__("gesture_recognizer", GestureRecognizerSettings(), "gestures")
        self._predictions = self.create_publisher(msg.PredictionArray, "predictions", RELIABLE)

    def start_stage(self, model: Model | None, settings: GestureRecognizerSettings) -> None:
        self._stage = GestureRecognizer(model, settings)

    def spot(self, hands: Hands) -> Spotted:
        forecasts, spotted = self._stage.update(hands)
        self._predictions.publish(predictions_message(build_ros, forecasts, hands.frame_id))
        return spotted
