"""A second opinion on which hand is which, when several come back from hiding."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.association import hidden_costs
from vlmm_ros.tracking.audit import Audit
from vlmm_ros.tracking.habits import Habits, Trail
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Moment, Track

SECOND_LOOK = 0.125
"""Seconds after a return at which ids are confirmed or exchanged, once the hands have shown where they are going."""

_LONG_GONE = 0.2  # seconds; after less, the nearest track is plainly right
_MOST_RIVALS = 6  # hidden at once, of which every order is tried; more keep their first assignment
_MOST_TRACKS = 16
_VAGUE = 0.2  # reaches; habits count for less when the forecasts' radius is under this
_MOST_HABIT = 8.0  # the log odds that habits can overturn: people do new things
_CLOSE_CALL = 8.0  # the forecasts' log odds under which the choice is audited later
_HABIT = 0.8  # the weight of habits beside forecasts


class Reunions:
    """Judges returning hands by the forecasts made while they were hidden, and by their habits."""

    def __init__(self, scales: Scales, gate: float) -> None:
        self._scales, self._gate = scales, gate
        self._habits = Habits(scales)
        self._audit = Audit(scales, self._habits)
        self._hidden: dict[int, Track] = {}  # the rivals, as they were before any came back
        self._arrivals: dict[int, tuple[Array, float]] = {}  # where and when, by the id that was given
        self._due = math.inf

    def review(
        self, tracks: Mapping[int, Track], linked: list[Track | None], positions: Array, now: Moment
    ) -> list[Track | None]:
        """`linked`, the track of each of the positions (M, D), with rivals exchanged where that is likelier."""
        if not 1 < len(tracks) <= _MOST_TRACKS:
            return linked
        if now.previous >= self._due:
            self._hidden, self._arrivals, self._due = {}, {}, math.inf
        self._habits.record(now.previous, tracks.values())
        if self._due == math.inf:
            self._audit.keep_only(tracks.keys())
            linked = self._audit.review(linked, positions, now)
        gone = [each for each in tracks.values() if each.seen_at < min(now.t - _LONG_GONE, now.previous)]
        back = {each.id: (positions[row], now.t) for row, each in enumerate(linked) if each and each in gone}
        if not back and now.t < self._due:
            return linked
        self._hidden |= {each.id: replace(each) for each in gone}
        self._arrivals |= back
        self._due = min(self._due, now.t + SECOND_LOOK)

        rows = {each.id: row for row, each in enumerate(linked) if each}
        rivals = [tracks[id_] for id_ in self._hidden if id_ in tracks and (id_ in rows) == (id_ in self._arrivals)]
        if 1 < len(rivals) <= _MOST_RIVALS and any(each.id in rows for each in rivals):
            heirs = self._likeliest(rivals, {id_: positions[row] for id_, row in rows.items()}, now.t)
            self._exchange(rivals, heirs)
            linked = [heirs.get(each.id, each) if each else None for each in linked]
        return linked

    def _likeliest(self, rivals: list[Track], seen: Mapping[int, Array], t: float) -> dict[int, Track]:
        """For each rival that has come back, the one that its trail belongs to."""
        back = [each.id for each in rivals if each.id in seen]
        bystanders = [id_ for id_ in seen if id_ not in back]
        arrivals = [self._arrivals[id_] for id_ in back] + [(seen[id_], t) for id_ in bystanders]
        ends = zip(arrivals, [seen[id_] for id_ in back + bystanders], strict=True)
        trails = [Trail(start, end, t - began) for (start, began), end in ends]

        orders = np.array(list(permutations(range(len(rivals)), len(back))))  # the rival that takes each trail
        choices = np.full((len(orders), len(rivals) + len(bystanders)), len(trails))
        np.put_along_axis(choices, orders, np.arange(len(back)), axis=1)
        choices[:, len(rivals) :] = np.arange(len(back), len(trails))
        hidden = [self._hidden[each.id] for each in rivals]
        habits = self._habits.recall([each.id for each in rivals] + bystanders, min(each.seen_at for each in hidden))
        radius = float(np.mean([each.expected(t, self._scales).radius for each in hidden]))
        vagueness = min(radius / (_VAGUE * self._scales.reach or 1.0), 1.0)
        unusual = _HABIT * vagueness * habits.confidence * habits.surprise(trails, choices)

        costs = np.zeros(len(orders))
        for column, id_ in enumerate(back):
            for position, when in self._arrivals[id_], (seen[id_], t):
                costs += hidden_costs(hidden, position[None], when, self._scales, self._gate)[orders[:, column], 0] / 2
        best = (costs + np.minimum(unusual - unusual.min(), _MOST_HABIT)).argmin()
        if t >= self._due and len(back) == len(rivals) and np.delete(costs, best).min() - costs[best] < _CLOSE_CALL:
            self._audit.doubt(back, t)
        return {id_: rivals[rival] for id_, rival in zip(back, orders[best], strict=True)}

    def _exchange(self, rivals: list[Track], heirs: Mapping[int, Track]) -> None:
        """Hand each trail to its heir. A rival that is left with none goes back into hiding."""
        # A trail that starts at this frame has nothing to hand over yet.
        under_way = [each for each in rivals if each.id in heirs and each.seen_at > self._hidden[each.id].seen_at]
        sources = self._hidden | {heirs[each.id].id: replace(each) for each in under_way}
        for each in rivals:
            source = sources[each.id]
            each.position, each.velocity = source.position, source.velocity
            each.seen_at, each.sighted_at = source.seen_at, source.sighted_at
        since = min(began for _, began in self._arrivals.values()) - SECOND_LOOK
        self._habits.relabel({id_: heir.id for id_, heir in heirs.items()}, since)
        self._arrivals = {heirs[id_].id if id_ in heirs else id_: each for id_, each in self._arrivals.items()}
