"""What a camera delivers at one stamp."""

from dataclasses import dataclass
from typing import NamedTuple

from vlmm_ros.arrays import Array
from vlmm_ros.vision import encodings


@dataclass(frozen=True)
class Picture:
    """A colour image as it arrived. Pixels are converted only at the size that is asked for."""

    pixels: Array  # as `encodings.colour_view` lays them out
    encoding: str = "bgr8"

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return encodings.size_of(self.pixels, self.encoding)

    def bgr(self, size: tuple[int, int] | None = None) -> Array:
        """(height, width, 3) uint8, which may be a view of the message: do not draw on it."""
        return encodings.to_bgr(self.pixels, self.encoding, size or self.size)


@dataclass(frozen=True)
class Depth:
    """Range along the optical axis, aligned to the colour image but of any size. 0, NaN and inf are unknown."""

    t: float
    values: Array  # (height, width)
    metres_per_unit: float


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels of an image of `width` x `height`."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True)
class CameraPose:
    """Where the optical frame is: a point p in it lies at `rotation @ p + translation` in the frame `frame_id`."""

    frame_id: str
    rotation: Array  # (3, 3)
    translation: Array  # (3,) m


@dataclass(frozen=True)
class Frame:
    """A colour image with whatever else is known of it."""

    t: float
    picture: Picture
    frame_id: str = "camera"
    depth: Depth | None = None
    intrinsics: Intrinsics | None = None
    pose: CameraPose | None = None
