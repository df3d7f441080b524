"""This person's colour in this light, against the colours of this room.

Argyros and Lourakis blend the offline table with one from the last few frames. Here the online histogram comes from
the face where there is one, so it cannot follow a stray hypothesis onto a wall, and the offline table bounds it.
"""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour
from vlmm_ros.vision.skin import SkinModel

LEVELS_PER_NAT, EVEN = 16, 128
"""Log-odds are kept in a byte, as `EVEN + LEVELS_PER_NAT * log(odds)`."""

_SKIN_KERNELS = colour.smoothing(shade=1.0, hue=0.8)  # wide in shade, since hands are lit differently from the face
_ROOM_KERNELS = colour.smoothing(shade=0.6, hue=0.7)
_OFFLINE = 0.1  # the offline table's share of the skin density
_PLAUSIBLE = 0.3  # the offline probability below which a colour is discounted, whatever has been seen
_UNSEEN = 0.5 / np.prod(colour.BINS)  # density of colours that the room has not shown yet
_UNTAUGHT = 5.0  # the factor on the offline density while it stands alone, being spread over every kind of skin
_SUREST = 2.5  # log-odds; colour alone never proves skin


class SkinColour:
    """`log_odds` is the table in use: of `colour.BINS`, for skin against the rest of the picture."""

    def __init__(self, model: SkinModel) -> None:
        offline = model.table.astype(np.float32) / 255
        self._plausible = np.clip(offline / _PLAUSIBLE, 0.02, 1)
        self._offline = offline / max(float(offline.sum()), 1.0)
        self._online = np.zeros(colour.BINS, np.float32)
        self.log_odds = np.zeros(colour.BINS, np.uint8)

    def learn(self, skin: Array, room: Array, rate: float) -> None:
        """Take in the colour cells of pixels known to be skin, at the share `rate`, and of a sample of the rest."""
        if skin.size:
            self._online += rate * (colour.histogram(skin) * self._plausible / skin.size - self._online)
            self._online[self._online < 1e-7] = 0  # or they decay into denormal numbers, which are slow
        on = _UNTAUGHT * self._offline
        if self._online.any():
            on = self._plausible * (
                _OFFLINE * self._offline + (1 - _OFFLINE) * colour.density(self._online, _SKIN_KERNELS)
            )
        off = colour.density(colour.histogram(room), _ROOM_KERNELS) + _UNSEEN
        self.log_odds = (EVEN + LEVELS_PER_NAT * np.minimum(np.log(on / off + 1e-3), _SUREST)).astype(np.uint8)
