"""What the recognisers see of a movement: its shape, wherever and however fast it was made.

A path is (T, H, D): T steps at `RATE`, H hands and D axes, in units of the taught gestures' typical size, with NaN
where a hand was not seen.
"""

import math
from functools import cache

import numpy as np

from vlmm_ros.arrays import Array

RATE = 30.0
"""Steps a second of every path."""

FRAMES = 32
"""Frames of a shape, whatever the movement's duration."""

PARTS = 5
"""Vectors of D numbers that describe one hand in one frame of a shape."""

_POWERS = np.array([[0.6], [0.5], [0.5], [0.7], [0.7]])  # by which each of them is compressed
_NEIGHBOURS = np.arange(FRAMES) + np.array([[4], [-4]])  # the frames that the way ahead and the way behind lead to
_JITTER = 0.7  # steps over which positions are smoothed; more would blur small signs
_RESTING = 0.2  # share of a movement's brisk speed below which it has not begun, or is over
_MARGIN = 2  # steps of rest kept at either end of it
_TINY = 5e-4  # a length that is as good as none


def compressed(vectors: Array, power: float | Array) -> Array:
    """(..., D) vectors with their lengths raised to `power`. Below 1, direction counts for more and size for less."""
    return vectors * (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + _TINY) ** (power - 1)


def bridged(path: Array) -> Array:
    """The path with straight lines across its gaps. A hand that was never seen stays at the origin."""
    if not math.isnan(path.sum()):
        return path
    missing, filled, steps = np.isnan(path).any(-1), np.zeros_like(path), np.arange(len(path))
    for hand in np.flatnonzero(~missing.all(0)):
        seen = ~missing[:, hand]
        filled[:, hand] = np.transpose([np.interp(steps, steps[seen], axis) for axis in path[seen, hand].T])
    return filled


def smoothed(values: Array, sigma: float) -> Array:
    """A Gaussian blur of `sigma` steps along the first axis."""
    offsets, weights = _kernel(sigma)
    windows = values.take(offsets + np.arange(len(values)), axis=0, mode="clip")
    return (weights @ windows.reshape(len(weights), -1)).reshape(values.shape)


def slope(values: Array) -> Array:
    """Central differences along the first axis, as if the values stood still beyond the ends."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return (padded[2:] - padded[:-2]) / 2


def speeds(path: Array) -> Array:
    """(T,) distance a step that the hands cover together, with the sensor's jitter smoothed away."""
    return np.sqrt((slope(smoothed(bridged(path), 2.0)) ** 2).sum((1, 2)))


def extents(path: Array) -> Array:
    """(H,) root mean square distance of each hand from its own mean position."""
    offsets = _centred(bridged(path))
    return np.sqrt(np.einsum("thd,thd->h", offsets, offsets) / len(path))


def journey(path: Array) -> Array:
    """(H * D,) the way from a movement's first position to its last, in units of its own size."""
    offsets = _centred(bridged(path).reshape(len(path), -1))
    return (offsets[-1] - offsets[0]) / (math.sqrt(np.vdot(offsets, offsets) / len(path)) + _TINY)


def active(path: Array) -> slice:
    """The steps of a path without the rest before and after its movement."""
    speed = speeds(path)
    moving = np.flatnonzero(speed >= _RESTING * np.sort(speed)[len(speed) * 9 // 10])
    return slice(max(moving[0] - _MARGIN, 0), moving[-1] + 1 + _MARGIN)


def frame_steps(path: Array) -> Array:
    """(FRAMES,) the fractional step at which each frame of the path's `shape` lies."""
    return _spaced(smoothed(slope(smoothed(bridged(path), _JITTER)), 1.0), np.isnan(path[..., 0]))


def shape(path: Array) -> Array:
    """(FRAMES, H, PARTS * D) features of a whole movement, with NaN where a hand was not seen.

    They are each hand's place within the movement, its velocity and acceleration, and its way ahead and behind.
    """
    missing = np.isnan(path[..., 0])
    positions = smoothed(bridged(path), _JITTER)
    velocities = slope(positions)
    steady = smoothed(velocities, 1.0)
    steps = _spaced(steady, missing)
    before = steps.astype(int)
    motion = np.array([positions, velocities, slope(steady)])
    near, far = motion[:, before], motion.take(before + 1, axis=1, mode="clip")
    at, velocity, acceleration = near + (steps - before)[:, None, None] * (far - near)
    ahead, behind = at.take(_NEIGHBOURS, axis=0, mode="clip") - at
    parts = np.stack([at - at.mean((0, 1)), velocity, acceleration, ahead, behind], axis=2)
    features = compressed(parts, _POWERS).reshape(FRAMES, path.shape[1], -1)
    features[missing[steps.round().astype(int)]] = np.nan
    return features


def _centred(values: Array) -> Array:
    return values - values.sum(0) / len(values)


def _spaced(velocities: Array, missing: Array) -> Array:
    """Steps spaced by a blend of time and distance, so that a long pause counts little more than a brief one."""
    pace = (velocities * velocities).sum((1, 2)) ** 0.3 + _TINY
    pace = np.maximum(pace, pace.mean() * missing.all(1))  # a hidden hand went farther than the straight line
    travelled = pace.cumsum()
    return np.interp((np.arange(FRAMES) + 0.5) / FRAMES * travelled[-1], travelled - pace / 2, np.arange(len(pace)))


@cache
def _kernel(sigma: float) -> tuple[Array, Array]:
    offsets = np.arange(-round(3 * sigma), round(3 * sigma) + 1)
    weights = np.exp(-0.5 * (offsets / sigma) ** 2)
    return offsets[:, None], weights / weights.sum()
