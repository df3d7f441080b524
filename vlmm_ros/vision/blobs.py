"""The pixels that support each hand, and their ellipse (Argyros and Lourakis 2004).

Maps of skin are (H, W) uint8 probabilities, and places are complex numbers u + iv.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.arms import Arm
from vlmm_ros.vision.drawing import clear_beyond, disc, mean_about, pixel

_WEAK, _STRONG = 76, 127  # hysteresis: weak pixels count where they are joined to a palm that has strong ones

# In face widths.
_WINDOW = 1.1  # how far from where the search put a hand its pixels may lie
_CORE = 0.5  # pixels this near to a hand support it, even if they support another too
_MERGED = 0.85  # hands that are closer share pixels
_HAND_LENGTH = 1.25
_PALM_RADIUS = 0.33
_THICKEST = 0.62  # the radius of the thickest skin in view: a hand with its blur, an elbow or two hands


class Blob(NamedTuple):
    """A hand's pixels, by their moments."""

    centre: complex
    covariance: Array  # (2, 2) px^2
    shared: bool  # some of them support another hand too

    def axes(self) -> tuple[float, float, float]:
        """The semi-axes, at twice the standard deviations, and the major one's angle."""
        (uu, uv), (_, vv) = self.covariance.tolist()
        mean, half_gap = (uu + vv) / 2, math.hypot((uu - vv) / 2, uv)
        return 2 * math.sqrt(mean + half_gap), 2 * math.sqrt(max(mean - half_gap, 0)), math.atan2(2 * uv, uu - vv) / 2


def hand_blob(skin: Array, arm: Arm, others: Sequence[complex]) -> Blob:
    """The blob at the end of an arm, beside hands at `others`.

    A pixel in the core of several hands supports them all, and any other supports the nearest.
    """
    reach, (u, v) = round(_WINDOW * arm.width), _inside(arm.hand, skin)
    left, top = max(u - reach, 0), max(v - reach, 0)
    window, corner = skin[top : v + reach + 1, left : u + reach + 1], complex(left, top)
    hand, gaps = arm.hand - corner, [other - arm.hand for other in others]
    shared = any(abs(gap) < _MERGED * arm.width for gap in gaps)

    mine = disc(np.zeros(window.shape, np.uint8), hand, reach, 255)
    for gap in gaps:
        if 0 < abs(gap) < 2 * reach:
            clear_beyond(mine, hand + gap / 2, gap / abs(gap))
            disc(mine, hand, _CORE * arm.width, 255)
    weights = cv2.threshold(window & mine, _WEAK, 255, cv2.THRESH_TOZERO)[1]
    weights &= _joined(cv2.threshold(weights, 0, 1, cv2.THRESH_BINARY)[1], hand, _CORE * arm.width)
    strong = cv2.threshold(weights, _STRONG, 255, cv2.THRESH_TOZERO)[1]
    if not cv2.countNonZero(strong):
        return Blob(arm.hand, np.eye(2) * (_PALM_RADIUS * arm.width) ** 2, shared)

    # A bare forearm is cut off a hand's length behind the fingertips.
    along = _ramp(arm.heading, window.shape)
    wrist = cv2.minMaxLoc(along, strong)[1] - _HAND_LENGTH * arm.width
    moments = cv2.moments(weights * (along > wrist))
    across, down, uu, uv, vv = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu11", "mu02"))
    return Blob(corner + complex(across, down), np.array([[uu + 1 / 12, uv], [uv, vv + 1 / 12]]), shared)


class Patch:
    """All the skin that is joined to a hand."""

    def __init__(self, skin: Array, arm: Arm) -> None:
        self._mask = _joined((skin > _WEAK).view(np.uint8), arm.hand, _PALM_RADIUS * arm.width) & 128
        self._width = arm.width

    def touches(self, place: complex) -> bool:
        return mean_about(self._mask, place, 2 * _PALM_RADIUS * self._width) > 0

    def is_cut_off(self) -> bool:
        return bool(self._mask[[0, -1]].any() or self._mask[:, [0, -1]].any())

    def extent(self) -> tuple[float, float]:
        """Its breadth and length in face widths."""
        sides = cv2.minAreaRect(cv2.findNonZero(self._mask))[1]
        return min(sides) / self._width, max(sides) / self._width


def face_width_for(skin: Array) -> float | None:
    """The width of a face to go with the thickest skin in view. None if there are only specks."""
    solid = cv2.copyMakeBorder((skin > _STRONG).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((2, 2), np.uint8))
    radius = min(float(cv2.distanceTransform(solid, cv2.DIST_L2, 3).max()), min(skin.shape) / 4)
    return radius / _THICKEST if radius >= 2 else None


@lru_cache(maxsize=256)
def _ramp(heading: complex, shape: tuple[int, int]) -> Array:
    """(H, W) how far each pixel lies along a heading."""
    return np.add.outer(np.arange(shape[0]) * heading.imag, np.arange(shape[1]) * heading.real).astype(np.float32)


def _joined(ones: Array, centre: complex, radius: float) -> Array:
    """Turn to 255 the ones that are joined to a disc, which closes the gaps between fingers."""
    seed = _inside(centre, ones)
    cv2.floodFill(disc(ones, complex(*seed), radius, 1), None, seed, (255,), flags=8)
    return ones


def _inside(place: complex, image: Array) -> tuple[int, int]:
    u, v = pixel(place)
    return min(max(u, 0), image.shape[1] - 1), min(max(v, 0), image.shape[0] - 1)
