from typing import NamedTuple

import numpy as np
import pytest

from vlmm_ros.gestures.forecasting import Forecaster, train_motion
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.tracking.types import Detections, Trajectory


class Run(NamedTuple):
    """What the closed loop said of N given hands on T frames."""

    errors: np.ndarray  # (T, N)
    radii: np.ndarray  # (T, N)


class Motion:
    """Seeded movements in metres, and the closed loop that tracks them."""

    @staticmethod
    def eights(times, period=2.0, noise=0.002, seed=0):
        """(T, 2, 3): a figure of eight and its mirror image."""
        angle = 2 * np.pi * np.asarray(times) / period
        right = np.c_[0.3 + 0.2 * np.sin(angle), 0.2 * np.sin(2 * angle), 1.5 + 0.1 * np.cos(angle)]
        both = np.stack([right, right * [-1, 1, 1]], axis=1)
        return both + np.random.default_rng(seed).normal(0, noise, both.shape)

    @staticmethod
    def wandering(frames, seed=0):
        """(T, 3) smooth movement that never repeats."""
        steps = np.random.default_rng(seed).normal(0, 0.05, (frames + 40, 3))
        return np.stack([np.convolve(axis, np.hanning(41), "valid") for axis in steps.T], axis=1)

    @staticmethod
    def reach(rng):
        """(T, 1, 3): a pause, then from anywhere nearby to one target."""
        share = np.clip((np.arange(60) - rng.integers(5, 12)) / rng.uniform(30, 36), 0, 1)[:, None]
        start, target = rng.normal([0, 0, 1.5], 0.05), np.array([0.4, -0.3, 1.0])
        path = start + (target - start) * share**2 * (3 - 2 * share)
        return (path + rng.normal(0, 0.0005, path.shape))[:, None]

    @staticmethod
    def trajectory(positions):
        return Trajectory("", "", np.arange(len(positions)) / 30, ("a", "b")[: positions.shape[1]], positions)

    @staticmethod
    def run(truth, hidden, times=None, motion=None, link=lambda sent: sent[-1]):
        """`hidden` indexes `truth` (T, N, D). `link` picks what the tracker has of the forecasts sent so far."""
        shown = truth.copy()
        shown[hidden] = np.nan
        times = np.arange(len(truth)) / 30 if times is None else times
        tracker, forecaster, sent, said = Tracker(), Forecaster(motion), [None] * 10, []
        for t, positions in zip(times, shown, strict=True):
            hands = tracker.update(Detections(t, positions, tuple("abcd"[: len(positions)])), link(sent))
            sent.append(forecaster.update(hands))
            said.append([(*hand.position, hand.radius) for hand in sorted(hands.hands, key=lambda hand: hand.name)])
        said = np.array(said)
        return Run(np.linalg.norm(said[..., :-1] - truth, axis=2), said[..., -1])

    @staticmethod
    def ids(truth, hidden, feedback=True):
        """(T, N) the id that each of the anonymous, shuffled hands has; 0 where it is hidden."""
        shown = truth.copy()
        shown[hidden] = np.nan
        tracker, forecaster, forecasts, ids = Tracker(), Forecaster(), None, []
        rng = np.random.default_rng(0)
        for frame, positions in enumerate(shown):
            hands = tracker.update(Detections(frame / 30, rng.permutation(positions)), forecasts)
            forecasts = forecaster.update(hands) if feedback else None
            at = {tuple(hand.position): hand.id for hand in hands.hands}
            ids.append([at.get(tuple(position), 0) for position in positions])
        return np.array(ids)


@pytest.fixture(scope="session")
def motion():
    return Motion


@pytest.fixture(scope="session")
def reach_model():
    rng = np.random.default_rng(1)
    return train_motion([Motion.trajectory(Motion.reach(rng)) for _ in range(25)])
