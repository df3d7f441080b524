from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from vlmm_ros import archive
from vlmm_ros.errors import InputError
from vlmm_ros.markov import em, model
from vlmm_ros.markov.batch import Sequences, select
from vlmm_ros.markov.coupled import CoupledHMM
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.hmm import HMM, left_to_right_start, random_start
from vlmm_ros.markov.prior import Prior


@pytest.mark.parametrize("frames", [0.01, 5.0])
def test_no_step_lowers_the_objective(start_of, walks, rng, frames):
    walks[0][3:9, :2] = np.nan
    data, prior = Sequences.shared(walks), Prior.pooled(walks, frames=frames)
    models, objectives = start_of(data, 6, prior, rng), []
    for _ in range(15):
        models, objective = models.improved(data, prior)
        objectives.append(objective)
    assert np.diff(objectives, axis=0).min() > -1e-6
    assert (objectives[-1] > objectives[0] + 10).all()


def test_a_member_ends_as_it_would_have_alone(start_of, walks, rng):
    groups = [walks, walks[1:2], [-walks[2]]]
    data, prior = Sequences.each(groups), Prior.pooled(walks, frames=1)
    start = start_of(data, 3, prior, rng)
    together = em.train(start, data, prior, tolerance=0.01)
    for member, group in enumerate(groups):
        alone = em.train(select(start, [member]), Sequences.shared(group), prior, tolerance=0.01)
        assert alone.steps[0] == together.steps[member]
        assert_allclose(alone.model.score(walks)[0], together.model.score(walks)[member], rtol=1e-6)


def test_a_known_model_is_recovered(rng):
    matrix, states = np.array([[0.9, 0.1], [0.3, 0.7]]), [0]
    for _ in range(2999):
        states.append(int(rng.random() < matrix[states[-1], 1]))
    sequences = list(rng.normal(4.0 * np.array(states), 1).reshape(30, 100, 1))
    data, prior = Sequences.shared(sequences), Prior.pooled(sequences)
    fit = em.train(random_start(data, 2, 4, prior, rng), data, prior).best()
    order = fit.model.outputs.means.ravel().argsort()
    assert fit.converged.all()
    assert_allclose(fit.model.matrix[0][order][:, order], matrix, atol=0.03)
    assert_allclose(fit.model.outputs.means.ravel()[order], [0, 4], atol=0.1)


def test_reaching_the_cap_is_not_convergence(walks, rng):
    data, prior = Sequences.shared(walks), Prior.pooled(walks)
    fit = em.train(random_start(data, 3, 4, prior, rng), data, prior, iterations=1)
    assert fit.steps.tolist() == [1] * 4
    assert not fit.converged.any()


def test_a_step_that_falls_is_reported_and_undone(walks, rng):
    def harmful(old, data, prior):
        return replace(old, outputs=Gaussians(old.outputs.means + 50, old.outputs.covariances)), old.score(walks).sum(1)

    data, prior = Sequences.shared(walks), Prior.pooled(walks)
    start = random_start(data, 3, 2, prior, rng)
    fit = em.train(start, data, prior, step=harmful)
    assert fit.fell.all()
    assert not fit.converged.any()
    assert_allclose(fit.model.outputs.means, start.outputs.means)


def test_the_best_restart_is_chosen_in_each_group(walks, rng):
    data, prior = Sequences.each([walks[:1]] * 3 + [walks[1:]] * 3), Prior.pooled(walks)
    fit = em.train(random_start(data, 3, 6, prior, rng), data, prior)
    assert_allclose(fit.best(2).objective, [fit.objective[:3].max(), fit.objective[3:].max()])


def test_a_left_to_right_start_stays_one(walks):
    data, prior = Sequences.shared(walks), Prior.pooled(walks, frames=1)
    a, b = (left_to_right_start(data.columns(own), 3, prior.columns(own)) for own in (slice(2), slice(2, 4)))
    start = CoupledHMM.of(a, b)
    fit = em.train(start, data, prior)
    assert fit.converged.all()
    assert ((fit.model.joint > 0) == (start.joint > 0)).all()
    assert fit.model.start[0].tolist() == [1] + [0] * 8
    assert (np.diff(fit.model.decode(data).paths[0, :, 0] // 3) >= 0).all()


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda walks: [np.full((20, 4), 1000.1)], id="still hand"),
        pytest.param(lambda walks: [walk * [1, 0, 1, 0] + 2.7 for walk in walks], id="constant z"),
        pytest.param(lambda walks: [walk[:, [0, 0, 1, 1]] * 1e3 for walk in walks], id="straight line"),
        pytest.param(lambda walks: walks[:1], id="single example"),
        pytest.param(lambda walks: [walks[0][:1]], id="single frame"),
        pytest.param(lambda walks: [walk * [1, 1, np.nan, np.nan] for walk in walks], id="hand never seen"),
    ],
)
def test_degenerate_data_trains_saves_loads_and_scores(start_of, spoil, walks, rng, tmp_path):
    sequences = spoil(walks)
    data, prior = Sequences.shared(sequences), Prior.pooled(sequences)
    fit = em.train(start_of(data, 2, prior, rng), data, prior, iterations=10)
    archive.save(tmp_path / "m.npz", fit.model, "model", 1)
    scores = archive.load(tmp_path / "m.npz", type(fit.model), "model", 1).score(sequences + walks)
    assert not fit.fell.any()
    assert np.isfinite(scores).all()
    assert_allclose(scores, fit.model.score(sequences + walks))


def test_scoring_live_or_in_parts_changes_nothing(start_of, walks, rng, monkeypatch):
    models = start_of(Sequences.shared(walks), 2, Prior.pooled(walks), rng)
    whole = models.score(walks)
    belief, total = None, 0.0
    for frame in walks[1]:
        belief, log_likelihood = models.step(belief, frame[None])
        total += log_likelihood[:, 0]
    assert_allclose(total, whole[:, 1])
    monkeypatch.setattr(model, "WORKING_SIZE", 1)
    assert_allclose(models.score([*walks, walks[0][:0]]), np.column_stack([whole, [0, 0]]))


def test_bad_models_and_data_are_refused(walks):
    outputs = Gaussians(np.zeros((1, 2, 1)), np.ones((1, 2, 1, 1)))
    with pytest.raises(InputError, match="sum to 1"):
        HMM(np.array([[0.5, 0.5]]), np.ones((1, 2, 2)), outputs)
    with pytest.raises(InputError, match="shape"):
        HMM(np.array([[1.0]]), np.ones((1, 1, 1)), outputs)
    with pytest.raises(InputError, match="1 features and the data has 4"):
        HMM(np.array([[0.5, 0.5]]), np.eye(2)[None], outputs).score(walks)
    with pytest.raises(InputError, match="no frames"):
        Sequences.shared([])
