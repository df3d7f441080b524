"""The node that labels hands in a camera's images or a detector's positions, helped by the forecasts fed back."""

import random
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import Image

from vlmm_ros import msg
from vlmm_ros.errors import InputError
from vlmm_ros.messages import build_ros, hands_message, image_message, read_detections, read_predictions
from vlmm_ros.nodes.base import NEWEST, RELIABLE, BaseNode
from vlmm_ros.nodes.camera import Camera
from vlmm_ros.nodes.health import Cadence
from vlmm_ros.settings import HandTrackerSettings
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.tracking.overlay import Overlay
from vlmm_ros.tracking.types import Detections, Forecasts, Hands
from vlmm_ros.vision.frame import Frame, Picture

if TYPE_CHECKING:
    from vlmm_ros.nodes.transforms import TfPoses

EPOCH_BITS = 48
"""An epoch is random, since a robot's clock may repeat itself after a reboot. This many bits survive JSON."""


class HandTrackerNode(BaseNode[HandTrackerSettings]):
    def __init__(self) -> None:
        super().__init__("hand_tracker", HandTrackerSettings(), adjustable=True)
        self._tf: TfPoses | None = None
        self._forecasts: Forecasts | None = None
        self._cadence = Cadence()
        self._hands_out = self.create_publisher(msg.HandArray, "hands", RELIABLE)
        self._debug_out = self.create_publisher(Image, "debug_image", 1)
        self.listen(msg.PredictionArray, "predictions", self._on_predictions, NEWEST, required=False)
        self.listen(PoseArray, "detections", self._on_detections, required=False)
        self._camera = Camera(self, self._on_frame)
        self.adjust(self.settings)

    def adjust(self, settings: HandTrackerSettings) -> None:
        if settings.fixed_frame and not self._tf:
            try:
                from vlmm_ros.nodes.transforms import TfPoses
            except ImportError as error:
                raise InputError(f"fixed_frame needs tf2_ros ({error}); install it, or publish camera_pose") from error
            self._tf = TfPoses(self)
        self._tracker = HandTracker(settings, epoch=random.getrandbits(EPOCH_BITS))
        self._overlay = Overlay(mirrored=settings.mirrored)
        self._hands: Hands | None = None
        self._size: tuple[int, int] | None = None
        self._camera.reset()

    def awaited(self) -> str:
        inputs = self.traffic["image"], self.traffic["detections"]
        return "" if any(each.alive for each in inputs) else " or ".join(each.topic for each in inputs)

    def report(self) -> dict[str, str]:
        hands, forecasts = self._hands, self._forecasts
        values = {"feedback": "silent", "frames dropped": str(self._cadence.dropped)}
        if hands:
            values |= {"hands": str(len(hands.hands)), "epoch": str(hands.epoch)}
        if hands and forecasts and forecasts.epoch == hands.epoch and self.traffic["predictions"].alive:
            values |= {"feedback": "alive", "feedback lag (ms)": f"{1000 * (hands.t - forecasts.t):.0f}"}
        return values

    def _on_predictions(self, message: Any) -> None:
        self._forecasts = read_predictions(message)

    def _on_detections(self, message: Any) -> None:
        detections = read_detections(message)
        if not np.isfinite(detections.positions).all():
            self.complain("not finite", "Passed over a detection whose position is NaN or infinite")
        self._track(detections)

    def _on_frame(self, frame: Frame) -> None:
        if self._tf and self.settings.fixed_frame:
            frame = replace(frame, pose=self._tf.pose(frame, self.settings.fixed_frame))
        hands = self._track(frame)
        size, self._size = self._size, frame.picture.size
        if size and size != self._size:
            self.complain("size", "The resolution changed from {}x{} to {}x{}".format(*size, *self._size))
        if self._debug_out.get_subscription_count():
            view = self._overlay.draw(frame, hands, self._forecasts, mask=self._tracker.skin_mask())
            self._debug_out.publish(image_message(build_ros, Picture(view), frame.t, frame.frame_id))

    def _track(self, observation: Frame | Detections) -> Hands:
        hands = self._tracker.update(observation, self._forecasts)
        if hands is None:
            raise InputError(f"its stamp, {observation.t:.3f}, is out of order or repeated")
        self._hands_out.publish(hands_message(build_ros, hands))
        if self._hands and self._hands.epoch != hands.epoch:
            self.complain("reset", f"Starting afresh at stamp {hands.t:.3f}; the one before was {self._hands.t:.3f}")
        self._cadence.tick(hands.t)
        self._hands = hands
        return hands
