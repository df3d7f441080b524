"""Identity metrics: IDF1 (Ristani et al. 2016) and the CLEAR MOT counts (Bernardin and Stiefelhagen 2008)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_matrix, eye, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from vlmm_ros.arrays import Array


@dataclass(frozen=True)
class Identity:
    """Counts of hand-frames. They add up over recordings."""

    true: int = 0
    reported: int = 0
    matched: int = 0  # frame by frame
    identified: int = 0  # under the best one-to-one pairing of true hands with whole tracks
    switches: int = 0

    def __add__(self, other: "Identity") -> "Identity":
        return Identity(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def idf1(self) -> float:
        return 2 * self.identified / max(self.true + self.reported, 1)

    @property
    def misses(self) -> int:
        return self.true - self.matched

    @property
    def false_positives(self) -> int:
        return self.reported - self.matched


class Matcher:
    """Pairs true hands with tracks a frame at a time. A pair lasts while it stays within `tolerance`."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._last_track: dict[int, int] = {}
        self._overlaps: Counter[tuple[int, int]] = Counter()
        self._true = self._reported = self._matched = self._switches = 0

    def match(self, hands: list[int], tracks: list[int], distances: Array) -> list[int]:
        """For each of `hands`, its index in `tracks` or -1. `distances` is (hands, tracks)."""
        near = distances <= self._tolerance
        self._overlaps.update((hands[row], tracks[column]) for row, column in np.argwhere(near).tolist())
        columns = [-1] * len(hands)
        for row, hand in enumerate(hands):
            if self._last_track.get(hand) in tracks and near[row, column := tracks.index(self._last_track[hand])]:
                columns[row] = column
                near[row] = near[:, column] = False
        if near.any():
            # A forbidden pair costs more than all allowed ones together, so that as many pairs as possible are made.
            costs = np.where(near, distances, (len(hands) + 1) * self._tolerance)
            for row, column in zip(*linear_sum_assignment(costs), strict=True):
                if near[row, column]:
                    columns[row] = int(column)
                    self._switches += hands[row] in self._last_track
                    self._last_track[hands[row]] = tracks[column]
        self._true += len(hands)
        self._reported += len(tracks)
        self._matched += len(hands) - columns.count(-1)
        return columns

    def identity(self) -> Identity:
        identified = sum(self._overlaps[pair] for pair in heaviest_pairs(self._overlaps))
        return Identity(self._true, self._reported, self._matched, identified, self._switches)


def heaviest_pairs(weights: Mapping[tuple[int, int], float]) -> list[tuple[int, int]]:
    """The one-to-one pairs, among those that have a positive weight, with the greatest total weight."""
    if not weights:
        return []
    graph = csr_matrix((-1.0 - np.array(list(weights.values())), np.array(list(weights), np.int32).T))
    # Each row may take a column of its own instead, at no gain, so a full matching always exists.
    rows, columns = min_weight_full_bipartite_matching(hstack([graph, -eye(graph.shape[0])], format="csr"))
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if pair in weights]
