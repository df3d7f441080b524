"""The best contexts vote with their futures. S memories vote at once, since numpy's cost is in the calls."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.memory import Memory

PARTNER_LAG = 4
"""Steps by which a hand may follow its partner."""

_BEFORE = (-1, -2, -4, -7, -11, -16, -22)  # steps before the last sighting, at which paths are compared
_PARTNER_BEFORE, _PARTNER_SINCE = 0.6, 1.5  # the weight of the partner's path, before and since that sighting
_GROWTH = 0.6  # the power of its span by which a displacement grows
_PRESENT = 0.5  # the weight of the paths' difference, beside the search's distance
_SHARPNESS = 8  # the power of its distance by which a context's vote falls
_RIDGE = 0.1  # of the regression among the voters, relative to their spread
_PLACE = 0.5  # the weight in it of where the hand is
_SAME_PLACE = 3.0  # a voter further off than this many mismatches did the same thing elsewhere
_TINY = 1e-30


class Query(NamedTuple):
    """What is known of a hand, and what is asked. Steps and displacements count from its last sighting."""

    position: Array  # (D,) at that sighting
    offsets: Array  # (1 + L + H,) zero, the steps of `known`, then the H that are asked for
    known: Array  # (2, D, L) displacements of the hand and its partner; NaN where unseen
    emphasis: Array  # (2, 1, L) of each of those
    lags: Array  # the negative steps of `known` as they were read, which is no further back than the first sighting

    @classmethod
    def of(cls, past: Memory, age: int, steps: Array) -> "Query":
        """For the hand whose own `past` ends with `age` steps in which it was hidden."""
        offsets, emphasis = _compared(age)
        row = past.size - 1 - age
        path = past.positions.take(row + offsets, axis=2, mode="clip")
        known, lags = path[..., 1:] - path[..., :1], np.maximum(offsets[1 : len(_BEFORE) + 1], -row)
        return cls(path[0, :, 0], np.concatenate([offsets, steps]), known, emphasis, lags)

    @property
    def steps(self) -> Array:
        return self.offsets[1 + self.known.shape[2] :]


@lru_cache(256)
def _compared(age: int) -> tuple[Array, Array]:
    offsets = np.array([*_BEFORE, *(age - lag for lag in (3 * PARTNER_LAG, PARTNER_LAG, 0))])
    emphasis = np.where(offsets < 0, [[1.0], [_PARTNER_BEFORE]], _PARTNER_SINCE)
    return np.r_[0, offsets], (emphasis / np.maximum(np.abs(offsets), 1) ** _GROWTH)[:, None]


class Voters(NamedTuple):
    """The K best contexts of one memory."""

    memory: Memory
    rows: Array  # (K,)
    distances: Array  # (K,)
    same_place: bool  # whether their positions count, and not only their movement


class Opinions(NamedTuple):
    """The forecasts of S sources for H steps, and what tells how far to trust each."""

    paths: Array  # (S, D, H) mean displacements
    adjustments: Array  # (S, D, H) for how this movement differs from the voters', in size, tempo and direction
    homeward: Array  # (S, D) from the hand to where the voters were
    residuals: Array  # (S, 2, D, L) `Query.known` less what the voters did; 0 where unknown
    scatters: Array  # (S, H, D, D) of the voters' displacements
    support: Array  # (S, H) the share of the voters whose recording goes on to that step
    mismatches: Array  # (S,) the distance of the best context

    @property
    def momentum(self) -> Array:
        """(S, D, 4): how much further the hand has moved than the voters had, in its last 1, 2, 4 and 7 steps."""
        return -self.residuals[:, 0, :, :4]


def partner_lead(known: Array) -> Array:
    """The partner's displacement (..., 2, D) over the hidden steps, and over those `PARTNER_LAG` earlier.

    `known` (..., 2, D, L) is laid out as `Query.known`.
    """
    lead = known[..., 1, :, :-3:-1].swapaxes(-1, -2).copy()
    lead[..., 1, :] -= known[..., 1, :, _BEFORE.index(-PARTNER_LAG)]
    return lead


def vote(electorates: Sequence[Voters], query: Query) -> Opinions:
    sources, (_, dimensions, known) = len(electorates), query.known.shape
    paths = np.array([each.memory.around(each.rows, query.offsets) for each in electorates])  # (S, 2, D, K, steps)
    origins = paths[..., :1]
    residuals = (query.known[:, :, None] - (paths[..., 1 : known + 1] - origins)) * query.emphasis[:, :, None]
    residuals = residuals.swapaxes(3, 4).reshape(sources, -1, paths.shape[3])  # (S, 2 D L, K)
    shares, mismatches = _shares(np.array([each.distances for each in electorates]), residuals)

    residual, differences, _ = _centred(residuals, shares)
    futures = (paths[:, 0, :, :, known + 1 :] - origins[:, 0]).swapaxes(2, 3).reshape(sources, -1, shares.shape[1])
    path, deviations, support = _centred(futures, shares)
    homeward, aside, _ = _centred(origins[:, 0, :, :, 0] - query.position[:, None], shares)
    elsewhere = (homeward**2).sum(axis=1) / ((_SAME_PLACE * mismatches[:, None]) ** 2 + _TINY)
    place = (np.array([[each.same_place] for each in electorates]) / (1 + elsewhere))[..., None]

    # A ridge regression among the voters, in its dual form: what mix of their differences makes up ours?
    roots = np.sqrt(shares).swapaxes(1, 2)
    traits = np.concatenate([differences, _PLACE * place * aside], axis=1) * roots
    ours = np.concatenate([residual, _PLACE * place * homeward], axis=1)
    gram = traits.swapaxes(1, 2) @ traits
    ridge = _RIDGE * (ours.swapaxes(1, 2) @ ours + gram.trace(axis1=1, axis2=2)[:, None, None]) + _TINY
    mix = np.linalg.solve(gram + ridge * np.eye(shares.shape[1]), traits.swapaxes(1, 2) @ -ours)
    deviations *= roots

    by_step = deviations.reshape(sources, dimensions, -1, shares.shape[1]).swapaxes(1, 2)
    support = support[:, : by_step.shape[1]]
    return Opinions(
        path.reshape(sources, dimensions, -1),
        (deviations @ mix).reshape(sources, dimensions, -1),
        (place * homeward)[..., 0],
        residual.reshape(sources, *query.known.shape) / query.emphasis,
        by_step @ by_step.swapaxes(2, 3) / (support[..., None] + _TINY),
        support[..., 0],
        mismatches,
    )


def _shares(distances: Array, residuals: Array) -> tuple[Array, Array]:
    """Each voter's share (S, K, 1), and the least distance (S,). A memory with no voter has no shares."""
    distances = distances + _PRESENT * np.sqrt(np.fmax(residuals**2, 0.0).sum(axis=1))
    least = distances.min(axis=1, keepdims=True)
    least[np.isinf(least)] = 0.0
    shares = ((least + _TINY) / (distances + _TINY)) ** _SHARPNESS
    return (shares / (shares.sum(axis=1, keepdims=True) + _TINY))[..., None], least[:, 0]


def _centred(values: Array, shares: Array) -> tuple[Array, Array, Array]:
    """The means (S, N, 1) of values (S, N, K), their deviations, and the share (S, N, 1) that is not NaN."""
    known = values == values
    values, weights = np.where(known, values, 0.0), known.astype(float)
    support = weights @ shares
    means = values @ shares / (support + _TINY)
    return means, values - means * weights, support
