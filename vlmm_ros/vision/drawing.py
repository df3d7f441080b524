"""Masks of the parts of a person. Places are complex numbers u + iv, in pixels."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.arms import Arm

Oval = tuple[tuple[int, int], tuple[int, int]]
"""A centre and semi-axes."""


def pixel(place: complex) -> tuple[int, int]:
    """As OpenCV takes it."""
    return round(place.real), round(place.imag)


def disc(image: Array, centre: complex, radius: float, value: int) -> Array:
    return cv2.circle(image, pixel(centre), round(radius), (value,), cv2.FILLED)


@lru_cache(maxsize=16)
def ovals(shape: tuple[int, ...], upright: tuple[Oval, ...]) -> Array:
    """(H, W) uint8, 255 on each. It is kept, since heads seldom move."""
    mask = np.zeros(shape, np.uint8)
    for centre, semi_axes in upright:
        cv2.ellipse(mask, centre, semi_axes, 0, 0, 360, (255,), cv2.FILLED)
    return mask


def clear_beyond(image: Array, place: complex, direction: complex) -> None:
    """Zero the half of the image that lies beyond a place, in a direction of length 1."""
    far = sum(image.shape) * direction
    corners = [pixel(place + far * corner) for corner in (1j, 1 + 1j, 1 - 1j, -1j)]
    cv2.fillConvexPoly(image, np.array(corners, np.int32), (0,))


def arm_mask(shape: tuple[int, ...], arms: Iterable[Arm]) -> Array:
    """(H, W) uint8, 255 on all that these hands and their forearms may cover."""
    mask = np.zeros(shape[:2], np.uint8)
    for hand, heading, width, *_ in arms:
        cv2.line(mask, pixel(hand), pixel(hand - 2 * width * heading), (255,), round(width))
        disc(mask, hand, width, 255)
    return mask


def mean_about(image: Array, place: complex, side: float) -> float:
    """The mean of an (H, W) image over a square."""
    pixels = max(round(side), 1)
    return cv2.mean(cv2.getRectSubPix(image, (pixels, pixels), (place.real, place.imag)))[0]
