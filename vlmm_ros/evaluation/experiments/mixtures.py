"""Sage et al., section 2.1: an HMM with mixture outputs tells its own gesture from others, given enough states."""

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.experiments import movements
from vlmm_ros.evaluation.experiments.gaps import busiest_hand
from vlmm_ros.evaluation.experiments.outcome import Outcome, panels
from vlmm_ros.evaluation.experiments.reach import without_stasis
from vlmm_ros.evaluation.plots import style
from vlmm_ros.markov import em
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.hmm import random_start
from vlmm_ros.markov.mixture import MixtureHMM
from vlmm_ros.markov.prior import Prior
from vlmm_ros.tracking.types import Trajectory

EXAMPLES, COMPONENTS, RESTARTS = 17, 3, 5
STATES = (1, 2, 3, 4, 6, 8)


def run(rng: np.random.Generator) -> Outcome:
    taught, own = (_velocities(movements.reaches(EXAMPLES, rng)) for _ in range(2))
    tests = {
        "held-out reaches": own,
        "the same, shuffled in time": [rng.permutation(each) for each in own],
        "other gestures": _velocities(movements.tai_chi(EXAMPLES, rng)),
    }
    data, prior = Sequences.shared(taught), Prior.pooled(taught)
    table = {}
    for states in STATES:
        start = MixtureHMM.split(random_start(data, states, RESTARTS, prior, rng), COMPONENTS, rng)
        model = em.train(start, data, prior).best().model
        table[str(states)] = {name: model.score(each).sum() / sum(map(len, each)) for name, each in tests.items()}

    figure, ((axes,),) = panels(1, 1, 8)
    for name in tests:
        axes.plot(STATES, [row[name] for row in table.values()], "o-", label=name)
    style(axes, xlabel="hidden states", ylabel="log likelihood a frame").legend(frameon=False, bbox_to_anchor=(1, 1))
    return Outcome({"Log likelihood a frame, by the number of hidden states": table}, {"states": figure})


def _velocities(trajectories: list[Trajectory]) -> list[Array]:
    return [np.diff(without_stasis(busiest_hand(each)), axis=0) for each in trajectories]
