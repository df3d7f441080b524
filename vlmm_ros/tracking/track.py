"""One hand's state, and where it is expected while it is not seen."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.types import Forecast, Hand, Sighting, State
from vlmm_ros.tracking.uncertainty import fuse, isotropic, radius_of

_COAST_TIME = 0.2  # seconds in which a hand that has no forecast is taken to slow to 1/e of its speed
_VELOCITY_TIME = 0.06  # seconds over which velocity is smoothed
_HOME_TIME = 3.0  # seconds over which a hand's home is averaged
_LONGEST_FRAME = 0.25  # seconds; frames further apart than this have an occlusion between them


class Moment(NamedTuple):
    """The stamps of a frame and of the one before it."""

    t: float
    previous: float

    @property
    def elapsed(self) -> float:
        return self.t - self.previous

    @property
    def just_before(self) -> float:
        """The stamp of a sighting that this frame continues without a gap; NaN, which equals none, after a pause."""
        return self.previous if self.elapsed <= _LONGEST_FRAME else math.nan


@dataclass(eq=False, slots=True)
class Track:
    """What is known of one hand. `position` (D,) and `velocity` (D,) are those of its last clear sighting."""

    id: int
    born: float
    position: Array
    velocity: Array
    home: Array  # (D,) its mean position over the last few seconds
    seen_at: float
    sighted_at: float  # when it was last seen or merged
    name: str = ""
    sighting: Sighting | None = None  # the camera's, at `sighted_at`
    forecast: Forecast | None = None
    identity: str | None = None  # if the input gives one
    listed_at: float = -math.inf  # when the input last gave that, seen or not

    def expected(self, t: float, scales: Scales) -> Hand:
        """The hand at `t`, by its forecast if it has one that has not expired, and else by coasting."""
        position, velocity, covariance = self._follow(t) or self._coast(t, scales)
        sighting = self.sighting
        if sighting and sighting.merged:
            # The shared blob does not say which hand is which, but it keeps the estimate from wandering off.
            drift = isotropic(scales.coasting_variance(t - self.sighted_at), len(position))
            position, covariance = fuse(position, covariance, sighting.position, sighting.covariance + drift)
        elif sighting:
            covariance = covariance + sighting.covariance
        in_camera = (sighting.range, sighting.ellipse) if sighting else ()
        radius = radius_of(covariance)
        return Hand(self.id, self.name, State.PREDICTED, position, velocity, covariance, radius, *in_camera)

    def _follow(self, t: float) -> tuple[Array, Array, Array] | None:
        forecast = self.forecast
        if forecast is None or not _fits(forecast, len(self.position)) or not (now := _read(forecast, t)):
            return None
        if forecast.times[0] >= self.seen_at:
            return now
        then = _read(forecast, self.seen_at)  # a late forecast: the hand has been seen since
        return then and (now[0] + self.position - then[0], now[1], now[2])

    def _coast(self, t: float, scales: Scales) -> tuple[Array, Array, Array]:
        unseen = t - self.seen_at
        left = math.exp(-unseen / _COAST_TIME)
        position = self.position + _COAST_TIME * (1 - left) * self.velocity
        return position, left * self.velocity, isotropic(scales.coasting_variance(unseen), len(position))


def move(tracks: Sequence[Track | None], positions: Array, now: Moment, scales: Scales) -> None:
    """Take each of the tracks to the position (N, D) at which it is clearly seen."""
    t, elapsed, just_before = now.t, now.elapsed, now.just_before
    steady, rows = [], []
    for row, track in enumerate(tracks):
        if track is None:
            continue
        if track.seen_at == just_before:
            steady.append(track)
            rows.append(row)
        else:  # the first displacement after a gap is no velocity
            track.position, track.velocity = positions[row], track.expected(t, scales).velocity
        track.seen_at = track.sighted_at = t
    if not steady:
        return

    if len(rows) < len(positions):
        positions = positions[rows]
    state = np.array([(track.position, track.velocity, track.home) for track in steady])
    errors, excursions = positions - state[:, 0] - elapsed * state[:, 1], positions - state[:, 2]
    velocities = state[:, 1] - errors * (math.expm1(-elapsed / _VELOCITY_TIME) / elapsed)
    homes = positions - excursions * (1 - elapsed / _HOME_TIME)
    scales.learn_motion(errors, excursions, elapsed)
    for row, track in enumerate(steady):
        track.position, track.velocity, track.home = positions[row], velocities[row], homes[row]


def _fits(forecast: Forecast, dimensions: int) -> bool:
    shape = len(forecast.times), dimensions
    return shape[0] > 1 and forecast.positions.shape == shape and forecast.covariances.shape == (*shape, dimensions)


def _read(forecast: Forecast, t: float) -> tuple[Array, Array, Array] | None:
    """Position (D,), velocity (D,) and covariance (D, D) at `t`, between the steps of a forecast of two or more.

    None if it has expired, or is malformed there: it may come from another process, and must not spoil a track.
    """
    times, positions, covariances = forecast.times.tolist(), forecast.positions, forecast.covariances
    after = bisect_left(times, t, 1, len(times) - 1)
    span = times[after] - times[after - 1]
    if not (span > 0 and t <= times[after]):
        return None
    share = max(t - times[after - 1], 0.0) / span
    move = positions[after] - positions[after - 1]
    covariance = (1 - share) * covariances[after - 1] + share * covariances[after]
    numbers = covariance.ravel().tolist()
    if not math.isfinite(sum(move.tolist() + numbers)) or min(numbers[:: len(move) + 1]) < 0:
        return None
    return positions[after - 1] + share * move, move / span, covariance
