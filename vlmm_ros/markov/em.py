"""The one expectation-maximisation loop. It checks every step of every member of a batch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.markov.batch import Sequences, concatenate, select
from vlmm_ros.markov.prior import Prior

ROUNDING = 1e-6
"""Nats a frame by which the objective may fall through rounding alone."""

Model = TypeVar("Model", bound="Trainable")


class Trainable(Protocol):
    def __len__(self) -> int: ...

    def improved(self: Model, sequences: Sequences, prior: Prior) -> tuple[Model, Array]:
        """One EM step: the next model, and the (B,) log posterior of this one."""


@dataclass(frozen=True)
class Fit(Generic[Model]):
    """A trained batch, and how its training went."""

    model: Model  # each member at its last checked step; if that step fell, the one before
    objective: Array  # (B,) log likelihood plus log prior of `model`
    steps: Array  # (B,) updates that `model` has had
    converged: Array  # (B,) it stopped rising; neither reaching the cap nor falling counts
    fell: Array  # (B,) it was stopped by a step that lowered the objective

    def best(self, groups: int = 1) -> "Fit[Model]":
        """The best restart in each of `groups` equal runs of members."""
        objective = self.objective.reshape(groups, -1)
        return select(self, objective.argmax(1) + np.arange(groups) * objective.shape[1])


def train(
    model: Model,
    sequences: Sequences,
    prior: Prior,
    iterations: int = 50,
    tolerance: float = 1e-3,
    step: Callable[[Model, Sequences, Prior], tuple[Model, Array]] | None = None,
) -> Fit[Model]:
    """Update each member until it gains under `tolerance` nats a frame, at most `iterations` times.

    A member that has stopped leaves the batch, so it costs nothing more and ends as it would have alone. `step`
    replaces the model's own `improved`.
    """
    step = step or type(model).improved
    members = np.arange(len(model))
    frames = np.broadcast_to(np.maximum(sequences.lengths.sum(1), 1), len(model))
    earlier, before = model, np.full(len(model), -np.inf)
    fits, order = [], []
    for steps in range(iterations + 1):
        following, objective = step(model, sequences.of(members), prior)
        gain = (objective - before) / frames[members]
        fell = ~(gain >= -ROUNDING)  # a NaN has fallen too
        converged = ~fell & (gain < tolerance)
        stops = fell | converged | (steps == iterations)
        for kept, value, chosen in ((earlier, before, fell), (model, objective, stops & ~fell)):
            if chosen.any():
                fits.append(select(Fit(kept, value, steps - fell.astype(int), converged, fell), chosen))
                order.append(members[chosen])
        if stops.all():
            break
        if stops.any():
            model, following = select(model, ~stops), select(following, ~stops)
        earlier, model, before, members = model, following, objective[~stops], members[~stops]
    return select(concatenate(fits), np.concatenate(order).argsort())
