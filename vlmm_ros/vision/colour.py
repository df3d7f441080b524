"""The colour space of the skin tables: YUV of log-RGB, in which shade and exposure move only Y."""

import cv2
import numpy as np

from vlmm_ros.arrays import Array

BINS = (8, 32, 32)
"""Cells of a colour table along Y, U and V."""

LEVELS_PER_NAT = 75.0
"""Levels of a log image for a factor of e in brightness, so that 255 stays within a byte."""

_BLACK = 10.0  # added before the logarithm, to keep the noise of dark pixels from looking like colour
LEVEL_STEPS = LEVELS_PER_NAT / _BLACK * np.exp(-np.arange(256) / LEVELS_PER_NAT)
"""At each level of Y, how many levels one grey level of the camera is."""

_LOG = np.round(LEVELS_PER_NAT * np.log1p(np.arange(256) / _BLACK)).astype(np.uint8)
_CELL = (np.arange(256) * np.c_[list(BINS)] // 256 * np.c_[[BINS[1] * BINS[2], BINS[2], 1]]).astype(np.uint16)


def log_yuv(bgr: Array) -> Array:
    """(3, H, W) uint8 planes of a BGR image. A change of exposure is an offset to Y, and a cast one to U and V.

    U is ln(G/B) from -0.4 to 1.1 and V is ln(R/G) from -0.15 to 0.8: skin in any usual light, with a rim for the rest.
    """
    blue, green, red = cv2.split(cv2.LUT(bgr, _LOG))
    planes = np.empty((3, *bgr.shape[:2]), np.uint8)
    cv2.addWeighted(green, 0.6, red, 0.4, 0, planes[0])
    cv2.addWeighted(green, 2.25, blue, -2.25, 68, planes[1])
    cv2.addWeighted(red, 3.6, green, -3.6, 42, planes[2])
    return planes


def cells(yuv: Array) -> Array:
    """(H, W) index of each pixel in a flattened colour table."""
    return cv2.LUT(yuv[0], _CELL[0]) + cv2.LUT(yuv[1], _CELL[1]) + cv2.LUT(yuv[2], _CELL[2])


def edges(luma: Array) -> Array:
    """(H, W) uint8 strength of fine lines, such as those between fingers."""
    return cv2.convertScaleAbs(cv2.Laplacian(luma, cv2.CV_16S))


def histogram(indices: Array, weights: Array | None = None) -> Array:
    """Counts of colour cells, float32 of shape `BINS`."""
    counts = np.bincount(indices.ravel(), None if weights is None else weights.ravel(), np.prod(BINS))
    return counts.astype(np.float32).reshape(BINS)


def smoothing(shade: float, hue: float) -> tuple[Array, Array]:
    """Kernels for `density`: Gaussians of these widths in cells, along Y and along U and V."""
    kernels = (
        np.exp(-0.5 * (np.subtract.outer(np.arange(n), np.arange(n)) / width) ** 2)
        for n, width in ((BINS[0], shade), (BINS[1], hue))
    )
    # Far tails are cut, or their products become denormal numbers, which are slow.
    along_y, along_uv = (np.where(k > 1e-4, k / k.sum(axis=0), 0).astype(np.float32) for k in kernels)
    return along_y, along_uv


def density(counts: Array, kernels: tuple[Array, Array]) -> Array:
    """A histogram smoothed and scaled to sum to 1, or to 0 if it is empty."""
    along_y, along_uv = kernels
    smooth = along_uv @ (along_y @ counts.reshape(BINS[0], -1)).reshape(BINS) @ along_uv.T
    return smooth / max(float(smooth.sum()), 1e-9)
