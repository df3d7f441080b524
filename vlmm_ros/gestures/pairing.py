"""Which hands belong to one person, and which of the two is which."""

import math
from collections.abc import Sequence

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.space import SIDES, Space
from vlmm_ros.tracking.types import Hand, Hands, State

MAX_HANDS = 8
"""Hands that are watched for gestures: the oldest tracks, if there are more."""

MEMORY = 10.0
"""Seconds over which a hand's home is averaged: long enough that crossing the arms does not swap them."""

REVIEW = 0.5
"""Seconds between two looks at the pairs, while the same hands are in view."""

Pair = tuple[int | None, int | None]
"""The ids of the hands in the two columns of a path."""


class Pairing:
    """Pairs hands by name and by where they usually are."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._homes: dict[int, tuple[Array, float]] = {}  # mean position, and the looks that it is averaged over
        self._known: list[tuple[int, str]] = []
        self._due = -math.inf
        self._pairs: list[Pair] = []

    def update(self, hands: Hands) -> list[Pair]:
        watched = sorted(hands.hands, key=lambda hand: hand.id)[:MAX_HANDS]
        known = [(hand.id, hand.name) for hand in watched]
        if known != self._known or hands.t >= self._due:
            self._known, self._due = known, hands.t + REVIEW
            self._homes = {hand.id: self._home(hand) for hand in watched}
            self._pairs = [self._ordered(group) for group in self._grouped(watched)[1]]
        return self._pairs

    def _home(self, hand: Hand) -> tuple[Array, float]:
        home, looks = self._homes.get(hand.id, (hand.position, 0.0))
        if hand.state is not State.SEEN:
            return home, looks
        looks = min(looks + 1, MEMORY / REVIEW)
        return home + (hand.position - home) / looks, looks

    def _grouped(self, hands: Sequence[Hand]) -> tuple[tuple[int, float], list[list[Hand]]]:
        """The grouping with the fewest people and then the least distance between partners, after those two costs."""
        if not hands:
            return (0, 0.0), []
        first, *rest = hands
        options = []
        for partner in [None, *(each for each in rest if each.name != first.name or each.name not in SIDES)]:
            (people, distance), groups = self._grouped([each for each in rest if each is not partner])
            apart = math.dist(self._homes[first.id][0], self._homes[partner.id][0]) if partner else 0.0
            options.append(((people + 1, distance + apart), [[first, partner] if partner else [first], *groups]))
        return min(options, key=lambda option: option[0])

    def _ordered(self, group: Sequence[Hand]) -> Pair:
        slots = self._space.slots([hand.name for hand in group], [self._homes[hand.id][0] for hand in group])
        ids = dict(zip(slots, (hand.id for hand in group), strict=True))
        return ids.get(0), ids.get(1)
