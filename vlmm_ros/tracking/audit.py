"""Puts right the ids that a close call may have exchanged, once the hands have gone back to their habits."""

from collections.abc import Iterable, Set
from itertools import permutations

import numpy as np

from vlmm_ros.arrays import Array, squared_distances
from vlmm_ros.tracking.habits import Habits
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Moment, Track

LOOKS = (0.3, 0.8, 1.5)
"""Seconds after a close call at which it is checked. After the last, the ids stand."""

_TOUCHING = 2.5  # jitters, within which the detector may confuse two hands
_LINGERING = 0.2  # seconds in touch, in all; hands that merely pass each other are told apart by their velocities
_CONVINCED = 1.5  # the mean log odds, over the moments since, at which ids are exchanged


class Audit:
    """The hand that was on the left before a clasp is, most likely, the one that is on the left after it."""

    def __init__(self, scales: Scales, habits: Habits) -> None:
        self._scales, self._habits = scales, habits
        self._touching: set[frozenset[int]] = set()  # pairs of ids
        self._touched: dict[frozenset[int], float] = {}  # seconds so far
        self._doubts: dict[frozenset[int], float] = {}  # when these ids may last have been exchanged

    def doubt(self, ids: Iterable[int], t: float) -> None:
        self._doubts[frozenset(ids)] = t

    def keep_only(self, ids: Set[int]) -> None:
        self._touched = {pair: seconds for pair, seconds in self._touched.items() if pair <= ids}

    def review(self, linked: list[Track | None], positions: Array, now: Moment) -> list[Track | None]:
        """`linked`, the track of each of the positions (M, D), with any that were exchanged put back."""
        steady = {row: each for row, each in enumerate(linked) if each and each.seen_at == now.just_before}
        near = np.argwhere(squared_distances(positions, positions) < (_TOUCHING * self._scales.jitter) ** 2).tolist()
        pairs = {frozenset((steady[a].id, steady[b].id)) for a, b in near if a < b and a in steady and b in steady}
        for pair in pairs & self._touching:
            self._touched[pair] = self._touched.get(pair, 0.0) + now.elapsed
            if self._touched[pair] >= _LINGERING:
                self._doubts[pair] = now.t
        self._touching = pairs

        tracks = {each.id: each for each in steady.values()}
        for ids, since in list(self._doubts.items()):
            if ids <= tracks.keys() and any(now.previous < since + look <= now.t for look in LOOKS):
                heirs = self._heirs(sorted(ids), since)
                states = {heir: (tracks[id_].position, tracks[id_].velocity) for id_, heir in heirs.items()}
                for heir, state in states.items():
                    tracks[heir].position, tracks[heir].velocity = state
                self._habits.relabel(heirs, since)
                linked = [tracks[heirs[each.id]] if each and each.id in heirs else each for each in linked]
            if now.t >= since + LOOKS[-1]:
                del self._doubts[ids]
        return linked

    def _heirs(self, ids: list[int], since: float) -> dict[int, int]:
        """For each id, the one whose habits its hand has shown since then. Empty unless that is clearly another."""
        moments = self._habits.trails(ids, since)
        if not moments:
            return {}
        choices = np.array(list(permutations(range(len(ids)))))  # the first leaves all as they are
        habits = self._habits.recall(ids, since)
        costs = habits.confidence * np.mean([habits.surprise(trails, choices) for trails in moments], axis=0)
        if costs[0] - costs.min() < _CONVINCED:
            return {}
        return {ids[trail]: id_ for id_, trail in zip(ids, choices[costs.argmin()], strict=True)}
