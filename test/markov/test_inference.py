import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from vlmm_ros.markov.inference import Evidence, forward_backward, viterbi
from vlmm_ros.markov.probability import normalised
from vlmm_ros.markov.transitions import Dense, Sparse


def test_the_umbrella_example_of_russell_and_norvig():
    likelihoods = np.array([(0.9, 0.2), (0.9, 0.2), (0.1, 0.8), (0.9, 0.2), (0.9, 0.2)])
    evidence = Evidence.from_logs(np.log(likelihoods)[None, :, None])
    problem = np.array([[0.5, 0.5]]), Dense(np.array([[[0.7, 0.3], [0.3, 0.7]]])), evidence, np.array([[5]])
    smoothed = forward_backward(*problem)
    assert smoothed.log_likelihoods.item() == pytest.approx(-3.3725, abs=5e-5)
    assert_allclose(smoothed.posteriors[0, :, 0, 0], [0.8673, 0.8204, 0.3075, 0.8204, 0.8673], atol=5e-5)
    assert viterbi(*problem).paths.ravel().tolist() == [0, 0, 1, 0, 0]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_ragged_batch_agrees_with_every_path_enumerated(seed, sparse, enumerate_paths):
    rng = np.random.default_rng(seed)
    if sparse:
        successors = np.array([rng.permutation(4)[:2] for _ in range(4)])
        transitions = Sparse(successors, normalised(rng.random((4, 2))))
        matrix = np.zeros((1, 4, 4))
        np.put_along_axis(matrix[0], successors, transitions.probabilities, 1)
    else:
        transitions = Dense(matrix := normalised(rng.random((2, 4, 4))))
    start, lengths = normalised(rng.random((len(matrix), 4))), np.array([[5, 1, 3], [2, 4, 4]])[: len(matrix)]
    logs = rng.normal(0, 2, (len(matrix), 5, 3, 4)) * (np.arange(5)[:, None] < lengths[:, None])[..., None]
    problem = start, transitions, Evidence.from_logs(logs), lengths
    smoothed, decoded = forward_backward(*problem), viterbi(*problem)

    counts = np.zeros_like(matrix)
    for (member, sequence), length in np.ndenumerate(lengths):
        truth = enumerate_paths(start[member], matrix[member], np.exp(logs[member, :length, sequence]))
        counts[member] += truth.counts
        assert smoothed.log_likelihoods[member, sequence] == pytest.approx(truth.log_likelihood)
        assert_allclose(smoothed.posteriors[member, :length, sequence], truth.posteriors, atol=1e-12)
        assert not smoothed.posteriors[member, length:, sequence].any()
        assert_array_equal(decoded.paths[member, :, sequence], [*truth.path, *[-1] * (5 - length)])
        assert decoded.log_likelihoods[member, sequence] == pytest.approx(truth.best)
    assert_allclose(smoothed.transition_counts(matrix), counts, atol=1e-12)


def test_a_long_sequence_that_the_model_calls_impossible_stays_finite():
    logs = np.tile([[-1e6, 0.0], [0.0, -1e6]], (200, 1))[None, :, None]
    problem = np.array([[1.0, 0.0]]), Dense(np.eye(2)[None]), Evidence.from_logs(logs), np.array([[400]])
    smoothed = forward_backward(*problem)
    assert -1e6 < smoothed.log_likelihoods.item() < -1e4
    assert_allclose(smoothed.posteriors.sum(-1), 1)
    assert np.isfinite(viterbi(*problem).log_likelihoods).all()
