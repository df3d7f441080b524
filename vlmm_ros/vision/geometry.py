"""Pixels and range to metres, and back. Pixel centres lie at whole coordinates, as in OpenCV and CameraInfo."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.frame import CameraPose, Frame, Intrinsics

ASSUMED_FIELD_OF_VIEW = math.radians(72)
"""Across the diagonal, so that it holds for any shape of image. A typical webcam's: 60 degrees across at 4:3."""

NEAREST = 0.01
"""Metres. A point that is nearer, or behind the camera, is projected as if it were this far in front."""

_IN_PLACE = CameraPose("", np.eye(3), np.zeros(3))


@lru_cache(maxsize=16)
def intrinsics_for(size: tuple[int, int], calibrated: Intrinsics | None = None) -> Intrinsics:
    """The pinhole of an image of this width and height: the calibrated one rescaled, or else an assumed one."""
    width, height = size
    if calibrated is None:
        focal = math.hypot(width, height) / (2 * math.tan(ASSUMED_FIELD_OF_VIEW / 2))
        return Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
    across, down = width / calibrated.width, height / calibrated.height
    cx, cy = (calibrated.cx + 0.5) * across - 0.5, (calibrated.cy + 0.5) * down - 0.5
    return Intrinsics(width, height, calibrated.fx * across, calibrated.fy * down, cx, cy)


class Camera(NamedTuple):
    """Maps between one image's pixels and positions in `frame_id`. Range is measured along the optical axis."""

    frame_id: str
    intrinsics: Intrinsics  # fx is negative for a mirrored image
    pose: CameraPose

    @classmethod
    def of(cls, frame: Frame, mirrored: bool = False, size: tuple[int, int] | None = None) -> "Camera":
        """The camera that took `frame`, in pixels of the picture or of a copy resized to `size`.

        A mirrored image gives the positions that the unmirrored one would.
        """
        intrinsics = intrinsics_for(frame.picture.size, frame.intrinsics)
        if size is not None:
            intrinsics = intrinsics_for(size, intrinsics)
        if mirrored:
            intrinsics = intrinsics._replace(fx=-intrinsics.fx)
        if frame.pose is None:
            return cls(frame.frame_id, intrinsics, _IN_PLACE)
        return cls(frame.pose.frame_id, intrinsics, frame.pose)

    def lift(self, u: float, v: float, distance: float) -> Array:
        """The position (3,) in metres of what is seen at a pixel and range."""
        _, _, fx, fy, cx, cy = self.intrinsics
        optical = ((u - cx) / fx * distance, (v - cy) / fy * distance, distance)
        return self.pose.rotation.dot(optical) + self.pose.translation

    def lift_covariance(
        self, u: float, v: float, distance: float, pixel_covariance: Array, range_variance: float
    ) -> Array:
        """The covariance (3, 3) in m^2 of `lift`, to first order, from that of the pixel (2, 2) and of the range."""
        _, _, fx, fy, cx, cy = self.intrinsics
        (uu, uv), (_, vv) = pixel_covariance.tolist()
        in_place = (distance / fx, 0.0, (u - cx) / fx), (0.0, distance / fy, (v - cy) / fy), (0.0, 0.0, 1.0)
        jacobian = self.pose.rotation.dot(in_place)
        return jacobian.dot(((uu, uv, 0.0), (uv, vv, 0.0), (0.0, 0.0, range_variance))).dot(jacobian.T)

    def project(self, positions: Array) -> tuple[Array, Array]:
        """The pixels (..., 2) and ranges (...) of positions (..., 3). Behind the camera the range is negative."""
        _, _, fx, fy, cx, cy = self.intrinsics
        optical = (positions - self.pose.translation).dot(self.pose.rotation)
        return optical[..., :2] / np.maximum(optical[..., 2:], NEAREST) * (fx, fy) + (cx, cy), optical[..., 2]

    def project_covariance(self, position: Array, covariance: Array) -> Array:
        """The covariance (2, 2) in px^2 of the pixel of a position (3,) with covariance (3, 3), to first order."""
        _, _, fx, fy, _, _ = self.intrinsics
        x, y, z = ((position - self.pose.translation) @ self.pose.rotation).tolist()
        z = max(z, NEAREST)
        jacobian = np.array([[fx / z, 0, -fx * x / z**2], [0, fy / z, -fy * y / z**2]]) @ self.pose.rotation.T
        return jacobian @ covariance @ jacobian.T
