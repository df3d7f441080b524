"""Where a person can easily hold a hand, for each way that the forearm may point.

Places are complex numbers u + iv, in face widths (about 15 cm) from the tip of the nose. Costs are in the unit of the
arm search, where a palm full of skin earns 1.
"""

from functools import cache

import numpy as np

from vlmm_ros.arrays import Array

CELLS = 3
"""Cells of the search grid in a face width."""

HEADINGS = np.exp(2j * np.pi * np.arange(16) / 16).astype(np.complex64)
"""The directions tried, from the elbow to the hand."""

_SPAN = 8 * CELLS  # from the nose to the edge of the tables, which is out of anyone's reach

# For the arm on the right of the picture.
_SHOULDER, _ELBOW, _UPPER_ARM = 1.2 + 1.5j, 1.6 + 3.4j, 2.2
_FOREARM, _FORESHORTENED = 2.2, 1.2  # from the elbow to the middle of the hand

_ELBOW_AWAY = 0.03  # for each squared face width from where an elbow hangs
_ELBOW_INWARD = 0.4  # for each face width in front of the chest
_OVERREACH = 0.4  # for each squared face width that the upper arm would have to stretch
_UNSEEN = 0.5  # the factor where the elbow is only a guess
_MOST_STRAIN = 1.0  # people also lean, turn, and reach towards the camera
_OUT_OF_REACH = 7.0
_OWN_SIDE = 0.03


def strain(rows: Array, columns: Array, bare: Array) -> tuple[Array, Array]:
    """The cost (2, headings, N) of a hand on each of N cells from the nose, and how far (N,) each lies on the head.

    The first axis is the arm on the left of the picture and that on the right. `bare` (headings, N) is from 0 where
    the forearm is not seen, so that it may be foreshortened or point elsewhere, to 1 where it is seen at full length.
    """
    costs, on_head = _tables()
    index = np.ravel_multi_index((rows + _SPAN, columns + _SPAN), (2 * _SPAN + 1,) * 2, mode="clip")
    sleeved, more = costs.take(index, axis=0).transpose(1, 2, 3, 0)
    return sleeved + bare * more, on_head.take(index)


@cache
def _tables() -> tuple[Array, Array]:
    down, across = np.mgrid[-_SPAN : _SPAN + 1, -_SPAN : _SPAN + 1].reshape(2, -1) / CELLS
    places = across + 1j * down
    long, short = (
        np.array([_strain(-places.conj(), -HEADINGS.conj(), length), _strain(places, HEADINGS, length)], np.float32)
        for length in (_FOREARM, _FORESHORTENED)
    )
    sleeved = np.minimum(long, short) * np.float32(_UNSEEN)
    on_head = np.clip(4 - 3 * np.hypot(across / 0.65, (down - 0.1) / 1.1), 0, 1)
    return np.array([sleeved, long - sleeved]).transpose(3, 0, 1, 2).copy(), on_head.astype(np.float32)


def _strain(hands: Array, headings: Array, forearm: float) -> Array:
    elbows = hands - forearm * headings[:, None]
    strain = (
        _ELBOW_AWAY * np.abs(elbows - _ELBOW) ** 2
        + _ELBOW_INWARD * np.maximum(1 - elbows.real, 0)
        + _OVERREACH * np.maximum(np.abs(elbows - _SHOULDER) - _UPPER_ARM, 0) ** 2
    )
    beyond = np.maximum(np.abs(hands - _SHOULDER) - _OUT_OF_REACH, 0)
    return np.minimum(strain, _MOST_STRAIN) + np.minimum(beyond, 0.5) - _OWN_SIDE * np.tanh(hands.real)
