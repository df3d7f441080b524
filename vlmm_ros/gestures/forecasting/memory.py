"""The VLMM's long memory. A context seen once needs no node: it is a pointer into the recording that holds it."""

import math
from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array

Pair = Sequence[Array | None]
"""A vector each for a hand and its partner at one step; None for one that is not seen."""

PERIOD = 3
"""Steps between the updates of a search. Contexts change slowly, and the vote looks at the newest steps itself."""

_DECAY = 0.95**PERIOD  # of a match's cost at each update, so that the last 0.7 s count most
_WARP = 0.6  # the cost of lingering or hurrying in the recording, in typical distances
_UNKNOWN = 0.6  # the cost of a step at which the recording's hand was hidden, in mean distances
_WITH_PARTNER = (1.0, 0.7)  # the weights of the hand and its partner
_PARTNER_ALONE = (0.0, 2.0)  # more, so that it soon outweighs what the hidden hand did before


class Memory:
    """Recorded steps of a hand and its partner, in pieces. Every `stride`-th step can end a context."""

    def __init__(self, capacity: int, dimensions: int, features: int, stride: int = 1) -> None:
        self.stride = stride
        self.size = 0
        self.positions = np.full((2, dimensions, capacity + 1), np.nan)  # steps come last, where numpy is quickest
        self._bounds = np.array([0, capacity + 1])  # where each piece starts; its last step is always NaN
        # Columns of (context, its squared length, 1), so that one product gives all squared distances; 0 if unseen.
        self._keys = np.zeros((2, features + 2, capacity // stride), np.float32)

    @classmethod
    def of(cls, positions: Array, contexts: Array, starts: Array) -> "Memory":
        """A full memory of positions (M, 2, D) and contexts (M / PERIOD, 2, F), with NaN where unseen."""
        memory = cls(len(positions), positions.shape[2], contexts.shape[2], PERIOD)
        memory.size, memory._bounds = len(positions), np.r_[starts, len(positions)]
        memory.positions[..., :-1] = positions.transpose(1, 2, 0)
        squares = (contexts**2).sum(axis=2, keepdims=True)
        keys = np.concatenate([contexts, squares, np.ones_like(squares)], axis=2)
        memory._keys[:] = np.where(np.isnan(squares), 0, keys).transpose(1, 2, 0)
        return memory

    @property
    def is_full(self) -> bool:
        return self.size == self._keys.shape[2] * self.stride

    def append(self, positions: Pair, contexts: Pair) -> None:
        """Add a step to a memory of stride 1."""
        for hand, context in enumerate(contexts):
            if context is not None:
                self.positions[hand, :, self.size] = positions[hand]
                self._keys[hand, :, self.size] = *context.tolist(), context.dot(context), 1.0
        self.size += 1

    def forget(self, steps: int) -> None:
        """Drop the oldest steps of a memory of stride 1."""
        self.size -= steps
        self.positions[..., : self.size], self.positions[..., self.size :] = self.positions[..., steps:-1], np.nan
        self._keys[..., : self.size], self._keys[..., self.size :] = self._keys[..., steps:], 0

    def contexts(self, rows: Array) -> Array:
        """The hand's contexts (K, F) at `rows` (K,) of a memory of stride 1, NaN where it was not seen."""
        keys = self._keys[0].take(rows, axis=1, mode="clip")
        return np.where(keys[-1], keys[:-2], np.nan).T.astype(float)

    def around(self, rows: Array, offsets: Array) -> Array:
        """Positions (2, D, K, L) at `offsets` (L,) from `rows` (K,): held before a piece starts, NaN after it ends."""
        piece = self._bounds.searchsorted(rows, "right")[:, None]
        steps = np.minimum(np.maximum(rows[:, None] + offsets, self._bounds[piece - 1]), self._bounds[piece] - 1)
        return self.positions.take(steps, axis=2)

    def distances(self, hand: int, context: Array, count: int) -> tuple[Array, float]:
        """The distances (count,) from `context` to the first stored ones of the hand or its partner, and their mean."""
        keys = self._keys[hand, :, :count]
        distances = np.array([*(-2 * context).tolist(), 1.0, context.dot(context)], np.float32) @ keys
        np.sqrt(np.abs(distances, out=distances), out=distances)
        seen = keys[-1]
        known = float(seen.dot(seen))
        mean = float(distances.dot(seen)) / known if known else 0.0
        if known < count:
            distances += (1 - seen) * (_UNKNOWN * mean)
        return distances, mean


class Search:
    """How well the recent past matches the steps that lead to each stored one, at any tempo:

    cost[j] = decay * min(cost[j - move], cost[j - move - slack] + warp, cost[j - move + slack] + warp) + distance(j)
    """

    def __init__(self, memory: Memory, unsearched: int = 0) -> None:
        """The newest `unsearched` steps of `memory` are left out: they match the present, and have no future yet."""
        self.memory = memory
        self._unsearched = unsearched
        self._move = PERIOD // memory.stride
        self._slack = math.ceil(self._move / 2)
        self._costs: Array = np.zeros(0, np.float32)
        self._weight = 0.0
        self._step = 0

    def update(self, step: int, contexts: Pair, size: float) -> None:
        """Match `step`, a multiple of `PERIOD` at which a hand is seen. `size` is the length of a typical context."""
        count = (self.memory.size - self._unsearched) // self.memory.stride
        updates, self._step = (step - self._step) // PERIOD, step
        if count <= 0:
            return
        # Matches went on at their own tempo while nothing was seen. Those with no history yet get the mean cost.
        before = np.full(count + 2 * self._slack, self._costs.sum() / max(len(self._costs), 1), np.float32)
        moved = before[updates * self._move + self._slack :][: len(self._costs)]
        moved[:] = self._costs[: len(moved)]

        fresh, typical, weight = np.zeros(count, np.float32), 0.0, 0.0
        for hand, share in enumerate(_PARTNER_ALONE if contexts[0] is None else _WITH_PARTNER):
            if (context := contexts[hand]) is not None:
                distances, mean = self.memory.distances(hand, context, count)
                fresh += share * distances
                typical += share * min(mean, 2 * size)
                weight += share if mean else 0.0
        warped = np.minimum(before[:count], before[-count:]) + _WARP * typical
        self._costs = _DECAY**updates * np.minimum(warped, before[self._slack : -self._slack]) + fresh
        self._weight = _DECAY**updates * self._weight + weight

    def forget(self, steps: int) -> None:
        """Drop the oldest steps, from the memory too."""
        self.memory.forget(steps)
        self._costs = self._costs[steps:]

    def best(self, count: int, step: int, barred: slice = slice(0)) -> tuple[Array, Array]:
        """The rows (count,) that match `step` in the best contexts outside `barred`, and their mean distances.

        The distance is infinite where there are too few, or the recording's hand was hidden.
        """
        costs = np.concatenate([self._costs, np.full(count, np.inf, np.float32)])
        costs[barred] = np.inf
        ends = costs.argpartition(count - 1)[:count]
        wanted = ends * self.memory.stride + (step - self._step)
        rows = np.minimum(np.maximum(wanted, 0), self.memory.size - 1)
        usable = (rows == wanted) & np.isfinite(self.memory.positions[0, 0, rows])
        return rows, np.where(usable, costs[ends] / (self._weight or 1.0), np.inf).astype(float)
