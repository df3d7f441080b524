"""Forecasts of the training recordings as if they were new, with hands hidden, from which the blend is learned."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.blend import KNOTS, Evidence
from vlmm_ros.gestures.forecasting.follower import Follower, follow
from vlmm_ros.gestures.forecasting.motion import MotionModel

_BUDGET = 24_000  # steps of one hand that are replayed at most, which takes a few seconds
_OVERHEAD = 100  # steps charged for each take, so that many short examples stay quick to train on
_WARM_UP = 4  # steps before the first forecast
_EVERY = 9  # steps between the forecasts of a hand in view
_GAP, _GAP_EVERY, _GAP_PERIOD = 30, 4, 100  # steps that one hand is hidden, between its forecasts, and between gaps
_ASKED = 5  # steps ahead that are scored in each forecast


class Take(NamedTuple):
    positions: Array  # (T, N, D) of one hand or two
    barred: slice  # the contexts of the trained memory that came from it


class Trials(NamedTuple):
    """N forecast steps, and what really happened."""

    evidence: Evidence
    displacements: Array  # (N, D)


def rehearse(model: MotionModel, takes: Sequence[Take], rng: np.random.Generator) -> Trials | None:
    """Replay the first of the takes. None if they are too short to forecast anything."""
    trials: list[Trials] = []
    budget = _BUDGET
    for take in takes:
        trials += _replay(model, take, rng)
        budget -= (len(take.positions) + _OVERHEAD) * take.positions.shape[1]
        if budget <= 0:
            break
    if not trials:
        return None
    evidence = map(np.concatenate, zip(*(trial.evidence for trial in trials), strict=True))
    return Trials(Evidence(*evidence), np.concatenate([trial.displacements for trial in trials]))


def _replay(model: MotionModel, take: Take, rng: np.random.Generator) -> Iterator[Trials]:
    truth = take.positions
    steps, hands, dimensions = truth.shape
    shown = np.isfinite(truth[..., 0])
    if hands == 2:
        for first in range(rng.integers(_WARM_UP, _GAP_PERIOD), steps, _GAP_PERIOD):
            shown[first : first + _GAP, rng.integers(hands)] = False

    followers: dict[int, Follower] = {}
    phase = rng.integers(_EVERY)
    for step in range(steps):
        seen = {hand: truth[step, hand] for hand in range(hands) if shown[step, hand]}
        for hand in seen.keys() - followers.keys():
            followers[hand] = Follower(dimensions, steps, model, take.barred)
        follow(followers, seen, {0: 1, 1: 0})
        for hand, follower in followers.items():
            age = follower.age
            if step < _WARM_UP or age > _GAP or (step + phase) % (_GAP_EVERY if age else _EVERY):
                continue
            # Near steps are drawn more often. The tracker needs a hidden hand's very next one above all.
            ahead = 1 + (KNOTS[-1] * rng.random(_ASKED) ** (6 if age else 1.5)).astype(int)
            ahead = ahead[step + ahead < steps]
            displacements = truth[step + ahead, hand] - truth[step - age, hand]
            if (known := np.isfinite(displacements[:, 0])).any():
                yield Trials(follower.appraise(age + ahead[known]).evidence, displacements[known])
