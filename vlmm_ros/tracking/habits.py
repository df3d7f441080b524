"""Where each hand has been and how it moved there, together with its partner."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.pairing import pair_up
from vlmm_ros.tracking.track import Track

_EVERY = 0.09  # seconds between records, at least
_RECORDS = 300
_PAIRED_BY = 120  # of the newest records
_RECENCY = 150.0  # records in which one's weight falls to 1/e
_TAILS = 5.0  # the power at which the kernel falls with the squared distance
_UNHEARD_OF = 1e-30


class Trail(NamedTuple):
    """A hand's last moments in view."""

    start: Array  # (D,)
    end: Array  # (D,)
    began: float


class Habits:
    """A kernel density over the last half minute. Unlike a forecast, it has every mode, and ties two hands together."""

    def __init__(self) -> None:
        self._records: deque[tuple[float, dict[int, Array]]] = deque(maxlen=_RECORDS)
        self._recorded = -math.inf

    def record(self, t: float, tracks: Iterable[Track]) -> None:
        if t - self._recorded >= _EVERY and (seen := {each.id: each.position for each in tracks if each.seen_at == t}):
            self._records.append((t, seen))
            self._recorded = t

    def surprise(self, ids: Sequence[int], trails: Sequence[Trail], choices: Array, t: float, width: float) -> Array:
        """Negative log densities (C,) that the hands `ids` (N,) left the trails `choices` (C, N), which end at `t`.

        A choice of `len(trails)` is a hand that is still hidden. `width` is the kernel's.
        """
        total = np.zeros(len(choices))
        if len(self._records) < 2:
            return total
        unseen = np.full(len(trails[0].end), np.nan)
        paths = np.array([[seen.get(id_, unseen) for _, seen in self._records] for id_ in ids])
        spans = np.diff([when for when, _ in self._records])[:, None]
        strokes = np.where(spans < 3 * _EVERY, np.diff(paths, axis=1), np.nan)
        places = paths[:, 1:] - strokes / 2

        likeness = np.ones((len(ids), len(trails) + 1, len(spans)))
        for column, (start, end, began) in enumerate(trails):
            apart = (places - (start + end) / 2) ** 2 + (strokes * (t - began) / spans - (end - start)) ** 2
            likeness[:, column] = (1 + np.nan_to_num(apart.sum(axis=2)) / width**2) ** -_TAILS
        weights = np.isfinite(strokes[..., 0]) * np.exp(np.arange(len(spans)) / _RECENCY)

        partners = pair_up({row: each[-_PAIRED_BY:].T for row, each in enumerate(strokes)}, {})
        for row in range(len(ids)):
            other = partners.get(row, row)
            if other >= row and (both := weights[row] * (weights[other] > 0)).any():
                theirs = likeness[other] if other > row else np.ones_like(likeness[row])
                density = (likeness[row] * both) @ theirs.T / both.sum()
                total -= np.log(density[choices[:, row], choices[:, other]] + _UNHEARD_OF)
        return total
