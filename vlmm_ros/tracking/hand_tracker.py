"""The first stage: camera frames, or any detector's positions, to hands with stable ids."""

from dataclasses import dataclass
from pathlib import Path

import cv2

from vlmm_ros.arrays import Array
from vlmm_ros.parameters import parameter
from vlmm_ros.tracking.camera_tracker import CameraTracker, working_size
from vlmm_ros.tracking.clock import Tick
from vlmm_ros.tracking.tracker import Tracker, TrackerParameters
from vlmm_ros.tracking.types import Detections, Forecasts, Hands
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.skin import DEFAULT, SkinModel

_REACH = 0.35  # metres in a large hand movement


@dataclass(frozen=True)
class HandTrackerParameters(TrackerParameters):
    max_hands: int = parameter(2, "Most hands reported from a camera: two for each person.", (1, 16))
    mirrored: bool = parameter(False, "The image is flipped left to right, as in a selfie view.")
    plane_depth: float = parameter(1.5, "Metres from the camera at which hands lie if there is no depth.", (0.05, 20.0))
    skin_model: str = parameter("", "A file from `vlmm calibrate`. Empty for the table that ships.")


class HandTracker:
    """Call `update` once a frame. The epoch is renewed whenever positions change their meaning."""

    def __init__(self, parameters: HandTrackerParameters | None = None, epoch: int = 0) -> None:
        self._parameters = parameters or HandTrackerParameters()
        self._skin = SkinModel.load(Path(self._parameters.skin_model or DEFAULT).expanduser())
        self._tracker = Tracker(self._parameters, epoch)
        self._source: tuple[object, ...] | None = None
        self._camera: CameraTracker | None = None

    def update(self, observation: Frame | Detections, forecasts: Forecasts | None = None) -> Hands | None:
        """Every live track at this frame, or None if the frame is a straggler. `forecasts` is the newest received."""
        if isinstance(observation, Detections):
            self._listen_to((), least_reach=0.0)
            return self._tracker.update(observation, forecasts)

        frame, chosen = observation, self._parameters
        bgr = frame.picture.bgr(working_size(frame.picture.size))  # first, since a damaged image raises here
        self._listen_to((frame.pose and frame.pose.frame_id, frame.depth is None, bgr.shape), _REACH)
        tick = self._tracker.advance(frame.t, forecasts)
        if tick is Tick.DROP:
            return None
        if tick is Tick.RESET or self._camera is None:
            self._camera = CameraTracker(self._skin, bgr, chosen.max_hands, chosen.mirrored, chosen.plane_depth)
        return self._camera.update(frame, bgr, self._tracker)

    def skin_mask(self) -> Array | None:
        """(h, w) uint8, 255 on what may be hands and arms in the last frame, at a reduced size; None before that."""
        return (
            None if self._camera is None else cv2.threshold(self._camera.segmenter.skin, 127, 255, cv2.THRESH_BINARY)[1]
        )

    def skin_sample(self) -> tuple[Array, Array, Array] | None:
        """For calibration, a few times a second: the last frame, small, with masks of sure skin and sure non-skin."""
        return None if self._camera is None else self._camera.segmenter.sample()

    def _listen_to(self, source: tuple[object, ...], least_reach: float) -> None:
        if source != self._source:
            epoch = self._tracker.epoch + (self._source is not None)
            self._tracker, self._source, self._camera = Tracker(self._parameters, epoch, least_reach), source, None
