"""The forecasters that Sage et al. (2008) compare in section 3.1, for the experiments and for `vlmm evaluate`."""

from collections.abc import Callable, Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.forecast import rollout_table
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.markov.vlmm import VLMM, train_alphabet, train_vlmm

Baseline = Callable[[Array, int], Array]
"""From evenly sampled (frames, D) positions and a number of steps, the (steps, D) positions that follow."""

FIRST_ORDER, PUBLISHED = "first-order HMM", "VLMM as published"
SYMBOLS = 10
RESTARTS = 3

MEMORY = 100
"""Frames of the past that a Markov baseline reads: ten times its longest context."""


def hold(past: Array, steps: int) -> Array:
    return np.tile(past[-1], (steps, 1))


def constant_velocity(past: Array, steps: int) -> Array:
    return hold(past, steps) + np.arange(1, steps + 1)[:, None] * _last_difference(past, 1)


def constant_acceleration(past: Array, steps: int) -> Array:
    return constant_velocity(past, steps) + np.arange(1, steps + 1).cumsum()[:, None] * _last_difference(past, 2)


KINEMATIC: dict[str, Baseline] = {
    "hold": hold,
    "constant velocity": constant_velocity,
    "constant acceleration": constant_acceleration,
}


class MarkovBaseline:
    """Filters on velocity while the hand is seen, and adds up the velocities that it expects while it is hidden."""

    def __init__(self, model: VLMM) -> None:
        self.model = model
        self._table = rollout_table(model, 1)

    def __call__(self, past: Array, steps: int) -> Array:
        """The mean of all the paths that `sample` could draw."""
        if steps > self._table.moments.shape[1]:
            self._table = rollout_table(self.model, 2 * steps)
        return past[-1] + self._table.forecast(self._belief(past))[0][:steps]

    def sample(self, past: Array, steps: int, paths: int, rng: np.random.Generator) -> Array:
        """(paths, steps, D) positions, drawn as in the paper's figure 5."""
        return past[-1] + self.model.sample(self._belief(past), steps, paths, rng).cumsum(1)

    def _belief(self, past: Array) -> Array:
        if len(past) < 2:
            return self.model.start[0]
        return self.model.filter(Sequences.shared([np.diff(past[-MEMORY:], axis=0)])).beliefs[0, -1, 0]


def train_markov_baselines(paths: Sequence[Array], rng: np.random.Generator) -> dict[str, MarkovBaseline]:
    """The paper's two models of the velocities along (frames, D) paths, or none if there are too few frames."""
    velocities = [np.diff(path, axis=0) for path in paths]
    if sum(np.isfinite(each).all(1).sum() for each in velocities) < SYMBOLS:
        return {}
    first_order = train_alphabet(velocities, SYMBOLS, rng, RESTARTS)
    return {
        FIRST_ORDER: MarkovBaseline(VLMM.first_order(first_order)),
        PUBLISHED: MarkovBaseline(train_vlmm(velocities, first_order, Growth())),
    }


def _last_difference(past: Array, order: int) -> Array:
    """(D,), and zero while the past is too short to have one."""
    return np.diff(past[-order - 1 :], order, axis=0).sum(0)
