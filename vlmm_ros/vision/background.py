"""What each pixel looks like without a hand in front of it."""

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour

_SHADE, _HUE = 0.6, 0.5  # weights of a difference in Y, and in U and V
_GRAIN = 6.0  # grey levels of noise, summed over the planes; the logarithm magnifies it in the dark
_NOISE = np.round(_GRAIN * colour.LEVEL_STEPS).astype(np.uint8)
_DARK, _BRIGHT = 20, 245  # grey levels beyond which a pixel says nothing of the exposure
_STEADY = 0.015  # a smaller change of gain is left to add up
SAME_PATCH = 0.6  # the correlation above which a patch has been found again
_IN_PLACE = 4.0  # the mean difference in levels below which it has not moved


class Background:
    """A running mean of the picture, which follows the camera's turning, exposure and white balance."""

    def __init__(self, bgr: Array) -> None:
        self._mean = bgr.astype(np.float32)  # not clipped, so that what a bright spell whitens is remembered
        self._tone = cv2.mean(bgr)
        self._planes: Array | None = None

    def match_exposure(self, bgr: Array) -> None:
        """Scale each channel by the change that most of the picture has undergone."""
        tone = cv2.mean(bgr)
        if all(abs(new - old) <= _STEADY * old for new, old in zip(tone, self._tone, strict=True)):
            return
        self._tone = tone
        now, usual = (image[2::8, 2::8].reshape(-1, 3).T for image in (bgr, self._mean))
        usable = (now > _DARK) & (now < _BRIGHT) & (usual > _DARK)
        ratios = np.sort(np.where(usable, now / np.maximum(usual, 1), np.inf))
        counts = usable.sum(axis=1)
        gains = np.where(counts > now.shape[1] / 10, ratios[range(3), counts // 2], 1)
        if np.abs(gains - 1).max() > _STEADY / 2:
            self._mean, self._planes = cv2.transform(self._mean, np.diag(gains)), None

    def difference(self, yuv: Array) -> Array:
        """(H, W) uint8 levels by which each pixel of log-YUV planes differs, beyond its noise."""
        y, u, v = map(cv2.absdiff, yuv, self._yuv())
        return cv2.subtract(cv2.addWeighted(cv2.add(u, v), _HUE, y, _SHADE, 0), cv2.LUT(yuv[0], _NOISE))

    def edges(self) -> Array:
        """(H, W) `colour.edges` of the background."""
        self._yuv()
        return self._edges

    def learn(self, bgr: Array, where: Array, rate: float) -> None:
        """Move the pixels `where` (H, W) is non-zero by the share `rate` of the way to `bgr`."""
        cv2.accumulateWeighted(bgr, self._mean, rate, where)
        self._planes = None

    def forget(self, where: Array) -> None:
        """A hand was taken for background `where` (H, W) is true: make skin there foreground from now on."""
        self._mean[where, 0], self._planes = 0, None  # nothing real has no blue at all; Y is left as it was

    def turn(self, homography: Array, bgr: Array) -> None:
        """Move with the picture. What comes into view is taken for background, as it is in `bgr`."""
        moved = bgr.astype(np.float32)
        cv2.warpPerspective(self._mean, homography, bgr.shape[1::-1], moved, borderMode=cv2.BORDER_TRANSPARENT)
        self._mean, self._planes = moved, None

    def follow(self, luma: Array, low: complex, high: complex, reach: int) -> tuple[complex, float]:
        """Move the patch between two corners to where it now is, within `reach` pixels.

        Returns the step, and the correlation there.

        A head is part of the background in this way, so that a hand in front of it is foreground and the head is not.
        """
        left, right = (min(max(round(u), reach), luma.shape[1] - reach) for u in (low.real, high.real))
        top, bottom = (min(max(round(v), reach), luma.shape[0] - reach) for v in (low.imag, high.imag))
        if min(right - left, bottom - top) <= reach:
            return 0j, 0.0
        window, planes = luma[top - reach : bottom + reach, left - reach : right + reach], self._yuv()
        patch = planes[0, top:bottom, left:right]
        if cv2.norm(luma[top:bottom, left:right], patch, cv2.NORM_L1) < _IN_PLACE * patch.size:
            return 0j, 1.0
        matches = cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)
        _, match, _, (column, row) = cv2.minMaxLoc(matches)
        if match < SAME_PATCH:
            return 0j, match
        across, down = column - reach, row - reach
        if across or down:
            for image in (self._mean, self._edges, *planes):
                image[top + down : bottom + down, left + across : right + across] = image[top:bottom, left:right]
        return complex(across, down), match

    def _yuv(self) -> Array:
        if self._planes is None:
            self._planes = colour.log_yuv(cv2.convertScaleAbs(self._mean))
            self._edges = colour.edges(self._planes[0])
        return self._planes
