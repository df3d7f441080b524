"""A VLMM's forecast, with its covariance, as the belief times a table that is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.markov import moments
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.vlmm import VLMM, pieces

NEGLIGIBLE = 1e-3
"""A state less likely than this, relative to the likeliest, is left out. Reading the table is the cost."""


@dataclass(frozen=True)
class ForecastTable:
    """For each of M states, the moments of the displacement at each of the next H steps."""

    moments: Array  # (M, H, F), as in `markov.moments`

    def __post_init__(self) -> None:
        size = require_shapes(self, moments="M H F")["F"]
        whole = size >= 3 and size == moments.size_of(moments.dimensions_of(size))
        if not (whole and np.isfinite(self.moments).all() and (self.moments[..., 0] > 0).all()):
            raise InputError("ForecastTable.moments does not hold counts, means and squares")

    def forecast(self, belief: Array) -> tuple[Array, Array]:
        """(H, D) mean displacements and their (H, D, D) covariances, given the (M,) belief."""
        likely = np.flatnonzero(belief > NEGLIGIBLE * belief.max())
        sums = belief[likely] @ self.moments[likely].reshape(len(likely), -1)
        return moments.unpack(sums.reshape(self.moments.shape[1:]))


def rollout_table(model: VLMM, steps: int) -> ForecastTable:
    """For a model of displacements per step: exactly the mean and spread of the paper's sampled paths, once summed."""
    first = model.outputs
    means, covariances = np.zeros_like(first.means), np.zeros_like(first.covariances)
    table = []
    for _ in range(steps):
        # One step more is the next state's own output, then what is already known to follow that state.
        onward = moments.pack(first.means + means, first.covariances + covariances)
        table.append(model.transitions.expect(onward.T[None])[0].T)
        means, covariances = moments.unpack(table[-1])
    return ForecastTable(np.stack(table, 1))


def fitted_table(
    model: VLMM, sequences: Sequence[Array], positions: Sequence[Array], steps: int, shrinkage: float = 2.0
) -> ForecastTable:
    """What did follow each state in training, which forecasts better than a rollout and allows any features.

    `sequences` are (frames, D) features, and `positions` the (frames, axes) positions at the same frames, with NaN
    where unknown. A state borrows `shrinkage` frames from its terminal symbol, and that from all the data.
    """
    from scipy.sparse import csr_matrix

    futures = pieces([_futures(each, steps) for each in positions])
    axes = positions[0].shape[1]
    sums = np.zeros((len(model.automaton), steps, moments.size_of(axes)))
    for indices, batch in model.in_parts(pieces(sequences)):
        beliefs = model.filter(batch).beliefs.reshape(-1, len(sums))
        frames, states = np.nonzero(beliefs > NEGLIGIBLE * beliefs.max(1, keepdims=True))
        weights = csr_matrix((beliefs[frames, states], (states, frames)), beliefs.shape[::-1])
        paths = Sequences.shared([futures[index].reshape(len(futures[index]), -1) for index in indices]).points
        paths = paths.reshape(-1, axes, steps + 1)
        seen = moments.expand((paths[..., 1:] - paths[..., :1]).swapaxes(1, 2)).swapaxes(1, 2)
        sums += (weights @ seen.reshape(len(seen), -1)).reshape(sums.shape)

    overall = _shrunk(sums.sum(0), np.eye(sums.shape[-1])[0], 1e-9)  # standing still, if nothing at all was seen
    by_symbol = _shrunk(model.automaton.compact(sums.T).T, overall, shrinkage)
    return ForecastTable(_shrunk(sums, by_symbol[model.automaton.terminals], shrinkage))


def _futures(positions: Array, steps: int) -> Array:
    """(frames, axes, 1 + steps) view of each position and those after it."""
    padded = np.concatenate([positions, np.full((steps + 1, positions.shape[1]), np.nan)])
    return np.lib.stride_tricks.sliding_window_view(padded, steps + 1, axis=0)[:-1]


def _shrunk(sums: Array, expected: Array, frames: float) -> Array:
    sums = sums + frames * expected
    return sums / sums[..., :1]
