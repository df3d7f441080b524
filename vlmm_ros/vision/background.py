"""What each pixel looks like without a hand in front of it."""

import cv2
import numpy as np

from vlmm_ros.arrays import Array

_SHADE, _HUE = 0.6, 0.5  # weights of a difference in Y, and in U and V
_SAME_PATCH = 0.6  # the correlation above which a patch has been found again


class Background:
    """A running mean of log-YUV planes, which follows the camera's turning and its exposure."""

    def __init__(self, yuv: Array) -> None:
        self._mean = yuv.astype(np.float32)
        self._planes = yuv.copy()  # the mean in bytes, for speed

    def difference(self, yuv: Array) -> Array:
        """(H, W) uint8 levels by which each pixel differs, once any change in the whole picture is taken out."""
        changes = (yuv[:, 2::8, 2::8].astype(np.int16) - self._planes[:, 2::8, 2::8]).reshape(3, -1)
        offsets = np.sort(changes, kind="stable")[:, changes.shape[1] // 2]
        if np.abs(offsets).max() > 1:
            self._mean += offsets[:, None, None]
            self._round()
        y, u, v = map(cv2.absdiff, yuv, self._planes)
        return cv2.addWeighted(cv2.add(u, v), _HUE, y, _SHADE, 0)

    def learn(self, yuv: Array, rates: Array) -> None:
        """Move each pixel by the share `rates` (H, W) of the way to `yuv`."""
        self._mean += rates * (yuv - self._mean)
        self._round()

    def forget(self, where: Array) -> None:
        """Own up that a hand was taken for background `where` (H, W) is true: skin there is foreground from now on."""
        self._mean[2, where] = self._planes[2, where] = 0

    def turn(self, homography: Array, yuv: Array) -> None:
        """Move with the picture. What comes into view is taken for background, as it is in `yuv`."""
        moved = yuv.astype(np.float32)
        for old, new in zip(self._mean, moved, strict=True):
            cv2.warpPerspective(old, homography, old.shape[::-1], new, borderMode=cv2.BORDER_TRANSPARENT)
        self._mean = moved
        self._round()

    def follow(self, yuv: Array, low: complex, high: complex, reach: int) -> complex | None:
        """Move the patch between two corners to where it now is, within `reach` pixels. The step, or None if lost.

        A head is part of the background in this way, so that a hand in front of it is foreground and the head is not.
        """
        left, right = (min(max(round(u), reach), yuv.shape[2] - reach) for u in (low.real, high.real))
        top, bottom = (min(max(round(v), reach), yuv.shape[1] - reach) for v in (low.imag, high.imag))
        if min(right - left, bottom - top) <= reach:
            return None
        window = yuv[0, top - reach : bottom + reach, left - reach : right + reach]
        matches = cv2.matchTemplate(window, self._planes[0, top:bottom, left:right], cv2.TM_CCOEFF_NORMED)
        _, match, _, (column, row) = cv2.minMaxLoc(matches)
        if match < _SAME_PATCH:
            return None
        across, down = column - reach, row - reach
        if across or down:
            for image in (self._mean, self._planes):
                image[:, top + down : bottom + down, left + across : right + across] = image[:, top:bottom, left:right]
        return complex(across, down)

    def _round(self) -> None:
        self._planes = np.clip(self._mean + 0.5, 0, 255).astype(np.uint8)
