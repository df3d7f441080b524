"""ROS image encodings, as numpy views of a message's bytes, and their conversion to BGR at any size."""

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError

MAX_PIXELS = 2**26
"""Twice an 8K image. A few bytes of a damaged header must not claim gigabytes."""

_RGB = {
    "bgr8": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "8UC3": (3, None),  # what cv_bridge calls an OpenCV image that was given no encoding
    "8UC4": (4, cv2.COLOR_BGRA2BGR),
}
_PACKED_YUV = {
    "yuv422": cv2.COLOR_YUV2BGR_UYVY,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2BGR_YUY2,
    "yuyv": cv2.COLOR_YUV2BGR_YUY2,
}
_PLANAR_YUV = {"nv21": cv2.COLOR_YUV2BGR_NV21, "nv12": cv2.COLOR_YUV2BGR_NV12}

COLOUR = frozenset([*_RGB, *_PACKED_YUV, *_PLANAR_YUV])
"""The colour encodings that are read in place."""

DEPTH = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
"""Each depth encoding's number type, and its unit in metres."""


def is_grey(encoding: str) -> bool:
    """Whether an encoding has one channel and no colour filter in front of it."""
    return encoding.startswith("mono") or encoding.endswith("C1")


def require_size(width: int, height: int) -> None:
    if min(width, height) < 2 or width * height > MAX_PIXELS:  # OpenCV 4.5 misreads the strides of a single pixel
        raise InputError(f"an image of {width}x{height} cannot be used: it must have from 2x2 to {MAX_PIXELS} pixels")


def colour_view(data: Array, encoding: str, width: int, height: int, step: int) -> Array:
    """The bytes (N,) of a COLOUR image in OpenCV's layout: (height, width, channels), or for planar YUV
    (height * 3 / 2, width)."""
    if encoding in _RGB:
        return _rows(data, width, height, step, _RGB[encoding][0])
    if width % 2 or (encoding in _PLANAR_YUV and height % 2):
        raise InputError(f"a {encoding} image cannot be {width}x{height}, since pairs of its pixels share a colour")
    if encoding in _PACKED_YUV:
        return _rows(data, width, height, step, 2)
    return _rows(data, width, height * 3 // 2, step, 1)[..., 0]


def depth_view(data: Array, encoding: str, width: int, height: int, step: int, big_endian: bool) -> Array:
    """The bytes (N,) of a DEPTH image as (height, width) numbers. Only foreign byte order or alignment is copied."""
    native = np.dtype(DEPTH[encoding][0])
    _rows(data, width, height, step, native.itemsize)
    stored = native.newbyteorder(">" if big_endian else "<")
    return np.require(np.ndarray((height, width), stored, data.data, strides=(step, native.itemsize)), native, "A")


def _rows(data: Array, width: int, height: int, step: int, pixel_bytes: int) -> Array:
    require_size(width, height)
    if step < width * pixel_bytes:
        raise InputError(f"malformed image: a row of {width} pixels needs {width * pixel_bytes} bytes, not {step}")
    if len(data) < step * height:
        raise InputError(f"malformed image: {height} rows of {step} bytes do not fit in its {len(data)} bytes")
    return np.ndarray((height, width, pixel_bytes), np.uint8, data.data, strides=(step, pixel_bytes, 1))


def size_of(pixels: Array, encoding: str) -> tuple[int, int]:
    """The width and height of the image that a `colour_view` holds."""
    rows, width = pixels.shape[:2]
    return width, rows * 2 // 3 if encoding in _PLANAR_YUV else rows


def to_bgr(pixels: Array, encoding: str, size: tuple[int, int]) -> Array:
    """A `colour_view` as (height, width, 3) BGR of this size.

    Each pixel of a much smaller picture is interpolated at its centre, so the cost hardly depends on the source's
    size; the mean of all pixels costs 40 times more from 1080p. An even factor halves noise; an odd one keeps it.
    """
    if encoding in _RGB:
        small, conversion = _resized(pixels, size), _RGB[encoding][1]
        return small if conversion is None else cv2.cvtColor(small, conversion)
    width, height = size_of(pixels, encoding)
    # Pairs of pixels share a colour, so they are reduced as pairs, to twice the size.
    grid = (2 * size[0], 2 * size[1]) if width > 2 * size[0] and height > 2 * size[1] else (width, height)
    if encoding in _PACKED_YUV:
        pairs = _resized(pixels.reshape(height, width // 2, 4), (grid[0] // 2, grid[1]))
        return _resized(cv2.cvtColor(pairs.reshape(grid[1], grid[0], 2), _PACKED_YUV[encoding]), size)
    luma = _resized(pixels[:height], grid)
    chroma = _resized(pixels[height:].reshape(height // 2, width // 2, 2), (grid[0] // 2, grid[1] // 2))
    return _resized(cv2.cvtColor(np.vstack([luma, chroma.reshape(-1, grid[0])]), _PLANAR_YUV[encoding]), size)


def _resized(pixels: Array, size: tuple[int, int]) -> Array:
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)
