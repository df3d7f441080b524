"""The offline skin model of Argyros and Lourakis (2004): P(skin | colour) as a ratio of two histograms."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from vlmm_ros import archive
from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.vision import colour

DEFAULT = Path(__file__).with_name("default_skin.npz")
"""`fit_for_any_light` on the UCI Skin Segmentation data of Rajen Bhatt and Abhinav Dhall (CC BY 4.0)."""

_KIND, _VERSION = "skin model", 1
_KERNELS = colour.smoothing(shade=0.6, hue=0.8)
_UNSEEN = 0.2 / np.prod(colour.BINS)  # density of non-skin everywhere, so that a colour never seen is not skin

# The lights that the default allows for: exposure, saturation, and the gains of blue, green and red.
_EXPOSURES = (0.2, 0.35, 0.6, 1.0, 1.4)
_SATURATIONS = (0.55, 1.0, 1.3)
_PALE = 0.15  # saturation at which skin's colours are those of walls and white clothes, which face photographs lack
_CASTS = ((1, 1, 1), (1, 1, 1), (0.8, 1, 1.1), (1.15, 1, 0.95))


@dataclass(frozen=True)
class SkinModel:
    """How likely each colour is to be skin."""

    table: Array  # `colour.BINS` uint8; 255 is certain

    def __post_init__(self) -> None:
        if self.table.shape != colour.BINS or self.table.dtype != np.uint8:
            raise InputError(f"its table must be {colour.BINS} uint8, not {self.table.shape} {self.table.dtype}")

    @classmethod
    def fit(cls, skin: Array, other: Array) -> "SkinModel":
        """From the `colour.histogram` of skin and that of everything else, taken as equally likely."""
        on, off = colour.density(skin, _KERNELS), colour.density(other, _KERNELS)
        return cls(np.round(255 * on / (on + off + _UNSEEN)).astype(np.uint8))

    def probability(self, yuv: Array) -> Array:
        """(H, W) uint8 for each pixel of log-YUV planes."""
        return self.table.take(colour.cells(yuv))

    @classmethod
    def load(cls, path: Path = DEFAULT) -> "SkinModel":
        return archive.load(path, cls, _KIND, _VERSION)

    def save(self, path: Path) -> None:
        archive.save(path, self, _KIND, _VERSION)


def fit_for_any_light(bgr: Array, is_skin: Array, counts: Array) -> SkinModel:
    """A broad model from (N, 3) labelled colours, each seen `counts` times, shown under a range of lights."""
    grey = bgr.mean(axis=1, keepdims=True)

    def histogram(chosen: Array, saturations: tuple[float, ...]) -> Array:
        total = np.zeros(colour.BINS, np.float32)
        for exposure, saturation, cast in product(_EXPOSURES, saturations, _CASTS):
            lit = (grey + saturation * (bgr - grey))[chosen] * cast * exposure
            yuv = colour.log_yuv(np.clip(lit, 0, 255).astype(np.uint8)[None])
            total += colour.histogram(colour.cells(yuv), counts[chosen])
        return total / total.sum()

    other = histogram(~is_skin, _SATURATIONS) + 0.3 * histogram(is_skin, (0.0, _PALE))
    return SkinModel.fit(histogram(is_skin, _SATURATIONS), other)
