"""JPEG and PNG images, and depth as compressed_depth_image_transport packs it."""

import struct
from dataclasses import dataclass, field

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.vision import encodings
from vlmm_ros.vision.frame import Depth, Picture
from vlmm_ros.vision.quiet import quiet

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG\r\n\x1a\n"
_PNG_HEADER = struct.Struct(">16xIIxB")  # width, height, colour type
_JPEG_SEGMENT = struct.Struct(">BBH")  # 0xff, marker, length
_JPEG_FRAME = struct.Struct(">5xHHB")  # height, width, components
_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}  # ITU-T T.81, table B.1
_JPEG_REDUCTIONS = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
_DEPTH_HEADER = struct.Struct("<4xff")  # the two constants of inverse depth

NEEDS_COLOUR = "this camera is mono, and hands are found by skin colour: use a colour camera, or the detections input"


@dataclass(frozen=True)
class CompressedPicture(Picture):
    """`pixels` holds the file's bytes, which are decoded when asked for, so `bgr` may raise InputError.

    `encoding` is that of the decoded pixels. For a small picture, a JPEG's finer detail is never unpacked.
    """

    stated_size: tuple[int, int] = (0, 0)
    _decoded: dict[int, Array] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        return self.stated_size

    def bgr(self, size: tuple[int, int] | None = None) -> Array:
        (width, height), size = self.size, size or self.size
        # A reduction that does not divide the image would pad it, and so shift every position.
        exact = (n for n in _JPEG_REDUCTIONS if width % n == height % n == 0 and _starts(self.pixels, _JPEG))
        reduction = next((n for n in exact if width // n >= size[0] and height // n >= size[1]), 1)
        if reduction not in self._decoded:
            flags = _JPEG_REDUCTIONS.get(reduction, cv2.IMREAD_COLOR) | cv2.IMREAD_IGNORE_ORIENTATION
            self._decoded[reduction] = _decode(self.pixels, flags)
        return encodings.to_bgr(self._decoded[reduction], self.encoding, size)


def compressed_picture(data: Array, description: str) -> CompressedPicture:
    """A picture from the `data` (N,) and `format` of a CompressedImage."""
    if description.startswith("bayer"):
        raise InputError("compressed Bayer images cannot be used: compress the output of image_proc's debayer node")
    width, height, in_colour = _header(data)
    if not in_colour:
        raise InputError(NEEDS_COLOUR)
    return CompressedPicture(data, "rgb8" if "compressed rgb" in description else "bgr8", (width, height))


def compressed_depth(t: float, data: Array, description: str) -> Depth:
    """Depth from the `data` (N,) and `format` of a CompressedImage: compressedDepth, or a plain 16-bit PNG."""
    packed = "compressedDepth" in description
    png = data[_DEPTH_HEADER.size :] if packed else data
    if not _starts(png, _PNG):
        raise InputError(f"depth compressed as {description!r} cannot be read: use compressedDepth with format png")
    _header(png)
    values = _decode(png, cv2.IMREAD_UNCHANGED)
    if values.dtype != np.uint16 or values.ndim != 2:
        raise InputError(f"an image compressed as {description!r} is not depth, which has one 16-bit channel")
    if not (packed and description.startswith("32FC1")):
        return Depth(t, values, encodings.DEPTH["16UC1"][1])
    scale, offset = map(np.float32, _DEPTH_HEADER.unpack_from(data.data))
    with np.errstate(all="ignore"):
        return Depth(t, np.where(values, scale / (values - offset), np.float32(0)), 1.0)


def _header(data: Array) -> tuple[int, int, bool]:
    """The width and height of a JPEG or PNG, and whether it is in colour, without decoding it."""
    try:
        if _starts(data, _PNG):
            width, height, colour_type = _PNG_HEADER.unpack_from(data.data)
            in_colour = bool(colour_type & 2)
        elif _starts(data, _JPEG):
            height, width, components = _JPEG_FRAME.unpack_from(data.data, _jpeg_frame_offset(data))
            in_colour = components > 1
        else:
            raise InputError("a compressed image is neither JPEG nor PNG")
    except struct.error:
        raise InputError("malformed image: its compressed data ends within the header") from None
    encodings.require_size(width, height)
    return width, height, in_colour


def _jpeg_frame_offset(data: Array) -> int:
    offset = len(_JPEG)
    while True:
        lead, marker, length = _JPEG_SEGMENT.unpack_from(data.data, offset)
        if lead != 0xFF:
            raise InputError("malformed image: its JPEG header is damaged")
        if marker in _JPEG_FRAME_MARKERS:
            return offset
        offset += 1 if marker == 0xFF else 2 + length  # a marker may follow any number of 0xff


def _decode(data: Array, flags: int) -> Array:
    with quiet():  # libjpeg has a remark on every frame of many webcams
        pixels = cv2.imdecode(data, flags)
    if pixels is None:
        raise InputError("malformed image: its compressed data is damaged")
    return pixels


def _starts(data: Array, signature: bytes) -> bool:
    return data[: len(signature)].tobytes() == signature
