"""Fits a skin model to the user's own footage."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.vision import colour
from vlmm_ros.vision.skin import SkinModel

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")

_EXPOSURES = (0.6, 1.0, 1.4)  # the camera's exposure will not stay as it was
_LEAST_PIXELS = 200


class Calibration:
    """Gathers the colours of skin and of everything else."""

    def __init__(self) -> None:
        self._skin, self._other = np.zeros((2, *colour.BINS))
        self.pictures = 0

    def add(self, bgr: Array, skin: Array, other: Array) -> None:
        """Take in a picture, with (H, W) boolean masks of what is known to be skin and known not to be."""
        self.pictures += 1
        for exposure in _EXPOSURES:
            cells = colour.cells(colour.log_yuv(cv2.convertScaleAbs(bgr, alpha=exposure)))
            self._skin += colour.histogram(cells[skin])
            self._other += colour.histogram(cells[other])

    def model(self) -> SkinModel:
        if self._skin.sum() < _LEAST_PIXELS * len(_EXPOSURES):
            raise InputError("too little skin was found: face the camera and move both hands, or give masks")
        if self._other.sum() < _LEAST_PIXELS * len(_EXPOSURES):
            raise InputError("nearly everything is marked as skin: masks must be white on skin and black elsewhere")
        return SkinModel.fit(self._skin, self._other)


def pictures_in(path: Path) -> list[Path]:
    """A picture file, or those in a folder by name; none for anything else."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]


def read_picture(path: Path) -> Array:
    """(H, W, 3) BGR."""
    data = np.frombuffer(path.read_bytes(), np.uint8)
    try:
        bgr = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except cv2.error:  # empty, or past OpenCV's limit on pixels
        bgr = None
    if bgr is None:
        raise InputError(f"{path} is not a picture that can be read")
    return bgr


def with_masks(pictures: Iterator[tuple[str, Array]], masks: Path) -> Iterator[tuple[Array, Array]]:
    """Each named BGR picture that has a mask of that name in the folder `masks`, with its (H, W) boolean skin."""
    unused = {file.stem.lstrip("0"): file for file in pictures_in(masks)}
    if not unused:
        raise InputError(f"{masks} holds no masks ({', '.join(PICTURE_SUFFIXES)})")
    for name, bgr in pictures:
        if file := unused.pop(name.lstrip("0"), None):
            mask = read_picture(file).max(axis=2)
            if mask.shape != bgr.shape[:2]:
                raise InputError(
                    "{} is {}x{}, and its picture {}x{}".format(file, *mask.shape[::-1], *bgr.shape[1::-1])
                )
            yield bgr, mask > mask.max() // 2
        if not unused:
            return
    raise InputError(f"{min(unused.values())} has no picture: name each mask as its picture, or by its frame's number")
