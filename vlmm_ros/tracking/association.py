"""Which detection continues which track, decided for all of them together."""

import math
from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array, squared_distances
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Moment, Track

FORBIDDEN = 1e9
"""The cost of a pair that is outside the gate."""

_TAILS = 4.0  # degrees of freedom of the Student's t: detectors glitch, and hands change their minds
_RADIUS = 1.5  # the 90 % radius of a round Gaussian in 2-D or 3-D, in root mean square errors


def link(tracks: Sequence[Track], positions: Array, now: Moment, scales: Scales, gate: float) -> list[Track | None]:
    """The track that each of the positions (M, D) continues: as many pairs as the gates allow, and the likeliest."""
    linked: list[Track | None] = [None] * len(positions)
    if tracks and linked:
        from scipy.optimize import linear_sum_assignment  # half a second, which given identities need not pay

        costs = _costs(tracks, positions, now, scales, gate)
        rows, columns = linear_sum_assignment(costs)
        for row, column, cost in zip(rows.tolist(), columns.tolist(), costs[rows, columns].tolist(), strict=True):
            if cost < FORBIDDEN / 2:
                linked[column] = tracks[row]
    return linked


def _costs(tracks: Sequence[Track], positions: Array, now: Moment, scales: Scales, gate: float) -> Array:
    """Negative log likelihoods (N, M). Most tracks were seen a frame ago; they share one cheap, round belief."""
    dimensions, margin, floor = positions.shape[1], scales.reach or math.inf, scales.floor
    state = np.array([(track.position, track.velocity) for track in tracks])
    squared = squared_distances(state[:, 0] + now.elapsed * state[:, 1], positions)
    variance = scales.coasting_variance(now.elapsed) + floor
    costs = (_TAILS + dimensions) / 2 * np.log1p(squared * (dimensions / (_TAILS * variance)))
    costs[squared > (gate * _RADIUS * math.sqrt(variance) + margin) ** 2] = FORBIDDEN

    just_before = now.just_before
    if rows := [row for row, track in enumerate(tracks) if track.seen_at != just_before]:
        round_volume = dimensions / 2 * math.log(variance / dimensions)  # which the others' costs leave out
        costs[rows] = hidden_costs([tracks[row] for row in rows], positions, now.t, scales, gate) - round_volume
    return costs


def hidden_costs(tracks: Sequence[Track], positions: Array, t: float, scales: Scales, gate: float) -> Array:
    """Negative log likelihoods (N, M), but for a constant, that the tracks are at the positions (M, D) at `t`."""
    hands = [track.expected(t, scales) for track in tracks]
    offsets = positions - np.array([hand.position for hand in hands])[:, None]
    variances, axes = np.linalg.eigh(np.array([hand.covariance for hand in hands]))
    variances = np.abs(variances) + scales.floor
    squared = ((offsets @ axes) ** 2 / variances[:, None]).sum(axis=2)
    costs = (_TAILS + offsets.shape[2]) / 2 * np.log1p(squared / _TAILS) + np.log(variances).sum(axis=1)[:, None] / 2
    gates = np.array([[gate * hand.radius + (scales.reach or math.inf)] for hand in hands])
    return np.where((offsets**2).sum(axis=2) <= gates**2, costs, FORBIDDEN)
