"""tracks.csv and gestures.csv, written row by row."""

from contextlib import ExitStack
from pathlib import Path

from vlmm_ros.pipeline import Step
from vlmm_ros.recordings.tables import as_text, writing_csv
from vlmm_ros.tracking.types import Detections
from vlmm_ros.vision.frame import Frame

FILES = ("tracks.csv", "gestures.csv")


class ResultWriter(ExitStack):
    """Both files appear in `folder` when the `with` block ends without an error."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._tracks, self._gestures = (self.enter_context(writing_csv(folder / name)) for name in FILES)
        self._gestures.writerow(["sequence", "t", "start", "end", "label", "confidence", "ids"])
        self._has_header = False

    def write(self, sequence: str, frame: int, observation: Frame | Detections, step: Step) -> None:
        """Add one frame. Time and ids begin anew with each epoch, so each later one is a sequence of its own."""
        if not self._has_header:
            axes = "xyz" if isinstance(observation, Frame) else "xyz"[: observation.positions.shape[1]]
            pixel = "uv" if isinstance(observation, Frame) else ""
            self._tracks.writerow(["sequence", "frame", "t", "id", "hand", "state", *axes, "radius", *pixel])
            self._has_header = True
        sequence = as_text(f"{sequence}#{step.hands.epoch + 1}" if step.hands.epoch else sequence)
        t = round(step.hands.t, 6)
        for hand in step.hands.hands:
            numbers = [f"{value:.9g}" for value in hand.position.tolist()]
            numbers.append(f"{hand.radius:.4g}")
            if hand.ellipse:
                numbers += f"{hand.ellipse.u:.1f}", f"{hand.ellipse.v:.1f}"
            self._tracks.writerow([sequence, frame, t, hand.id, as_text(hand.name), hand.state.value, *numbers])
        for gesture in step.gestures:
            times = (round(float(time), 6) for time in (gesture.t, gesture.start, gesture.end))
            ids = " ".join(map(str, gesture.ids))
            self._gestures.writerow([sequence, *times, as_text(gesture.label), f"{gesture.confidence:.3f}", ids])
