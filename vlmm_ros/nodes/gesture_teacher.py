"""The node that records repetitions of a gesture, cut at the pauses between them."""

from pathlib import Path
from typing import Any

from vlmm_ros import msg
from vlmm_ros.gestures.cutting import RepetitionCutter
from vlmm_ros.messages import read_hands
from vlmm_ros.nodes.base import RELIABLE, BaseNode
from vlmm_ros.recordings.examples import add_examples, check_examples
from vlmm_ros.settings import GestureTeacherSettings
from vlmm_ros.tracking.types import Trajectory


class GestureTeacherNode(BaseNode[GestureTeacherSettings]):
    def __init__(self) -> None:
        super().__init__("gesture_teacher", GestureTeacherSettings(), adjustable=True)
        self._cutter: RepetitionCutter | None = None
        self.adjust(self.settings)
        self.listen(msg.HandArray, "hands", self._on_hands, RELIABLE)

    def adjust(self, settings: GestureTeacherSettings) -> None:
        path = Path(settings.output).expanduser().resolve()
        check_examples(path)
        self.close()
        self._path, self._recorded = path, 0
        self._cutter = RepetitionCutter(settings.label) if settings.label else None
        self.get_logger().info(
            f"Show {settings.label}, with a pause before and after each repetition"
            if settings.label
            else "Nothing is recorded until `label` is set"
        )

    def close(self) -> None:
        if self._cutter:
            self._save(self._cutter.finish())

    def report(self) -> dict[str, str]:
        return {"label": self.settings.label, "repetitions": str(self._recorded)}

    def _on_hands(self, message: Any) -> None:
        if self._cutter:
            self._save(self._cutter.update(read_hands(message)))
            if self._recorded >= self.settings.repetitions > 0:
                self._cutter = None
                self.stop()

    def _save(self, repetition: Trajectory | None) -> None:
        if repetition:
            [name] = add_examples(self._path, [repetition])
            self._recorded += 1
            seconds = repetition.times[-1] - repetition.times[0]
            self.get_logger().info(f"Added {name} ({seconds:.1f} s) to {self._path}")
