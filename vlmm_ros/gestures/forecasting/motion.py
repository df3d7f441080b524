"""What training keeps for the forecaster."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.gestures.forecasting.blend import Blend
from vlmm_ros.gestures.forecasting.context import PARTS, RATE
from vlmm_ros.gestures.forecasting.memory import PERIOD, Memory
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.forecast import ForecastTable
from vlmm_ros.markov.moments import size_of
from vlmm_ros.markov.transitions import LEAK
from vlmm_ros.markov.vlmm import VLMM

AUTOMATON_LAGS = PERIOD * np.arange(2, -1, -1)
"""Steps before a sighting, whose contexts the automaton reads. Longer histories are the memory's job."""

_SAME_DISTANCE = 15.0  # the factor by which distances from the origin may differ in one unit; m and inches differ by 39
_SAME_RANGE = 4.0  # and the factor by which the sizes of movements may


@dataclass(frozen=True)
class Workspace:
    """Where the training movements took place, and how large they were."""

    low: Array  # (D,) corners of a box around them
    high: Array
    range: float  # the root mean square distance of a hand from its mean position
    fixed: bool  # whether where a hand is tells where it goes, as when it reaches for things

    def __post_init__(self) -> None:
        require_shapes(self, low="D", high="D")

    @cached_property
    def centre(self) -> Array:
        return (self.low + self.high) / 2

    def places(self, positions: Array) -> Array:
        """Whether the positions (..., D) themselves are to be matched, and not only the movement."""
        return np.asarray(self.fixed & ((self.low <= positions) & (positions <= self.high)).all(axis=-1))

    def with_place(self, contexts: Array, positions: Array) -> Array:
        """The trained memory's form of contexts (..., F), at positions (..., D)."""
        if not self.fixed:
            return contexts
        return np.concatenate([contexts, (positions - self.centre) * self.places(positions)[..., None]], axis=-1)

    def shares_unit_with(self, position: Array, range_: float) -> bool:
        """Whether a hand is as far from the origin as those of training were, or else moves as far."""
        theirs = float(np.abs(self.centre).max()) + self.range
        ours = float(np.abs(position).max()) + range_
        as_far = theirs / _SAME_DISTANCE <= ours <= theirs * _SAME_DISTANCE
        return as_far or self.range / _SAME_RANGE <= range_ <= self.range * _SAME_RANGE


@dataclass(frozen=True)
class MotionModel:
    """M steps of recorded movement in pieces, the automaton that they back off to, and how to blend them."""

    positions: Array  # (M, 2, D) of a hand and its partner
    contexts: Array  # (M / PERIOD, 2, PARTS * D)
    seen: Array  # (M, 2) bool; each piece ends with unseen steps
    starts: Array  # (pieces,) the first step of each
    workspace: Workspace
    vlmm: VLMM  # over contexts
    table: ForecastTable  # the displacements that followed its states, every `PERIOD` steps
    blend: Blend

    def __post_init__(self) -> None:
        sizes = require_shapes(self, positions="M 2 D", contexts="C 2 F", seen="M 2", starts="P")
        states, _, moments = self.table.moments.shape
        if not (
            sizes["M"] == PERIOD * sizes["C"]
            and sizes["F"] == PARTS * sizes["D"] == self.vlmm.outputs.dimensions
            and (len(self.workspace.low), states, moments) == (sizes["D"], self.vlmm.start.size, size_of(sizes["D"]))
            and np.isfinite(self.positions.sum() + self.contexts.sum() + self.workspace.centre.sum())
            and (self.seen.dtype.kind, self.starts.dtype.kind) == ("b", "i")
            and self.starts[:1].tolist() == [0]
            and (np.diff(self.starts, append=sizes["M"]) > 0).all()
        ):
            raise InputError("the parts of MotionModel do not fit each other")

    @property
    def dimensions(self) -> int:
        return self.positions.shape[2]

    @property
    def automaton(self) -> Automaton:
        return self.vlmm.automaton

    def describe(self) -> list[str]:
        """What it holds, in lines for people."""
        matched = "movement and position" if self.workspace.fixed else "movement, wherever it happens"
        return [
            f"{self.seen[:, 0].sum() / RATE:.0f} s of {self.dimensions}-D movement in memory, matched by {matched}",
            f"backing off to an automaton of {len(self.automaton)} states",
        ]

    @cached_property
    def memory(self) -> Memory:
        positions = np.where(self.seen[..., None], self.positions, np.nan)
        contexts = np.where(self.seen[::PERIOD, :, None], self.contexts, np.nan)
        return Memory.of(positions, self.workspace.with_place(contexts, positions[::PERIOD]), self.starts)

    def back_off(self, contexts: Array, steps: Array) -> tuple[Array, Array]:
        """The automaton's displacements (H, D) and covariances (H, D, D), `steps` (H,) after `contexts` (T, F)."""
        belief = np.ones(self.vlmm.start.shape)
        for step, evidence in enumerate(self.vlmm.evidence(contexts[None, :, None]).relative[0]):
            belief = (self.vlmm.transitions.advance(belief[None])[0] if step else belief) * evidence + LEAK
        means, covariances = self.table.forecast(belief[0] / belief.sum())
        between = _between(len(means)).take(steps, axis=0, mode="clip")
        return between @ means, (between @ covariances.reshape(len(means), -1)).reshape(-1, *covariances.shape[1:])


@cache
def _between(entries: int) -> Array:
    """Row s interpolates step s from a table's `entries`, which are those of steps PERIOD, 2 PERIOD and so on."""
    return np.maximum(1 - np.abs(np.arange(entries * PERIOD + 1)[:, None] / PERIOD - 1 - np.arange(entries)), 0)
