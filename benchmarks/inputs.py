"""Seeded inputs of any size. No default of the product was chosen on them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vlmm_ros.arrays import Array
from vlmm_ros.recordings.video import read_video
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.scripts import demo_scene
from vlmm_ros.tracking.types import Detections, Trajectory

RATE = 30
SIDES = ("left", "right")
REST = np.array([[0.25, 0.3, 2.0], [-0.25, 0.3, 2.0]])  # m
JITTER = 0.003  # m


def images(size: tuple[int, int], count: int, video: Path | None) -> Array:
    """(count, height, width, 3), from a video played back and forth, or else from the synthetic scene."""
    if video is None:
        frames = islice(demo_scene(seed=81, camera=Camera(size=size, depth=False)), count)
        return np.stack([frame.picture.bgr() for frame in frames])
    forth = [frame.picture.bgr(size) for frame in islice(read_video(video), count)]
    return np.stack([(forth + forth[-2:0:-1])[n % max(2 * len(forth) - 2, 1)] for n in range(count)])


def wandering(frames: int, hands: int, rng: np.random.Generator) -> Array:
    """(frames, hands, 3) smooth motion that never repeats, about places half a metre apart."""
    motion = gaussian_filter1d(rng.normal(0, 0.7, (frames, hands, 3)), 8, axis=0)
    places = np.array([(0.5 * (n % 7), 0.5 * (n // 7), 2.0) for n in range(hands)])
    return places + motion + rng.normal(0, JITTER, motion.shape)


class Vocabulary:
    """Random gestures of about two seconds, of which every other one moves only the right hand."""

    def __init__(self, classes: int, rng: np.random.Generator) -> None:
        self.labels = [f"gesture{number}" for number in range(classes)]
        self._harmonics = rng.normal(0, 0.15, (classes, 4, 2, 3))
        self._harmonics[::2, :, 0] = 0
        self._rng = rng

    def perform(self, number: int, frames: int | None = None) -> Array:
        """(frames, 2, 3), from rest to rest, with a tempo, size and shape of its own."""
        rng = self._rng
        phase = np.linspace(0, 1, frames or rng.integers(45, 75)) ** rng.uniform(0.85, 1.15)
        waves = np.sin(np.pi * phase[:, None] * np.arange(1, 5)) * np.sin(np.pi * phase[:, None])
        path = np.tensordot(waves, self._harmonics[number] * rng.normal(1, 0.12, (4, 2, 3)), 1)
        return REST + path + rng.normal(0, JITTER, path.shape)

    def examples(self, count: int) -> list[Trajectory]:
        """`count` performances, of each class in turn."""
        numbers = np.arange(count) % len(self.labels)
        return [trajectory(self.perform(number), str(n), self.labels[number]) for n, number in enumerate(numbers)]

    def stream(self, frames: int) -> Array:
        """(frames, 2, 3) gestures in random order, with half a second of rest between them."""
        parts = []
        for number in self._rng.integers(len(self.labels), size=frames // 60 + 1):
            parts += self.perform(number), REST + self._rng.normal(0, JITTER, (15, 2, 3))
        return np.concatenate(parts)[:frames]


def trajectory(positions: Array, sequence: str = "motion", label: str = "") -> Trajectory:
    return Trajectory(sequence, label, np.arange(len(positions)) / RATE, SIDES[: positions.shape[1]], positions)


def detections(positions: Array, named: bool, first: int = 0) -> Iterator[Detections]:
    names = SIDES[: positions.shape[1]] if named else None
    return (Detections(frame / RATE, points, names) for frame, points in enumerate(positions, first))


def equal_lengths(examples: list[Trajectory], frames: int = 48) -> Array:
    """(examples, frames, 2, 3), as the peers that classify need them."""
    return np.stack([each.positions[np.linspace(0, len(each.times) - 1, frames).astype(int)] for each in examples])
