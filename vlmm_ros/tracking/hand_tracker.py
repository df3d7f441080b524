"""The first stage: camera frames, or any detector's positions, to hands with stable ids."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.parameters import parameter
from vlmm_ros.tracking.clock import Tick
from vlmm_ros.tracking.tracker import Tracker, TrackerParameters
from vlmm_ros.tracking.types import Detections, Ellipse, Forecasts, Hands, Range, Sighting
from vlmm_ros.vision import colour
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.geometry import Camera
from vlmm_ros.vision.skin import DEFAULT, SkinModel


@dataclass(frozen=True)
class HandTrackerParameters(TrackerParameters):
    max_hands: int = parameter(2, "Most hands reported from a camera: two for each person.", (1, 16))
    mirrored: bool = parameter(False, "The image is flipped left to right, as in a selfie view.")
    plane_depth: float = parameter(1.5, "Metres from the camera at which hands lie if there is no depth.", (0.05, 20.0))
    skin_model: str = parameter("", "A file from `vlmm calibrate`. Empty for the table that ships.")


class HandTracker:
    """Call `update` once a frame."""

    def __init__(self, parameters: HandTrackerParameters | None = None, epoch: int = 0) -> None:
        self._parameters = parameters or HandTrackerParameters()
        self._skin = SkinModel.load(Path(self._parameters.skin_model or DEFAULT))
        self._linker = Tracker(self._parameters, epoch)
        self._tracker = Tracker(self._parameters, epoch, least_reach=0.35)
        self._background: Array | None = None
        self._mask: Array | None = None

    def update(self, observation: Frame | Detections, forecasts: Forecasts | None = None) -> Hands | None:
        """Every live track at this frame, or None if the frame is a straggler. `forecasts` is the newest received."""
        if isinstance(observation, Detections):
            return self._linker.update(observation, forecasts)
        yuv = colour.log_yuv(observation.picture.bgr((160, 120)))
        tick = self._tracker.advance(observation.t, forecasts)
        if tick is Tick.DROP:
            return None
        if tick is Tick.RESET or self._background is None:
            self._background = yuv.astype(np.float32)
        changed = np.abs(yuv - self._background).sum(axis=0) > 40
        self._mask = ((self._skin.table.take(colour.cells(yuv)) > 170) & changed).astype(np.uint8) * 255
        _, _, stats, centres = cv2.connectedComponentsWithStats(cv2.medianBlur(self._mask, 3))
        camera, distance = Camera.of(observation, self._parameters.mirrored), self._parameters.plane_depth
        scale, sightings = np.divide(observation.picture.size, (160, 120)), []
        for blob in 1 + np.argsort(-stats[1:, 4])[: self._parameters.max_hands]:
            if stats[blob, 4] >= 20:
                (u, v), radius = centres[blob] * scale, np.sqrt(stats[blob, 4] * scale.prod() / np.pi)
                covariance = camera.lift_covariance(u, v, distance, np.eye(2) * radius**2 / 16, 1e-6)
                ellipse = Ellipse(u, v, radius, radius, 0.0)
                sightings.append(Sighting(camera.lift(u, v, distance), covariance, ellipse, Range.ASSUMED))
        self._tracker.observe(sightings, self._parameters.max_hands)
        return self._tracker.hands(camera.frame_id)

    def skin_mask(self) -> Array | None:
        """(h, w) uint8 evidence of hands in the last frame, at a reduced size; None before the first frame."""
        return self._mask
