import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.coupled import CoupledHMM, LinkedHMM
from vlmm_ros.markov.hmm import random_start
from vlmm_ros.markov.mixture import MixtureHMM
from vlmm_ros.markov.prior import Prior


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def enumerate_paths():
    """The oracle: every path through a tiny model, given (T, K) likelihoods."""

    def run(start, matrix, likelihoods):
        frames, states = likelihoods.shape
        paths = np.array(list(itertools.product(range(states), repeat=frames)))
        weights = start[paths[:, 0]] * matrix[paths[:, :-1], paths[:, 1:]].prod(1)
        weights *= likelihoods[np.arange(frames), paths].prod(1)
        visits = np.eye(states)[paths]
        shares = weights / weights.sum()
        return SimpleNamespace(
            log_likelihood=np.log(weights.sum()),
            posteriors=np.einsum("p,ptk->tk", shares, visits),
            counts=np.einsum("p,ptj,ptk->jk", shares, visits[:, :-1], visits[:, 1:]),
            path=paths[weights.argmax()],
            best=np.log(weights.max()),
        )

    return run


@pytest.fixture
def walks(rng):
    """Random walks of unequal length with four features."""
    return [rng.normal(size=(length, 4)).cumsum(0) for length in (20, 13, 17)]


@pytest.fixture(params=["conventional", "mixture", "coupled", "linked"])
def start_of(request):
    """Random starts of each kind of model. Two chains have 3 and 2 states and share the features evenly."""

    def make(data: Sequences, members: int, prior: Prior, rng):
        if request.param in ("conventional", "mixture"):
            model = random_start(data, 3, members, prior, rng)
            return MixtureHMM.split(model, 2, rng) if request.param == "mixture" else model
        half = data.values.shape[-1] // 2
        a, b = (
            random_start(data.columns(own), states, members, prior.columns(own), rng)
            for own, states in ((slice(half), 3), (slice(half, None), 2))
        )
        return (CoupledHMM if request.param == "coupled" else LinkedHMM).of(a, b)

    return make
