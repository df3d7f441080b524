"""The node that recognises two-handed gestures."""

from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.stages import TwoHandClassifier
from vlmm_ros.nodes.recognition import RecognitionNode
from vlmm_ros.settings import TwoHandClassifierSettings
from vlmm_ros.tracking.types import Hands, Spotted


class TwoHandClassifierNode(RecognitionNode[TwoHandClassifierSettings]):
    def __init__(self) -> None:
        super().__init__("two_hand_classifier", TwoHandClassifierSettings(), "two_hand_gestures")

    def start_stage(self, model: Model | None, settings: TwoHandClassifierSettings) -> None:
        self._stage = TwoHandClassifier(model, settings)

    def spot(self, hands: Hands) -> Spotted:
        return self._stage.update(hands)
