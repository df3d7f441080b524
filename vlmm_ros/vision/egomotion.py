"""How the camera has turned, from the picture alone."""

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.frame import Intrinsics

_BLOCK = 16  # pixels on a side of the blocks that vote
_TEXTURED = 1.5  # mean levels of gradient for a block to have a say
_QUORUM = 6  # blocks that must agree; an arm or a head covers fewer
_STILL = 0.12  # pixels of motion that are left to add up
_AGREEMENT = 0.5  # pixels


class Egomotion:
    """Compares each frame with a reference. A still camera, which is the usual case, costs one difference."""

    def __init__(self, luma: Array) -> None:
        self.refer_to(luma)

    def refer_to(self, luma: Array) -> None:
        """Take this (H, W) log-brightness as the view from where the camera is now."""
        self._reference, self._edges = luma, _edges(luma)
        self._texture = _block_means(self._edges)

    def turn(self, luma: Array, lens: Intrinsics, busy: Array) -> Array | None:
        """The homography (3, 3) from the last frame to this one, or None if the camera is still.

        `busy` (H, W) is non-zero on people, who have no say.
        """
        voters = (self._texture > _TEXTURED) & (_block_means(busy) < 32)
        changes = (_block_means(cv2.absdiff(_edges(luma), self._edges)) / (self._texture + 1))[voters]
        if len(changes) < _QUORUM or np.count_nonzero(changes > 0.25) < len(changes) / 2:
            return None
        rows, columns = np.nonzero(voters)
        points = ((np.c_[columns, rows] + 0.5) * _BLOCK).astype(np.float32)
        # Brightness is matched first, since optical flow would take a change of exposure for motion.
        levelled = cv2.addWeighted(luma, 1, luma, 0, cv2.mean(self._reference)[0] - cv2.mean(luma)[0])
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, levelled, points, None, winSize=(_BLOCK, _BLOCK), maxLevel=2, criteria=(3, 8, 0.03)
        )
        found = found.ravel() > 0
        homography = _fit_turn(points[found], (moved - points)[found], lens)
        if homography is None:
            self.refer_to(luma)
            return None
        if abs(homography - np.eye(3))[:2, 2].max() < _STILL:
            return None
        self.refer_to(luma)
        return homography


def _fit_turn(points: Array, flows: Array, lens: Intrinsics) -> Array | None:
    """The small rotation and zoom, as a homography, that most of the (N, 2) flows agree with."""
    if len(points) < _QUORUM:
        return None
    x, y = ((points - (lens.cx, lens.cy)) / (lens.fx, lens.fy)).T
    along_u, along_v = np.array([-x * y, 1 + x * x, -y, x]) * lens.fx, np.array([-1 - y * y, x * y, x, y]) * lens.fy
    design = np.stack([along_u.T, along_v.T], axis=1)  # (N, 2, 4): the flow for each of three turns and a zoom
    errors = flows - np.sort(flows, axis=0)[len(flows) // 2]
    for tolerance in (_AGREEMENT + 0.3 * np.abs(flows).mean(), _AGREEMENT, _AGREEMENT / 2):
        agree = np.hypot(*errors.T) < tolerance
        if np.count_nonzero(agree) < max(_QUORUM, len(points) / 3):
            return None
        rows = design[agree].reshape(-1, 4)
        motion = np.linalg.solve(rows.T @ rows, rows.T @ flows[agree].ravel())
        errors = flows - design @ motion
    pinhole = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    homography = pinhole @ (cv2.Rodrigues(motion[:3])[0] / [[1], [1], [1 + motion[3]]]) @ np.linalg.inv(pinhole)
    return homography / homography[2, 2]


def carried(homography: Array, place: complex) -> complex:
    """Where a homography takes the pixel u + iv."""
    u, v, scale = homography @ (place.real, place.imag, 1)
    return complex(u / scale, v / scale)


def _edges(luma: Array) -> Array:
    """The strength of edges, which exposure does not change in a log image."""
    return cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))


def _block_means(image: Array) -> Array:
    """(H / 16, W / 16) float32."""
    sums = cv2.integral(image)[::_BLOCK, ::_BLOCK]
    return (sums[1:, 1:] - sums[1:, :-1] - sums[:-1, 1:] + sums[:-1, :-1]) / np.float32(_BLOCK**2)
