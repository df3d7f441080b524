"""Stand-ins for the papers' recordings, made from their descriptions alone. Positions are in metres."""

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.spatial.transform import Rotation

from vlmm_ros.arrays import Array
from vlmm_ros.markov.preprocessing import RATE
from vlmm_ros.tracking.types import Trajectory

# Each hand's way through a form, as (x to the right, y up, z forward) from the chest: the left hand, then the right.
FORMS = {
    "single whip": (
        [(-0.15, -0.2, 0.25), (0.1, 0.0, 0.3), (0.0, 0.2, 0.3), (-0.3, 0.15, 0.35), (-0.5, 0.1, 0.3)],
        [(0.15, -0.2, 0.25), (0.2, -0.05, 0.3), (0.3, 0.05, 0.3), (0.32, 0.08, 0.28), (0.32, 0.08, 0.28)],
    ),
    "brush knee": (
        [(-0.15, -0.2, 0.25), (0.0, 0.05, 0.3), (0.1, -0.1, 0.3), (-0.1, -0.3, 0.35), (-0.25, -0.3, 0.2)],
        [(0.15, -0.2, 0.25), (0.3, -0.1, 0.1), (0.3, 0.2, 0.05), (0.15, 0.15, 0.25), (0.1, 0.1, 0.5)],
    ),
    "cobra": (
        [(-0.15, -0.2, 0.25), (-0.1, 0.0, 0.2), (-0.1, 0.2, 0.25), (-0.1, 0.1, 0.5), (-0.15, -0.2, 0.25)],
        [(0.15, -0.2, 0.25), (0.1, -0.1, 0.3), (0.0, -0.05, 0.3), (0.05, -0.1, 0.35), (0.15, -0.2, 0.25)],
    ),
}


def circles(count: int, rng: np.random.Generator) -> list[Trajectory]:
    """200 to 250 steps of a 2-D circle drawn by hand, whose size, tempo and centre all wander."""
    made = []
    for index in range(count):
        steps = int(rng.integers(200, 251))
        angle = rng.normal(0, 0.2) + np.cumsum(2 * np.pi / rng.uniform(50, 70) * (1 + _wander(steps, 0.1, rng)))
        radius = rng.uniform(0.12, 0.18) * (1 + _wander(steps, 0.08, rng))
        axes = [radius * wave(angle) + _wander(steps, 0.01, rng) for wave in (np.cos, np.sin)]
        made.append(_one_hand(index, "circle", rng.normal(np.column_stack(axes), 0.001)))
    return made


def reaches(count: int, rng: np.random.Generator) -> list[Trajectory]:
    """Rest, a minimum-jerk reach to a nearby target along an arc, a pause, the way back, and rest."""
    made = []
    for index in range(count):
        rest, pause, after = (np.ones(rng.integers(5, 70)) for _ in range(3))
        out, back = (_minimum_jerk(int(rng.integers(24, 34))) for _ in range(2))
        way = np.concatenate([0 * rest, out, pause, 1 - back, 0 * after])[:, None]
        path = way * rng.normal((0.1, 0.15, 0.45), 0.05) + np.sin(np.pi * way) * rng.normal((0, 0.06, 0), 0.02)
        made.append(_one_hand(index, "reach", rng.normal(path, 0.0005)))
    return made


def tai_chi(count: int, rng: np.random.Generator) -> list[Trajectory]:
    """The three forms in turn, by someone in a swivel chair, from a noisy tracker at 10 to 20 Hz."""
    made = []
    for index in range(count):
        label = list(FORMS)[index % len(FORMS)]
        times = np.cumsum(1 / rng.uniform(10, 20, rng.integers(30, 50)))
        ways = np.array(FORMS[label])
        beats = np.linspace(times[0], times[-1], ways.shape[1]) + rng.normal(0, 0.1, ways.shape[1])
        hands = []
        for way in ways:
            own_beats = np.sort(rng.normal(beats, 0.06))  # the hands keep time with each other, but not exactly
            hands.append(PchipInterpolator(own_beats, rng.normal(way, 0.03))(times.clip(*own_beats[[0, -1]])))
        turn = Rotation.from_euler("y", rng.normal(0, 15), degrees=True).as_matrix()
        positions = np.stack(hands, 1) @ turn + rng.normal(0, 0.05, 3)
        made.append(Trajectory(str(index), label, times, ("left", "right"), rng.normal(positions, 0.01)))
    return made


def _one_hand(index: int, label: str, path: Array) -> Trajectory:
    return Trajectory(str(index), label, np.arange(len(path)) / RATE, ("right",), path[:, None])


def _wander(steps: int, size: float, rng: np.random.Generator) -> Array:
    """Smooth noise that changes over about a second."""
    knots = np.arange(0, steps + RATE, RATE)
    return CubicSpline(knots, rng.normal(0, size, len(knots)))(np.arange(steps))


def _minimum_jerk(steps: int) -> Array:
    phase = np.linspace(0, 1, steps)
    return phase**3 * (10 - 15 * phase + 6 * phase**2)
