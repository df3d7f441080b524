"""Small acts, from which a person's script is composed. Each begins and ends with the hands at rest.

An act's shape is in the body's own axes, in metres from the point between the shoulders: outward (towards the moving
hand's own side), down, and forward. So one shape serves either hand, or both as mirror images.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError

SIDES = ("left", "right")
REST = np.array([0.16, 0.29, 0.2])
HANGING = np.array([0.26, 0.74, 0.02])  # below the picture, for a person at the usual distance

Shape = Callable[[Array], Array]
"""From phases (T,) in 0..1 to positions (T, 3)."""


@dataclass(frozen=True)
class Act:
    """The hands in `sides` rise from rest, follow `shape` and return, all in about `seconds`."""

    seconds: float
    shape: Shape
    sides: tuple[str, ...] = SIDES
    label: str = ""  # the gesture that this is, if any
    left_shape: Shape | None = None  # where the left hand does not mirror the right
    ramp: float = 0.45  # seconds to leave rest, and to return
    variation: float = 1.0  # how much tempo, size and place differ between performances; 0 for not at all
    sidestep: Callable[[Array], Array] = np.zeros_like  # from phases to the body's shift, in m to the person's right


def smoothstep(x: Array) -> Array:
    """Rises from 0 to 1 over 0..1, with no jump in speed."""
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)


def _through(*points: tuple[float, float, float]) -> Shape:
    """Ease from each point to the next, dwelling on the first and last while the hand arrives and leaves."""
    moves = np.diff(points, axis=0)
    return lambda phase: points[0] + smoothstep((phase[:, None] - 0.2) / 0.6 * len(moves) - range(len(moves))) @ moves


def _orbit(centre: tuple[float, float, float], outward: float, up: float, laps: float, lag: float = 0.0) -> Shape:
    """An ellipse with the given semi-axes, from its lowest point inward, up and over, `lag` laps late."""

    def shape(phase: Array) -> Array:
        angle = 2 * np.pi * (laps * phase - lag)
        return centre + np.stack([-outward * np.sin(angle), up * np.cos(angle), 0 * angle], axis=1)

    return shape


def wave(swings: int = 3, sides: tuple[str, ...] = ("right",)) -> Act:
    """A raised hand swings from side to side; any number of swings is one gesture."""
    seconds = 0.6 + 0.55 * swings
    label = "wave" if len(sides) == 1 else "wave_both"
    return Act(seconds, _orbit((0.31, -0.12, 0.2), 0.09, 0.0, seconds / 0.55), sides, label)


GESTURES = {
    act.label: act
    for act in (
        wave(),
        Act(1.7, _through((0.36, 0.04, 0.24), (-0.08, 0.06, 0.3)), ("right",), "swipe"),
        Act(2.0, _orbit((0.22, 0.04, 0.25), 0.13, 0.13, 1.4), ("right",), "circle"),
        wave(sides=SIDES),
        Act(1.9, _through((0.09, 0.06, 0.28), (0.38, 0.04, 0.2)), SIDES, "spread"),
        Act(1.8, _through((0.21, 0.2, 0.27), (0.25, -0.33, 0.16)), SIDES, "lift"),
    )
}


def gesture(label: str, side: str = "right") -> Act:
    """One of `GESTURES`. A one-handed one is performed by `side`."""
    if label not in GESTURES:
        raise InputError(f"the scene has no gesture {label!r}; it has {', '.join(GESTURES)}")
    act = GESTURES[label]
    return replace(act, sides=(side,)) if len(act.sides) == 1 else act


def rest(seconds: float = 1.0) -> Act:
    """Both hands stay in front of the waist."""
    return Act(seconds, lambda phase: np.tile(REST, (len(phase), 1)), (), variation=0)


def hold(seconds: float, side: str = "right") -> Act:
    """One hand is raised, and held still."""
    return Act(seconds, _through((0.3, -0.05, 0.22), (0.3, -0.05, 0.22)), (side,), variation=0)


def leave(seconds: float = 2.5, sides: tuple[str, ...] = SIDES) -> Act:
    """Hands drop out of the picture, and come back."""
    return Act(seconds, lambda phase: np.tile(HANGING, (len(phase), 1)), sides, ramp=0.6, variation=0)


def touch_face(seconds: float = 2.0, side: str = "right") -> Act:
    """One hand passes over the face."""
    return Act(seconds, _through((0.05, -0.15, 0.15), (-0.02, -0.2, 0.15)), (side,), ramp=0.6, variation=0.3)


def cross(seconds: float = 3.0) -> Act:
    """The hands pass each other in front of the chest, and pass again on the way back."""
    return Act(seconds, _through((0.2, 0.16, 0.27), (-0.17, 0.1, 0.27), (0.2, 0.16, 0.27)), variation=0.3)


def wipe(clear_laps: int = 3, hidden_laps: int = 3) -> Act:
    """The hands circle one above the other as if wiping a pane: in the open and then, after a sidestep, by the pillar.

    On a hidden lap each goes behind the pillar at the top of its circle and returns about 25 frames later at the
    bottom, so the upper hand comes out first and just where the lower one vanished. A tracker that waits or coasts
    then swaps their labels, and one that has learned from the earlier laps does not.
    """
    laps = clear_laps + hidden_laps + 0.5

    def sidestep(phase: Array) -> Array:
        # Both steps are taken while the hands are in the open, on the half of the lap away from the pillar.
        lap = phase * laps
        return 0.18 * (smoothstep((lap - clear_laps + 0.1) / 0.7) - smoothstep((lap - laps + 0.4) / 0.4))

    upper, lower = _orbit((0.26, 0.04, 0.2), 0.14, 0.13, laps), _orbit((-0.24, 0.28, 0.2), -0.14, 0.13, laps, lag=0.1)
    return Act(2.0 * laps, upper, left_shape=lower, ramp=0.7, variation=0, sidestep=sidestep)
