"""Turns a script into motion, with the variation that no two human performances lack."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.simulation.acts import REST, SIDES, Act, smoothstep

RATE = 120.0
"""Samples a second: fine enough for any camera's frames to be interpolated linearly."""

# From the body's axes (outward, down, forward) to those of a camera that faces it, for the left and the right hand.
_TO_CAMERA = np.array([[1, 1, -1], [-1, 1, -1]])
# The left hand is a little lower and nearer than the right, so that the two can pass each other.
_LEFT_OFFSET = np.array([0.0, 0.025, -0.05])


class TrueGesture(NamedTuple):
    """One performance of a gesture, from leaving rest to being back."""

    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Performance:
    """A person's motion at `RATE`, in metres from where they stand, along the axes of a camera that faces them."""

    points: Array  # (T, 3, 3): the left hand, the right hand and the point between the shoulders
    gestures: tuple[TrueGesture, ...]

    @property
    def seconds(self) -> float:
        return (len(self.points) - 1) / RATE

    def at(self, t: float) -> Array:
        """(3, 3) at any time. Before and after the script the person stands still."""
        index, part = divmod(min(max(t * RATE, 0.0), len(self.points) - 1.001), 1)
        return (1 - part) * self.points[int(index)] + part * self.points[int(index) + 1]


def perform(script: Sequence[Act], rng: np.random.Generator) -> Performance:
    parts = [_perform_act(act, rng) for act in script]
    bounds = np.cumsum([0, *map(len, parts)]) / RATE
    gestures = [TrueGesture(float(bounds[i]), float(bounds[i + 1]), act.label) for i, act in enumerate(script)]
    points = np.concatenate([*parts, parts[-1][-1:]])
    t = np.arange(len(points)) / RATE
    points += 0.004 * _wander(t, 0.25, rng)[:, None]  # the whole body sways
    for hand in range(len(SIDES)):
        points[:, hand] += 0.002 * _wander(t, 0.8, rng)
    points[:, 0] += _LEFT_OFFSET
    return Performance(points, tuple(each for each in gestures if each.label))


def _perform_act(act: Act, rng: np.random.Generator) -> Array:
    tempo, size, rush = act.variation * rng.uniform(-1, 1, 3) * (0.14, 0.14, 0.04)
    t = np.arange(max(2, round(act.seconds * (1 + tempo) * RATE))) / RATE
    phase = t / t[-1] + rush * np.sin(np.pi * t / t[-1])
    raised = (smoothstep(t / act.ramp) * smoothstep((t[-1] - t) / act.ramp))[:, None]

    points = np.zeros((len(t), 3, 3))
    for hand, (side, shape) in enumerate(zip(SIDES, (act.left_shape or act.shape, act.shape), strict=True)):
        own = shape(phase)
        own = own + size * (own - own.mean(axis=0))
        own += act.variation * (rng.uniform(-0.015, 0.015, 3) + 0.006 * _wander(t, 0.7, rng))
        points[:, hand] = (REST + (side in act.sides) * raised * (own - REST)) * _TO_CAMERA[hand]
    points[:, :, 0] -= act.sidestep(phase)[:, None]
    return points


def _wander(t: Array, hertz: float, rng: np.random.Generator) -> Array:
    """(T, 3) smooth noise of about unit size, around the frequency `hertz`."""
    cycles = t[:, None, None] * hertz * rng.uniform(0.4, 1.6, (3, 3)) + rng.random((3, 3))
    return np.sin(2 * np.pi * cycles).sum(axis=2) / np.sqrt(1.5)
