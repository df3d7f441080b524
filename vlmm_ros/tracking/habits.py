"""Where each hand has been and how it moved there, together with its partner."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.pairing import pair_up
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Track

_EVERY = 0.09  # seconds between records, at least
_RECORDS = 300
_PAIRED_BY = 120  # of the newest records
_RECENCY = 150.0  # records in which one's weight falls to 1/e
_ESTABLISHED = 40  # records from which habits count in full
_WIDTH = 0.12  # of the kernel, in reaches
_TAILS = 5.0  # the power at which the kernel falls with the squared distance
_UNHEARD_OF = 1e-30
_MOMENTS = 4  # at most, that `trails` gives


class Trail(NamedTuple):
    """A short stretch of a hand's path."""

    start: Array  # (D,)
    end: Array  # (D,)
    seconds: float


class Recollection(NamedTuple):
    """A kernel density of N hands' R past moments. Unlike a forecast it has every mode, and ties two hands together."""

    places: Array  # (N, R, D), zero where a hand was not seen
    velocities: Array  # (N, R, D)
    seen: Array  # (N, R) bool
    partners: dict[int, int]  # by row
    width: float

    @property
    def confidence(self) -> float:
        """From 0 to 1: a hand that has only just come into view has no habits yet."""
        return min(self.seen.sum(axis=1).min() / _ESTABLISHED, 1.0)

    def surprise(self, trails: Sequence[Trail], choices: Array) -> Array:
        """Negative log densities (C,) that the hands left the trails `choices` (C, N). `len(trails)` is none."""
        hands, records = self.seen.shape
        likeness = np.ones((hands, len(trails) + 1, records))
        for column, (start, end, seconds) in enumerate(trails):
            apart = (self.places - (start + end) / 2) ** 2 + (self.velocities * seconds - (end - start)) ** 2
            likeness[:, column] = (1 + apart.sum(axis=2) / self.width**2) ** -_TAILS

        total, recency = np.zeros(len(choices)), np.exp(np.arange(records) / _RECENCY)
        for row in range(hands):
            other = self.partners.get(row, row)
            if other >= row and (weights := recency * self.seen[row] * self.seen[other]).any():
                theirs = likeness[other] if other > row else np.ones_like(likeness[row])
                density = (likeness[row] * weights) @ theirs.T / weights.sum()
                total -= np.log(density[choices[:, row], choices[:, other]] + _UNHEARD_OF)
        return total


class Habits:
    """The seen positions of the last half minute, by id."""

    def __init__(self, scales: Scales) -> None:
        self._scales = scales
        self._records: deque[tuple[float, dict[int, Array]]] = deque(maxlen=_RECORDS)
        self._recorded = -math.inf

    def record(self, t: float, tracks: Iterable[Track]) -> None:
        if t - self._recorded >= _EVERY and (seen := {each.id: each.position for each in tracks if each.seen_at == t}):
            self._records.append((t, seen))
            self._recorded = t

    def relabel(self, heirs: Mapping[int, int], since: float) -> None:
        """Credit what each id did after `since` to its heir."""
        for t, seen in self._records if heirs else ():
            if t > since:
                seen.update({heir: seen.pop(id_) for id_, heir in heirs.items() if id_ in seen})

    def trails(self, ids: Sequence[int], since: float) -> list[list[Trail]]:
        """A trail for each of the hands, at a few moments after `since`."""
        records = [(t, seen) for t, seen in self._records if t > since and all(id_ in seen for id_ in ids)]
        steps = list(pairwise(records))[:: -(len(records) // _MOMENTS + 1)]
        return [[Trail(before[id_], after[id_], end - start) for id_ in ids] for (start, before), (end, after) in steps]

    def recall(self, ids: Sequence[int], until: float) -> Recollection:
        records = [(t, seen) for t, seen in self._records if t <= until]
        unseen = np.nan * next(iter(records[0][1].values())) if records else np.full(1, np.nan)
        paths = np.array([[seen.get(id_, unseen) for _, seen in records] or [unseen] for id_ in ids])
        spans = np.diff([t for t, _ in records])[:, None]
        strokes = np.where(spans < 3 * _EVERY, np.diff(paths, axis=1), np.nan)
        partners = pair_up({row: each[-_PAIRED_BY:].T for row, each in enumerate(strokes)}, {})
        places, velocities = np.nan_to_num([paths[:, 1:] - strokes / 2, strokes / spans])
        width = _WIDTH * self._scales.reach or 1.0
        return Recollection(places, velocities, np.isfinite(strokes[..., 0]), partners, width)
