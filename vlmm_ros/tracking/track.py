"""One hand's state, and where it is expected while it is not seen."""

import math
from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.types import Forecast, Hand, Sighting, State
from vlmm_ros.tracking.uncertainty import fuse, radius_of

COAST_TIME = 0.2
"""Seconds in which a hand that has no forecast is taken to slow to 1/e of its speed."""


@dataclass(eq=False, slots=True)
class Track:
    """What is known of one hand. `position` (D,) and `velocity` (D,) are those of its last clear sighting."""

    id: int
    name: str
    born: float
    seen_at: float
    position: Array
    velocity: Array
    home: Array  # (D,) its mean position over the last few seconds
    sighted_at: float  # when it was last seen or merged
    sighting: Sighting | None = None  # the camera's, at `sighted_at`
    given: bool = False  # its identity comes with the input, so it never ends
    forecast: Forecast | None = None

    def expected(self, t: float, scales: Scales) -> Hand:
        """The hand at `t`, by its forecast if it has one that has not expired, and else by coasting."""
        position, velocity, covariance = self._follow(t) or self._coast(t, scales)
        sighting = self.sighting
        if sighting is None:
            return Hand(self.id, self.name, State.PREDICTED, position, velocity, covariance, radius_of(covariance))
        if sighting.merged:
            # The shared blob does not say which hand is which, but it keeps the estimate from wandering off.
            drift = self._isotropic(scales.coasting_variance(t - self.sighted_at))
            position, covariance = fuse(position, covariance, sighting.position, sighting.covariance + drift)
        else:
            covariance = covariance + sighting.covariance
        radius = radius_of(covariance)
        return Hand(
            self.id,
            self.name,
            State.PREDICTED,
            position,
            velocity,
            covariance,
            radius,
            sighting.range,
            sighting.ellipse,
        )

    def _follow(self, t: float) -> tuple[Array, Array, Array] | None:
        forecast = self.forecast
        if forecast is None or t > forecast.times[-1]:
            return None
        position, velocity, covariance = read(forecast, t)
        if forecast.times[0] < self.seen_at:  # a late forecast: the hand has been seen since
            position = position + self.position - read(forecast, self.seen_at)[0]
        return position, velocity, covariance

    def _coast(self, t: float, scales: Scales) -> tuple[Array, Array, Array]:
        unseen = t - self.seen_at
        left = math.exp(-unseen / COAST_TIME)
        position = self.position + COAST_TIME * (1 - left) * self.velocity
        return position, left * self.velocity, self._isotropic(scales.coasting_variance(unseen))

    def _isotropic(self, variance: float) -> Array:
        return np.eye(len(self.position)) * (variance / len(self.position))


def read(forecast: Forecast, t: float) -> tuple[Array, Array, Array]:
    """Position (D,), velocity (D,) and covariance (D, D) at `t`, between the steps of a forecast of two or more."""
    times, positions, covariances = forecast.times, forecast.positions, forecast.covariances
    after = min(max(int(times.searchsorted(t)), 1), len(times) - 1)
    span = float(times[after] - times[after - 1])
    share = max(t - float(times[after - 1]), 0.0) / span
    move = positions[after] - positions[after - 1]
    covariance = (1 - share) * covariances[after - 1] + share * covariances[after]
    return positions[after - 1] + share * move, move / span, covariance


def is_usable(forecast: Forecast, dimensions: int) -> bool:
    """Forecasts come from another process, so a malformed one must not reach the tracks."""
    steps = len(forecast.times)
    return bool(
        steps > 1
        and forecast.positions.shape == (steps, dimensions)
        and forecast.covariances.shape == (steps, dimensions, dimensions)
        and (forecast.times[1:] > forecast.times[:-1]).all()
        and math.isfinite(forecast.positions.sum() + forecast.covariances.sum())
    )
