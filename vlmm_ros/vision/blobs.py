"""The pixels that support each hand, and their ellipse (Argyros and Lourakis 2004)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.arms import Arm

_WEAK, _STRONG = 0.3, 0.5  # hysteresis: weak pixels count where they join a strong one
# In face widths.
_WINDOW = 1.1  # how far from where the search put a hand its pixels may lie
_CORE = 0.5  # pixels this near to a hand support it, even if they support another too
_MERGED = 0.85  # hands that are closer share pixels
_HAND_LENGTH = 1.25
_PALM_RADIUS = 0.33


class Blob(NamedTuple):
    """A hand's pixels, by their moments. Pixels are complex numbers u + iv."""

    centre: complex
    covariance: Array  # (2, 2) px^2
    shared: bool  # some of them support another hand too


def hand_blob(skin: Array, arm: Arm, width: float, others: Sequence[complex]) -> Blob:
    """The blob at the end of an arm, in an (H, W) uint8 map of evidence, beside hands at `others`.

    A pixel in the core of several hands supports them all, and any other supports the nearest.
    """
    reach, core = round(_WINDOW * width), round(_CORE * width)
    left, top = max(round(arm.hand.real) - reach, 0), max(round(arm.hand.imag) - reach, 0)
    window, corner = skin[top : top + 2 * reach + 1, left : left + 2 * reach + 1], complex(left, top)
    centre = pixel(arm.hand - corner)
    mine = cv2.circle(np.zeros(window.shape, np.uint8), centre, reach, (255,), cv2.FILLED)
    for other in others:
        if 0 < (gap := abs(other - arm.hand)) < 2 * reach:
            _cut(mine, (other + arm.hand) / 2 - corner, (other - arm.hand) / gap)
    cv2.circle(mine, centre, core, (255,), cv2.FILLED)
    shared = any(abs(other - arm.hand) < _MERGED * width for other in others)

    # Hysteresis: what is joined to the strong pixels in the core, where the palm closes the gaps between fingers.
    weights = cv2.threshold(window & mine, 255 * _WEAK, 255, cv2.THRESH_TOZERO)[1]
    joined = cv2.circle(np.minimum(weights, 1), centre, core, (1,), cv2.FILLED)
    cv2.floodFill(joined, None, (min(centre[0], len(mine[0]) - 1), min(centre[1], len(mine) - 1)), (255,), flags=8)
    weights &= joined
    points = cv2.findNonZero(cv2.inRange(weights, 255 * _STRONG, 255))
    if points is None:
        return Blob(arm.hand, np.eye(2) * (_PALM_RADIUS * width) ** 2, shared)

    # A bare forearm is cut off a hand's length behind the fingertips.
    tips = float((points.reshape(-1, 2) @ (arm.heading.real, arm.heading.imag)).max())
    middle = arm.hand - corner
    _cut(
        weights,
        middle + (tips - (middle * arm.heading.conjugate()).real - _HAND_LENGTH * width) * arm.heading,
        -arm.heading,
    )
    moments = cv2.moments(weights)
    u, v, uu, uv, vv = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu11", "mu02"))
    return Blob(corner + complex(u, v), np.array([[uu + 1 / 12, uv], [uv, vv + 1 / 12]]), shared)


def pixel(place: complex) -> tuple[int, int]:
    """As OpenCV's drawing functions take it."""
    return round(place.real), round(place.imag)


def _cut(image: Array, through: complex, away: complex) -> None:
    """Clear all that lies beyond a point, in the direction `away`."""
    far = sum(image.shape) * away
    corners = [pixel(through + far * corner) for corner in (1j, 1 + 1j, 1 - 1j, -1j)]
    cv2.fillConvexPoly(image, np.array(corners, np.int32), (0,))


def axes(covariance: Array) -> tuple[float, float, float]:
    """The semi-axes, at twice the standard deviations, and the major one's angle."""
    (uu, uv), (_, vv) = covariance.tolist()
    mean, half_gap = (uu + vv) / 2, math.hypot((uu - vv) / 2, uv)
    return 2 * math.sqrt(mean + half_gap), 2 * math.sqrt(max(mean - half_gap, 0)), math.atan2(2 * uv, uu - vv) / 2


class Patch:
    """All the skin that is joined to a palm, in an (H, W) uint8 map of evidence."""

    def __init__(self, skin: Array, palm: complex, width: float) -> None:
        solid = cv2.circle(
            (skin > 255 * _WEAK).view(np.uint8), pixel(palm), round(_PALM_RADIUS * width), (1,), cv2.FILLED
        )
        left, top, across, down = cv2.floodFill(solid, None, _inside(palm, skin), (2,))[3]
        self._mask, self._width = solid & 2, width
        self.cut_off = min(left, top, skin.shape[1] - left - across, skin.shape[0] - top - down) == 0

    def touches(self, place: complex) -> bool:
        side = math.ceil(2 * _PALM_RADIUS * self._width)
        return bool(cv2.getRectSubPix(self._mask, (side, side), (place.real, place.imag)).any())

    def extent(self) -> tuple[float, float]:
        """Its breadth and length in face widths."""
        sides = cv2.minAreaRect(cv2.findNonZero(self._mask))[1]
        return min(sides) / self._width, max(sides) / self._width


def _inside(place: complex, image: Array) -> tuple[int, int]:
    u, v = pixel(place)
    return min(max(u, 0), image.shape[1] - 1), min(max(v, 0), image.shape[0] - 1)


def face_width_for(skin: Array) -> float | None:
    """The width of a face to go with the thickest skin in a map of evidence, taken as a palm; None if it has none."""
    solid = cv2.morphologyEx((skin > 255 * _STRONG).view(np.uint8), cv2.MORPH_CLOSE, np.ones((2, 2), np.uint8))
    radius = float(
        cv2.distanceTransform(cv2.copyMakeBorder(solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT), cv2.DIST_L2, 3).max()
    )
    return radius / _PALM_RADIUS if radius >= 2 else None
