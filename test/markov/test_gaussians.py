import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from vlmm_ros.errors import InputError
from vlmm_ros.markov.batch import select
from vlmm_ros.markov.gaussians import Gaussians
from vlmm_ros.markov.mixture import Mixtures
from vlmm_ros.markov.prior import Prior


@pytest.fixture
def four(rng):
    roots = rng.normal(size=(4, 3, 3))
    return Gaussians(rng.normal(size=(4, 3)), roots @ roots.swapaxes(1, 2) + 0.1 * np.eye(3))


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-3, 1e4), (1e3, 0)])
def test_densities_match_scipy_in_any_unit_and_far_from_the_origin(four, rng, unit, offset):
    points = rng.normal(size=(6, 3))
    expected = [multivariate_normal(*each).logpdf(points) for each in zip(four.means, four.covariances, strict=True)]
    moved = Gaussians(four.means * unit + offset, four.covariances * unit**2)
    assert_allclose(moved.log_density(points * unit + offset).T + 3 * np.log(unit), expected, rtol=1e-6)


def test_a_missing_point_favours_no_state(four):
    assert not four.log_density(np.array([[1.0, np.nan, 2.0], [np.inf, 0.0, 0.0]])).any()


def test_refitting_shrinks_weighted_moments_and_skips_missing_points(four, rng):
    points, weights = rng.normal(size=(30, 3)), rng.random((30, 4)) * [1, 1, 1, 0]
    points[0] = np.nan
    fitted = four.refitted(points, weights, Prior(2 * np.eye(3), frames=5))
    for state, own in enumerate(weights[1:].T[:3]):
        scatter = own.sum() * np.cov(points[1:].T, aweights=own, bias=True)
        assert_allclose(fitted.means[state], np.average(points[1:], 0, own), atol=1e-8)
        assert_allclose(fitted.covariances[state], (scatter + 10 * np.eye(3)) / (own.sum() + 5), atol=1e-8)
    assert_allclose(fitted.means[3], four.means[3])
    assert_allclose(fitted.covariances[3], 2 * np.eye(3), atol=1e-8)


def test_samples_have_the_mean_and_covariance(four, rng):
    points = select(four, np.ones(20_000, int)).sample(rng)
    assert_allclose(points.mean(0), four.means[1], atol=0.06)
    assert_allclose(np.cov(points.T), four.covariances[1], atol=0.15)


def test_a_mixture_is_the_weighted_sum_of_its_components(four, rng):
    points, weights = rng.normal(size=(1, 5, 3)), np.array([[[0.3, 0.7], [0.9, 0.1]]])
    expected = (np.exp(four.log_density(points)).reshape(5, 2, 2) * weights).sum(-1)
    assert_allclose(np.exp(Mixtures(weights, select(four, np.newaxis)).log_density(points))[0], expected)


@pytest.mark.parametrize(
    ("means", "covariances"),
    [
        ([[0.0]], [[[0.0]]]),
        ([[0.0]], [[[np.inf]]]),
        ([[np.inf]], [[[1.0]]]),
        ([[0.0, 0.0]], [[[1.0]]]),
        ([0.0], [[1.0]]),
    ],
)
def test_unusable_gaussians_are_refused(means, covariances):
    with pytest.raises(InputError, match="Gaussians"):
        Gaussians(np.array(means), np.array(covariances))
