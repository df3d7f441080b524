import numpy as np
import pytest
from numpy.testing import assert_allclose

from vlmm_ros import archive
from vlmm_ros.errors import InputError
from vlmm_ros.markov import vlmm
from vlmm_ros.markov.batch import Sequences, select
from vlmm_ros.markov.forecast import ForecastTable, fitted_table, rollout_table
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.markov.vlmm import VLMM, train_alphabet, train_vlmm

GROWTH = Growth(depth=4, threshold=1e-3)


def shuttle(rng, laps=30):
    """Velocities of three steps out and three back: only a memory of three knows when to turn."""
    return rng.normal(np.tile([1.0, 1, 1, -1, -1, -1], laps)[:, None], 0.05)


def belief_after(model, frames):
    return model.filter(Sequences.shared([frames])).beliefs[0, -1, 0]


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    sequences = [shuttle(rng), shuttle(rng)]
    first_order = train_alphabet(sequences, 2, rng, restarts=8)
    return sequences, first_order, train_vlmm(sequences, first_order, GROWTH)


def test_the_vlmm_foresees_a_turn_that_first_order_cannot(trained, rng):
    sequences, first_order, model = trained
    test = shuttle(rng, 4)
    truth = test[8:18].cumsum(0)
    fitted = fitted_table(model, sequences, [each.cumsum(0) for each in sequences], 10)
    for table in (rollout_table(model, 10), fitted):
        assert np.abs(table.forecast(belief_after(model, test[:8]))[0] - truth).max() < 0.4
    simple = VLMM.first_order(first_order)
    assert np.abs(rollout_table(simple, 10).forecast(belief_after(simple, test[:8]))[0] - truth).max() > 1
    assert model.score([test]).item() > first_order.score([test]).item() + 10


def test_the_rollout_is_the_mean_and_covariance_of_sampled_paths(walks, rng):
    velocities = [np.diff(walk[:, :2], axis=0) for walk in walks]
    model = train_vlmm(velocities, train_alphabet(velocities, 3, rng), Growth(depth=2))
    belief = belief_after(model, velocities[0][:5])
    means, covariances = rollout_table(model, 4).forecast(belief)
    ends = model.sample(belief, 4, 30_000, rng).sum(1)
    assert_allclose(means[-1], ends.mean(0), atol=0.04)
    assert_allclose(covariances[-1], np.cov(ends.T), atol=0.1)


def test_state_gaussians_and_start_follow_equations_8_to_12(rng, enumerate_paths):
    frames = shuttle(rng, 1) + rng.normal(0, 0.5, (6, 1))
    first_order = train_alphabet([shuttle(rng) + rng.normal(0, 0.5, (180, 1))], 2, rng)
    model = train_vlmm([frames], first_order, Growth(depth=2), shrinkage=0.5)
    tied = select(model.alphabet, model.automaton.terminals)
    uniform = model.with_uniform_start().start[0]
    weights = enumerate_paths(
        uniform, model.transitions.dense().matrix[0], np.exp(tied.log_density(frames))
    ).posteriors.T
    mass = weights.sum(1, keepdims=True) + 0.5
    means = (weights @ frames + 0.5 * tied.means) / mass
    squares = (weights @ frames**2 + 0.5 * (tied.means**2 + tied.covariances[:, 0])) / mass
    assert len(model.automaton) == 4
    assert_allclose(model.outputs.means, means)
    assert_allclose(model.outputs.covariances[:, 0], squares - means**2)
    assert_allclose(model.start[0], 0.99 * weights[:, 0] + 0.01 * uniform)


def test_an_hmm_scores_alike_as_a_first_order_vlmm(trained, rng):
    _, first_order, _ = trained
    test = [shuttle(rng, 2)]
    assert_allclose(VLMM.first_order(first_order).score(test), first_order.score(test))


def test_the_compact_trellis_follows_the_symbols(trained, rng):
    *_, model = trained
    test = shuttle(rng, 2)
    compact = model.automaton.compact(model.filter(Sequences.shared([test])).beliefs[0, :, 0])
    assert_allclose(compact, vlmm.soft_symbols(model.alphabet, test), atol=1e-6)


@pytest.mark.parametrize(
    "frames",
    [np.full((40, 3), 2.7), np.arange(120.0).reshape(40, 3) * [1, 1, 0], np.ones((1, 3)), np.full((9, 3), np.nan)],
    ids=["still hand", "constant z", "single frame", "never seen"],
)
def test_degenerate_data_trains_saves_loads_scores_and_forecasts(frames, rng, tmp_path):
    model = train_vlmm([frames], train_alphabet([frames], 4, rng), GROWTH)
    archive.save(tmp_path / "m.npz", model, "model", 1)
    model = archive.load(tmp_path / "m.npz", VLMM, "model", 1)
    assert np.isfinite(model.score([frames, frames + 5])).all()
    for table in (rollout_table(model, 3), fitted_table(model, [frames], [frames], 3)):
        assert all(np.isfinite(each).all() for each in table.forecast(belief_after(model, frames)))


def test_training_reads_a_bounded_and_even_share_of_long_recordings():
    frames = np.arange(4 * vlmm.MAX_FRAMES)[:, None]
    read = np.concatenate(vlmm.pieces([frames]))
    assert np.histogram(read, 4, (0, len(frames)))[0].tolist() == [vlmm.MAX_FRAMES // 4] * 4


@pytest.mark.parametrize("moments", [np.ones((2, 3, 5)), np.zeros((2, 3, 6)), np.ones((2, 6))])
def test_a_malformed_table_is_refused(moments):
    with pytest.raises(InputError, match="ForecastTable"):
        ForecastTable(moments)
