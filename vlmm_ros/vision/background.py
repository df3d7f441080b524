"""What each pixel looks like without a hand in front of it."""

import math

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour

_SHADE, _HUE = 0.6, 0.5  # weights of a difference in Y, and in U and V
_GRAIN = 6.0  # grey levels of noise, summed over the planes; the logarithm magnifies it in the dark
_NOISE = np.round(_GRAIN * colour.LEVEL_STEPS).astype(np.uint8)
_DARK, _BRIGHT = 20, 245  # grey levels beyond which a pixel says nothing of the exposure
_STEADY = 0.015  # a smaller change of gain is left to add up
_IN_PLACE, _LOST = 3.0, 30.0  # mean differences in levels at which a patch has not moved, and is something else
_BETTER = 0.9  # a smaller gain from moving a patch comes from what is in front of it
_FAINT = 63  # of 255, the probability above which a pixel may be skin

# Seconds.
_BLEND_TIME, _TURNING_TIME = 1.5, 0.5  # in which small changes are taken in, by a still and by a turning camera
_ROOM_TIME, _STRAY_SKIN_TIME = 5.0, 1.0  # for which a large change must stay: any, and skin that nobody owns


class Background:
    """A running mean of the picture, which follows the camera's turning, exposure and white balance."""

    def __init__(self, bgr: Array) -> None:
        self._mean: Array = bgr.astype(np.float32)  # not clipped, so it remembers what a bright spell whitens
        self._tone = cv2.mean(bgr)
        self._planes: Array | None = None  # the mean in log-YUV, until it changes
        self._edges, self._age = np.zeros((2, *bgr.shape[:2]), np.uint8)
        self._turned = False

    def match_exposure(self, bgr: Array) -> None:
        """Scale each channel by the change that most of the picture has undergone."""
        tone = cv2.mean(bgr)
        if math.dist(tone, self._tone) <= _STEADY * math.hypot(*self._tone):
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

    def learn(self, bgr: Array, elapsed: float, changed: Array, skin: Array, on_arms: Array, on_heads: Array) -> None:
        """Take in a picture, given (H, W) uint8 maps that are 255 where it differs, is skin, and shows arms and heads.

        What has changed is taken in whole once it has stayed, and never by degrees: a blend of a sleeve and a cupboard
        would make a hand of the cupboard when the sleeve moves on. Tracked skin is never taken in, so a hand may hold
        still for ever.
        """
        free = cv2.threshold(skin & on_arms, _FAINT, 255, cv2.THRESH_BINARY_INV)[1]
        as_skin = cv2.threshold(skin, _FAINT, 255 * elapsed / _STRAY_SKIN_TIME, cv2.THRESH_BINARY)[1]
        ageing = np.maximum(as_skin, round(255 * elapsed / _ROOM_TIME))
        self._age = cv2.add(self._age, ageing) & changed & free & ~on_heads
        cv2.accumulateWeighted(bgr, self._mean, elapsed / _BLEND_TIME, free & ~changed | on_heads)
        cv2.accumulateWeighted(bgr, self._mean, 1.0, (self._age == 255).view(np.uint8))
        if self._turned:  # warping blurs, and errors add up
            cv2.accumulateWeighted(bgr, self._mean, elapsed / _TURNING_TIME, ~on_arms)
        self._planes, self._turned = None, False

    def forget(self, where: Array) -> None:
        """A hand was taken for background `where` (H, W) is true: make skin there foreground from now on."""
        self._mean[where, 0], self._planes = 0, None  # nothing real has no blue at all; Y is left as it was

    def turn(self, homography: Array, bgr: Array) -> None:
        """Move with the picture. What comes into view is taken for background, as it is in `bgr`."""
        moved = bgr.astype(np.float32)
        cv2.warpPerspective(self._mean, homography, bgr.shape[1::-1], moved, borderMode=cv2.BORDER_TRANSPARENT)
        self._mean, self._planes, self._turned = moved, None, True

    def follow(self, luma: Array, low: complex, high: complex, reach: int) -> complex | None:
        """Move the patch between two corners to where it now is, within `reach` pixels. The step, or None if lost.

        A head is part of the background in this way, so that a hand in front of it is foreground and the head is not.
        """
        left, right = (min(max(round(u), reach), luma.shape[1] - reach) for u in (low.real, high.real))
        top, bottom = (min(max(round(v), reach), luma.shape[0] - reach) for v in (low.imag, high.imag))
        if min(right - left, bottom - top) <= reach:
            return None
        planes = self._yuv()
        patch = planes[0, top:bottom, left:right]

        def misfit(across: int, down: int) -> tuple[float, int, int]:
            there = luma[top + down : bottom + down, left + across : right + across]
            return cv2.norm(there, patch, cv2.NORM_L1) / patch.size, across, down

        unmoved = error, across, down = misfit(0, 0)
        for _ in range(reach if error > _IN_PLACE else 0):
            best = min(misfit(across + du, down + dv) for du, dv in ((1, 0), (-1, 0), (0, 1), (0, -1)))
            if best[0] >= error:
                break
            error, across, down = best
        if error > _LOST:
            return None
        if error >= _BETTER * unmoved[0]:
            return 0j
        for image in (self._mean, self._edges, *planes):
            image[top + down : bottom + down, left + across : right + across] = image[top:bottom, left:right]
        return complex(across, down)

    def _yuv(self) -> Array:
        if self._planes is None:
            self._planes = colour.log_yuv(cv2.convertScaleAbs(self._mean))
            self._edges = colour.edges(self._planes[0])
        return self._planes
