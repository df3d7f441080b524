"""The log-polar pre-transform (Sage et al., section 4.2), which turns rotation and scale into shifts."""

import numpy as np
from scipy.ndimage import map_coordinates

from vlmm_ros.arrays import Array

INNERMOST = 1.0
"""Radius in pixels of the first ring. Nearer the centre there is nothing more to resolve."""


def log_polar(frames: Array, rings: int, angles: int) -> Array:
    """(T, H, W) frames as (T, rings, angles) about their centre, out to the largest circle that fits.

    A turn from x towards y shifts the result along its last axis, and magnification along the rings. The second is no
    true wrap-around, so it holds for an object that stays clear of the innermost and outermost rings.
    """
    centre = (np.array(frames.shape[1:]) - 1) / 2
    radii = np.geomspace(INNERMOST, max(centre.min(), INNERMOST), rings)[:, None]
    turns = np.linspace(0, 2 * np.pi, angles, endpoint=False)
    points = [centre[0] + radii * np.sin(turns), centre[1] + radii * np.cos(turns)]
    precision = np.result_type(frames, np.float32)
    return np.stack([map_coordinates(frame, points, precision, order=1, mode="nearest") for frame in frames])
