"""What a depth image says of a hand, and whether it may be laid over the colour image at all."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.frame import Depth, Intrinsics
from vlmm_ros.vision.geometry import intrinsics_for

THICKNESS = 0.12
"""Metres. Readings this close together may all lie on one hand."""

LEAST_SHARE = 0.2
"""Of the samples under a hand, the share that must agree. Fewer are flying pixels, or the rim of a hole."""

SENSOR_NOISE = 0.004
"""Standard deviation in metres at a range of 1 m. It grows with the square of the range in stereo cameras."""

LENS_TOLERANCE = 0.02
"""Relative difference in shape or focal length beyond which two images cannot show the same view."""

ALIGNMENT_REMEDY = (
    "use depth that is registered to colour (RealSense: align_depth.enable:=true and the topic "
    "aligned_depth_to_color/image_raw; other cameras: depth_image_proc's register node)"
)

# Points spread evenly over the unit disc, along a sunflower spiral: the cost is the same at any resolution.
_TURNS = np.arange(96) + 0.5
_DISC = np.sqrt(_TURNS / len(_TURNS)) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * _TURNS)


class Reading(NamedTuple):
    """A measured range along the optical axis."""

    metres: float
    variance: float  # m^2


def hand_range(
    depth: Depth,
    size: tuple[int, int],
    u: float,
    v: float,
    radius: float,
    within: tuple[float, float] = (0.0, math.inf),
) -> Reading | None:
    """The range of the hand that covers a disc in a colour image of `size`, or None where depth has a hole.

    The background shows between the fingers and at the edges, so the hand is taken to be the nearest surface that
    fills a fair share of the disc. Ranges outside `within`, in metres, are taken to be something else.
    """
    height, width = depth.values.shape
    columns = np.floor((u + 0.5 + radius * _DISC.real) * (width / size[0])).astype(int)
    rows = np.floor((v + 0.5 + radius * _DISC.imag) * (height / size[1])).astype(int)
    inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    samples = depth.values[rows[inside], columns[inside]]
    needed = max(math.ceil(LEAST_SHARE * len(samples)), 3)
    ranges = samples[np.isfinite(samples)].astype(float) * depth.metres_per_unit
    ranges = np.sort(ranges[(ranges > max(within[0], 0.0)) & (ranges < within[1])])

    ends = np.searchsorted(ranges, ranges + THICKNESS)
    starts = np.flatnonzero(ends - np.arange(len(ranges)) >= needed)
    if not len(starts):
        return None
    surface = ranges[starts[0] : ends[starts[0] + needed // 2]]
    lower, median, upper = (float(surface[len(surface) * quarter // 4]) for quarter in (1, 2, 3))
    return Reading(median, ((upper - lower) / 2) ** 2 + (SENSOR_NOISE * median**2) ** 2)


def range_image(depth: Depth, size: tuple[int, int]) -> Array:
    """(height, width) float32 metres at this size, NaN where unknown. Ranges are never blended across an edge."""
    sampled = cv2.resize(depth.values, size, interpolation=cv2.INTER_NEAREST_EXACT)
    known = (sampled > 0) & (sampled < np.inf)
    return np.where(known, sampled, np.float32(np.nan)) * np.float32(depth.metres_per_unit)


class View(NamedTuple):
    """What tells one camera's images from another's."""

    frame_id: str
    size: tuple[int, int]
    intrinsics: Intrinsics | None = None


def misalignment(depth: View, colour: View) -> str | None:
    """Why this depth cannot be laid over this colour image, with the remedy; None if it can."""
    frames = depth.frame_id.lstrip("/"), colour.frame_id.lstrip("/")
    if all(frames) and frames[0] != frames[1]:
        cause = f"it is in the frame {frames[0]!r} and colour in {frames[1]!r}"
    elif not _alike(depth.size[0] * colour.size[1], depth.size[1] * colour.size[0]):
        cause = "it is {}x{} and colour is {}x{}, another shape".format(*depth.size, *colour.size)
    elif (
        depth.intrinsics
        and colour.intrinsics
        and not _alike(*(intrinsics_for(colour.size, lens).fx for lens in (depth.intrinsics, colour.intrinsics)))
    ):
        cause = "its CameraInfo has another field of view"
    else:
        return None
    return f"depth is not aligned to colour, since {cause}: {ALIGNMENT_REMEDY}"


def _alike(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=LENS_TOLERANCE)
