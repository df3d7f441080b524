from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from vlmm_ros.markov import em
from vlmm_ros.markov.batch import Sequences
from vlmm_ros.markov.coupled import CoupledHMM, LinkedHMM
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.hmm import HMM
from vlmm_ros.markov.prior import Prior
from vlmm_ros.markov.probability import draw, normalised

PRIOR = Prior(np.eye(2))


def chain(states, spacing=10.0):
    """Uniform transitions, and 1-D outputs that lie `spacing` apart."""
    outputs = Gaussians(spacing * np.arange(states).reshape(1, -1, 1), np.ones((1, states, 1, 1)))
    return HMM(np.full((1, states), 1 / states), np.full((1, states, states), 1 / states), outputs)


def at_random(kind, rng, spacing=10.0):
    model = kind.of(chain(3, spacing), chain(2, spacing))
    tables = ["start", "a_from_a", "b_from_b", *(["link"] if kind is LinkedHMM else ["a_from_b", "b_from_a"])]
    return replace(model, **{name: normalised(0.1 + rng.random(getattr(model, name).shape)) for name in tables})


def walk(matrix, rng, frames=50, sequences=200):
    """(frames, sequences) states."""
    states = [rng.integers(len(matrix), size=sequences)]
    for _ in range(frames - 1):
        states.append(draw(matrix[states[-1]], rng))
    return np.array(states)


def observed(a, b, rng):
    return Sequences.shared(list(rng.normal(10.0 * np.stack([a.T, b.T], -1))))


@pytest.mark.parametrize("kind", [CoupledHMM, LinkedHMM])
def test_the_score_is_that_of_the_normalised_product_over_every_path(kind, rng, enumerate_paths):
    model, frames = at_random(kind, rng, 1.0), rng.normal(size=(4, 2))
    frames[2, 0] = np.nan
    product = np.empty((3, 2, 3, 2))
    for j, l, i, k in np.ndindex(product.shape):  # noqa: E741
        coupling = model.link[0, 2 * i + k] if kind is LinkedHMM else model.a_from_b[0, l, i] * model.b_from_a[0, j, k]
        product[j, l, i, k] = model.a_from_a[0, j, i] * model.b_from_b[0, l, k] * coupling
    densities = np.exp(-0.5 * (frames[:, None] - list(np.ndindex(3, 2))) ** 2) / np.sqrt(2 * np.pi)
    truth = enumerate_paths(model.start[0], normalised(product.reshape(6, 6)), np.nanprod(densities, -1))
    assert model.score([frames]).item() == pytest.approx(truth.log_likelihood)
    assert model.decode(Sequences.shared([frames])).paths.ravel().tolist() == truth.path.tolist()


def test_fewer_states_gain_nothing_for_free(rng):
    """With the product's rows left as they are, the smaller model would gain ln(9 / 6) = 0.405 nats a frame."""
    frames = [rng.normal(size=(10, 2))]
    small, large = (CoupledHMM.of(chain(3, 0.0), chain(states, 0.0)) for states in (2, 3))
    assert_allclose(small.score(frames), large.score(frames))


def test_with_one_chain_missing_an_uncoupled_model_is_the_other_chain(rng):
    a = replace(chain(3, 1.0), matrix=normalised(rng.random((1, 3, 3))))
    frames = rng.normal(size=(8, 2)) * [1, np.nan]
    assert_allclose(CoupledHMM.of(a, chain(2)).score([frames]), a.score([frames[:, :1]]))


@pytest.mark.parametrize("kind", [CoupledHMM, LinkedHMM])
def test_the_monotone_update_recovers_the_joint_transitions(kind, rng):
    truth = at_random(kind, rng)
    data = observed(*np.divmod(walk(truth.transitions.matrix[0], rng), 2), rng)
    fit = em.train(kind.of(chain(3), chain(2)), data, PRIOR, tolerance=1e-5)
    assert_allclose(fit.model.joint, truth.joint, atol=0.025)


def test_the_projection_counts_synchronised_chains_twice_and_can_fall(rng):
    states = walk(0.05 + 0.85 * np.eye(3), rng)
    data, start = observed(states, states, rng), CoupledHMM.of(chain(3), chain(3))
    monotone = em.train(start, data, PRIOR, tolerance=1e-5).model
    projected, _ = start.projected(data, PRIOR)
    assert monotone.joint[0, 0, 0, 0].sum() == pytest.approx(0.90, abs=0.01)
    assert projected.joint[0, 0, 0, 0].sum() == pytest.approx(0.994, abs=0.002)
    assert em.train(monotone, data, PRIOR, step=CoupledHMM.projected).fell.all()


def test_parameters_are_counted_as_transitions_means_and_covariances():
    assert chain(3).free_parameters == 9 + 3 + 3
    assert LinkedHMM.of(chain(3), chain(2)).free_parameters == 9 + 4 + 6 + 5 + 5
    assert CoupledHMM.of(chain(3), chain(2)).free_parameters == 9 + 4 + 6 + 6 + 5 + 5
