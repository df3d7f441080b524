"""Gestures drawn from formulas, and a model that knows them."""

import numpy as np
import pytest

from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.stages import GestureRecognizer, TwoHandClassifier
from vlmm_ros.gestures.training import train_gestures
from vlmm_ros.tracking.types import Hand, Hands, State, Trajectory

HOMES = np.array([[0.2, 0.3, 1.5], [-0.2, 0.3, 1.5]])  # left and right, in a camera's optical frame
OUTWARD = np.array([[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0]])


def _ease(x):
    return (1 - np.cos(np.pi * np.clip(x, 0, 1))) / 2


def _wave(t, seconds):
    raised = _ease(t / 0.4) * _ease((seconds - t) / 0.4)
    return raised * np.array([0.12 * np.sin(2 * np.pi * t / 0.55), -0.35 + 0 * t, -0.1 + 0 * t])


def _circle(t, seconds):
    angle = 2 * np.pi * _ease(t / seconds)
    return 0.17 * np.array([np.sin(angle), np.cos(angle) - 1, 0.3 * (np.cos(angle) - 1)])


def _reach(*target):
    return lambda t, seconds: (
        np.outer(target, np.sin(np.pi * t / seconds) ** 2)
        + np.outer([0.02, -0.03, 0.03], np.sin(2 * np.pi * t / seconds))
    )


# The shape (outward, down, away), the seconds that it lasts, and the hands that make it.
GESTURES = {
    "wave": (_wave, 2.4, [1]),
    "circle": (_circle, 1.6, [1]),
    "swipe": (_reach(0.4, -0.05, 0), 1.3, [1]),
    "wave_both": (_wave, 2.4, [0, 1]),
    "push": (_reach(-0.1, -0.15, -0.4), 1.5, [0, 1]),
    "cross": (_reach(-0.38, -0.2, -0.05), 1.8, [0, 1]),
    "inward": (_reach(-0.4, -0.05, 0), 1.3, [1]),
    "stoop": (_reach(0.05, 0.4, 0.1), 1.5, [0, 1]),
}
TAUGHT = ("wave", "circle", "swipe", "wave_both", "push", "cross")


class Actor:
    """Performs gestures at 30 Hz, each time a little differently."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def move(self, label, seconds=None, hands=None):
        """(T, 2, 3) displacements from rest."""
        shape, usual, own = GESTURES[label]
        seconds = seconds or usual * self.rng.uniform(0.87, 1.15)
        way = shape(np.arange(0, seconds, 1 / 30), seconds).T * self.rng.uniform(0.85, 1.15, 3)
        return way[:, None] * OUTWARD * np.isin([0, 1], hands or own)[:, None]

    def rest(self, seconds=1.0):
        return np.zeros((round(30 * seconds), 2, 3))

    def recording(self, *parts, label="", sequence=""):
        """Gestures by name, displacements and seconds of rest, one after the other."""
        moves = [self.move(p) if isinstance(p, str) else self.rest(p) if np.isscalar(p) else p for p in parts]
        positions = HOMES + self.rng.normal(0, 0.1, 3) + np.concatenate(moves)
        positions += self.rng.normal(0, 0.002, positions.shape)
        return Trajectory(sequence, label, np.arange(len(positions)) / 30, ("left", "right"), positions)

    def examples(self, *labels, count=5):
        return [
            self.recording(0.3, label, 0.3, label=label, sequence=f"{label}-{number}")
            for label in labels or TAUGHT
            for number in range(count)
        ]


def _frames(recording, epoch=0):
    """The recording as a tracker would report it. A hidden hand is predicted, and wrongly."""
    dimensions = recording.positions.shape[2]
    for t, positions in zip(recording.times.tolist(), recording.positions, strict=True):
        states = [State.PREDICTED if np.isnan(position).any() else State.SEEN for position in positions]
        hands = (
            Hand(id_, name, state, np.nan_to_num(position), np.zeros(dimensions), np.eye(dimensions), 0.1)
            for id_, (name, state, position) in enumerate(zip(recording.names, states, positions, strict=True))
        )
        yield Hands(t, epoch, tuple(hands))


@pytest.fixture
def actor():
    return Actor(1)


@pytest.fixture(scope="session")
def teach():
    """A model of gestures alone, which is quicker to train than one with motion."""
    return lambda examples, hands=None: Model(None, train_gestures(examples, hands)[0])


@pytest.fixture(scope="session")
def taught(teach):
    return teach(Actor(0).examples())


@pytest.fixture(scope="session")
def frames():
    return lambda recording, epoch=0: list(_frames(recording, epoch))


@pytest.fixture(scope="session")
def both_stages():
    """Every frame's `Spotted` from each of the two stages."""

    def run(model, frames):
        one, two = GestureRecognizer(model), TwoHandClassifier(model)
        return [(one.update(hands)[1], two.update(hands)) for hands in frames]

    return run
