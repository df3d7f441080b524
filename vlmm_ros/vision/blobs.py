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
_HAND_LENGTH = 1.25
_PALM_RADIUS = 0.28


class Blob(NamedTuple):
    """A hand's pixels, by their moments. Pixels are complex numbers u + iv."""

    centre: complex
    covariance: Array  # (2, 2) px^2
    shared: bool  # some of them support another hand too


def hand_blob(skin: Array, arm: Arm, width: float, others: Sequence[complex]) -> Blob:
    """The blob at the end of an arm, in an (H, W) uint8 map of evidence, beside hands at `others`.

    A pixel in the core of several hands supports them all, and any other supports the nearest.
    """
    reach = round(_WINDOW * width)
    left, top = max(round(arm.hand.real) - reach, 0), max(round(arm.hand.imag) - reach, 0)
    window = skin[top : round(arm.hand.imag) + reach + 1, left : round(arm.hand.real) + reach + 1]
    _, labels = cv2.connectedComponents((window > 255 * _WEAK).view(np.uint8))
    rows, columns = np.nonzero(labels)
    offsets = (columns + 1j * rows + (complex(left, top) - arm.hand)) / width
    distances, weights, labels = np.abs(offsets), window[rows, columns], labels[rows, columns]

    core = distances < _CORE
    seeded = np.bincount(labels, core & (weights > 255 * _STRONG)) > 0
    mine = seeded[labels] & (distances < _WINDOW)
    shared = False
    for other in others:
        if abs(other - arm.hand) < 2 * _WINDOW * width:
            theirs = np.abs(offsets - (other - arm.hand) / width)
            mine &= core | (distances < theirs)
            shared = shared or bool((mine & core & (theirs < _CORE)).any())
    if np.count_nonzero(mine) < 3:
        return Blob(arm.hand, np.eye(2) * (_PALM_RADIUS * width) ** 2, shared)

    # A bare forearm is cut off a hand's length behind the fingertips.
    offsets, weights = offsets[mine], weights[mine]
    along = (offsets * arm.heading.conjugate()).real
    weights = weights * (along > along.max() - _HAND_LENGTH)
    weights = weights / weights.sum()
    centre = complex(weights @ offsets)
    spread = (offsets - centre).view(float).reshape(-1, 2) * width
    return Blob(arm.hand + centre * width, (spread.T * weights) @ spread + np.eye(2) / 12, shared)


def axes(covariance: Array) -> tuple[float, float, float]:
    """The semi-axes, at twice the standard deviations, and the major one's angle."""
    (uu, uv), (_, vv) = covariance.tolist()
    mean, half_gap = (uu + vv) / 2, math.hypot((uu - vv) / 2, uv)
    return 2 * math.sqrt(mean + half_gap), 2 * math.sqrt(max(mean - half_gap, 0)), math.atan2(2 * uv, uu - vv) / 2


def face_width_for(skin: Array) -> float | None:
    """The width of a face to go with the thickest skin in a map of evidence, taken as a palm; None if it has none."""
    solid = cv2.morphologyEx((skin > 255 * _STRONG).view(np.uint8), cv2.MORPH_CLOSE, np.ones((2, 2), np.uint8))
    radius = float(
        cv2.distanceTransform(cv2.copyMakeBorder(solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT), cv2.DIST_L2, 3).max()
    )
    return radius / _PALM_RADIUS if radius >= 2 else None
