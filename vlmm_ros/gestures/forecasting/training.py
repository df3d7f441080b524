"""A motion model from recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.gestures.forecasting.blend import UNTRAINED_BLEND
from vlmm_ros.gestures.forecasting.calibration import calibrate
from vlmm_ros.gestures.forecasting.context import RATE, contexts_of
from vlmm_ros.gestures.forecasting.coupling import strokes_of
from vlmm_ros.gestures.forecasting.memory import PERIOD
from vlmm_ros.gestures.forecasting.motion import MotionModel, Workspace
from vlmm_ros.gestures.forecasting.rehearsal import Take, rehearse
from vlmm_ros.gestures.resampling import resample
from vlmm_ros.markov.forecast import fitted_table
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.markov.vlmm import train_alphabet, train_vlmm
from vlmm_ros.tracking.pairing import pair_up
from vlmm_ros.tracking.types import Trajectory

MEMORY_STEPS = 16_000
"""Steps of one hand that the trained memory holds at most, about nine minutes. It bounds the cost of a forecast."""

_TAKE = 900  # steps in the takes that long recordings are cut into, each tested without itself in the memory
_PIECE = 200  # steps in the pieces that the memory samples them by
_SHORTEST = 10  # sightings of a hand that are worth keeping
_LEAST = 30  # sightings in all, below which there is no model
_SYMBOLS, _GROWTH = 16, Growth(depth=3, max_states=150, min_count=3)
_AUTOMATON_STEPS = 3000  # of its own stride, that the automaton is trained on
_TABLE_STEPS = 15
_MARGIN = 0.25  # of the workspace's size, that is added around it
_PLACE_STEPS, _PLACE_TRIALS, _PLACE_GAIN = 21, 500, 0.9


class _Piece(NamedTuple):
    """T steps of one hand and its partner, ending with unseen ones; T is a multiple of `PERIOD`."""

    take: int
    positions: Array  # (T, 2, D)
    contexts: Array  # (T / PERIOD, 2, F)


def train_motion(trajectories: Sequence[Trajectory]) -> MotionModel | None:
    """Learn from recordings of any length, labelled or not. None if they hold under a second of movement."""
    if len({each.positions.shape[2] for each in trajectories}) > 1:
        raise InputError("the recordings mix 2-D and 3-D positions; train on one kind")
    rng = np.random.default_rng(0)
    takes = [take for trajectory in trajectories for take in _takes(trajectory)]
    pieces = sorted(_sample(takes, rng), key=lambda piece: piece.take)
    if sum(np.isfinite(piece.positions[:, 0, 0]).sum() for piece in pieces) < _LEAST:
        return None
    positions = np.concatenate([piece.positions for piece in pieces])
    contexts = np.concatenate([piece.contexts for piece in pieces])
    lengths = [len(piece.positions) for piece in pieces]
    owners = np.repeat([piece.take for piece in pieces], np.floor_divide(lengths, PERIOD))
    workspace = _workspace(pieces, positions)
    if not workspace.range > 0:
        return None
    if _place_helps(replace(workspace, fixed=True), positions[::PERIOD, 0], contexts[:, 0], owners, rng):
        workspace = replace(workspace, fixed=True)

    few = pieces[:: -(-len(contexts) // _AUTOMATON_STEPS)]
    features = [piece.contexts[:, 0] for piece in few]
    automaton = train_vlmm(features, train_alphabet(features, min(_SYMBOLS, len(contexts) // 10), rng), _GROWTH)
    table = fitted_table(automaton, features, [piece.positions[::PERIOD, 0] for piece in few], _TABLE_STEPS)
    model = MotionModel(
        np.nan_to_num(positions),
        np.nan_to_num(contexts),
        np.isfinite(positions[..., 0]),
        np.cumsum([0, *lengths[:-1]]),
        workspace,
        automaton,
        table,
        UNTRAINED_BLEND,
    )
    tests = [Take(takes[i], slice(*owners.searchsorted([i, i + 1]))) for i in rng.permutation(len(takes))]
    return replace(model, blend=calibrate(rehearse(model, tests, rng), model.blend))


def _takes(trajectory: Trajectory) -> Iterator[Array]:
    """Stretches (T, N, D) of one hand, or of two that belong together."""
    recording = resample(trajectory, RATE)
    for first in range(0, len(recording), _TAKE):
        stretch = recording[first : first + _TAKE]
        seen = np.isfinite(stretch).all(axis=2)
        stretch = np.where(seen[..., None], stretch, np.nan)
        hands = np.flatnonzero(seen.sum(axis=0) >= _SHORTEST).tolist()
        partners = pair_up({hand: strokes_of(stretch[:, hand].T) for hand in hands}, {})
        for hand in hands:
            if hand <= (partner := partners.get(hand, hand)):
                yield stretch[:, sorted({hand, partner})]


def _sample(takes: Sequence[Array], rng: np.random.Generator) -> Iterator[_Piece]:
    """Pieces from all over the takes, until the memory is full."""
    cuts = [(index, first) for index, take in enumerate(takes) for first in range(0, len(take), _PIECE)]
    room = MEMORY_STEPS
    for index, first in (cuts[each] for each in rng.permutation(len(cuts))):
        lead = min(first, _PIECE // 2)  # for the running means to settle
        take = takes[index][first - lead : first + _PIECE]
        steps, hands, dimensions = take[lead:].shape
        positions = np.full((steps + PERIOD + -steps % PERIOD + lead, 2, dimensions), np.nan)
        positions[: len(take), :hands] = take
        contexts = np.stack([contexts_of(path) for path in positions.swapaxes(0, 1)], axis=1)
        for order in ([0, 1], [1, 0])[:hands]:
            if np.isfinite(positions[lead:, order[0], 0]).sum() >= _SHORTEST:
                room -= len(positions) - lead
                yield _Piece(index, positions[lead:, order], contexts[lead::PERIOD, order])
        if room <= 0:
            return


def _workspace(pieces: Sequence[_Piece], positions: Array) -> Workspace:
    low, high = np.nanquantile(positions[:, 0], [0.01, 0.99], axis=0)
    margin = _MARGIN * (high - low).max()
    variance = np.mean([np.nanvar(piece.positions[:, 0], axis=0).sum() for piece in pieces])
    return Workspace(low - margin, high + margin, float(np.sqrt(variance)), fixed=False)


def _place_helps(fixed: Workspace, path: Array, contexts: Array, owners: Array, rng: np.random.Generator) -> bool:
    """Whether the nearest contexts of other takes tell better where a hand goes, when their positions count too."""
    ahead = _PLACE_STEPS // PERIOD
    unbroken = np.convolve(np.isnan(path[:, 0]), np.ones(ahead + 1), "valid") == 0
    rows = np.flatnonzero(unbroken)
    if len(np.unique(owners[rows])) < 2:
        return False
    trials = rng.choice(len(rows), min(_PLACE_TRIALS, len(rows)), replace=False)
    ends, errors = path[rows + ahead], []
    for keys, outcomes in (contexts[rows], ends - path[rows]), (fixed.with_place(contexts[rows], path[rows]), ends):
        distances = (keys**2).sum(axis=1) - 2 * keys[trials] @ keys.T
        distances[owners[rows[trials], None] == owners[rows]] = np.inf
        errors.append(np.linalg.norm(outcomes[distances.argmin(axis=1)] - outcomes[trials], axis=1).mean())
    return bool(errors[1] < _PLACE_GAIN * errors[0])
