"""How the camera has turned, from the picture alone."""

from functools import lru_cache

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.colour import LEVEL_STEPS
from vlmm_ros.vision.frame import Intrinsics

BODY = 1
"""In a map of people, the value on a trunk. Arms and heads are 255, and the room is 0."""

_BLOCK = 16  # pixels on a side of the blocks, each of which has one landmark
_TEXTURED = 3.0  # levels a pixel of gradient for a landmark to have a say
_QUORUM = 6  # landmarks that must agree; an arm or a head has fewer
_STILL = 0.15  # pixels of motion that are left to add up
_NOISE = 2.5  # grey levels
_SWAY = 3.0  # the factor on both where only a body shows the motion
_AGREEMENT = 0.5  # pixels
_SLIGHT = 0.3  # pixels at the corners; a smaller turn is most often a shadow or a shoulder


class Egomotion:
    """Compares each frame with a reference. A still camera, which is the usual case, costs a few dozen pixels."""

    _levels: Array  # of each landmark when it was last found not to have moved
    _tolerances: Array

    def __init__(self, luma: Array) -> None:
        self._people = np.zeros_like(luma)
        self._refer_to(luma)

    def mind(self, people: Array) -> None:
        """Take a new (H, W) map of people. Arms and heads have no say, and bodies, which sway, only at a bare wall."""
        self._people, owners = people, people.take(self._landmarks)
        self._voters, tolerances = owners == 0, self._tolerances
        if np.count_nonzero(self._voters) < 2 * _QUORUM:
            self._voters, tolerances = owners <= BODY, _SWAY * tolerances
        self._limits = np.where(self._voters, tolerances, np.inf).astype(np.float32)
        self._majority = max(_QUORUM, 0.4 * np.count_nonzero(self._voters))

    def turn(self, luma: Array, lens: Intrinsics) -> Array | None:
        """The homography (3, 3) of (H, W) log-brightness since the last that was returned. None for a still camera."""
        changes = luma.take(self._landmarks) - self._levels
        exposure = sum(changes.tolist()) / max(len(changes), 1)
        if np.count_nonzero(abs(changes - exposure) > self._limits) < self._majority:
            return None

        points = np.array(np.divmod(self._landmarks[self._voters], luma.shape[1])[::-1], np.float32).T.copy()
        # Brightness is matched first, since optical flow would take a change of exposure for motion.
        levelled = cv2.addWeighted(luma, 1, luma, 0, cv2.mean(self._reference)[0] - cv2.mean(luma)[0])
        moved, status, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, levelled, points, None, winSize=(_BLOCK, _BLOCK), maxLevel=2, criteria=(3, 8, 0.03)
        )
        found = np.flatnonzero(status)
        homography = _fit_turn(points[found], (moved - points)[found], lens)
        corners = 0j, complex(*luma.shape[::-1])
        if homography is not None and all(abs(carried(homography, each) - each) < _SLIGHT for each in corners):
            self._levels = luma.take(self._landmarks).astype(np.float32)  # the reference stays, so a slow turn adds up
            return None
        self._refer_to(luma)
        return homography

    def _refer_to(self, luma: Array) -> None:
        """Take this as the view from where the camera is now, and pick the steepest pixel of each block."""
        steepness = cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        blocks = _blocks(*luma.shape)
        landmarks = blocks[range(len(blocks)), steepness.take(blocks).argmax(axis=1)]
        self._landmarks = landmarks[steepness.take(landmarks) > 2 * _TEXTURED]
        levels = luma.take(self._landmarks)
        self._reference, self._levels = luma, levels.astype(np.float32)
        self._tolerances = _NOISE * LEVEL_STEPS[levels] + _STILL / 4 * steepness.take(self._landmarks)
        self.mind(self._people)


@lru_cache(maxsize=4)
def _blocks(height: int, width: int) -> Array:
    """(blocks, pixels) flat indices of the middle of each block, so that landmarks keep apart."""
    indices = np.arange(height * width).reshape(height, width)
    corners = indices[2 : height - _BLOCK + 3 : _BLOCK, 2 : width - _BLOCK + 3 : _BLOCK]
    return corners.reshape(-1, 1) + indices[: _BLOCK - 4, : _BLOCK - 4].ravel()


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
        motion = np.linalg.solve(rows.T @ rows + 1e-9 * np.eye(4), rows.T @ flows[agree].ravel())
        errors = flows - design @ motion
    pinhole = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    homography = pinhole @ (cv2.Rodrigues(motion[:3])[0] / [[1], [1], [1 + motion[3]]]) @ np.linalg.inv(pinhole)
    return homography / homography[2, 2]


def carried(homography: Array, place: complex) -> complex:
    """Where a homography takes the pixel u + iv."""
    u, v, scale = homography @ (place.real, place.imag, 1)
    return complex(u / scale, v / scale)
