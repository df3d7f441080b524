import numpy as np
import pytest
from numpy.testing import assert_allclose

from vlmm_ros.errors import InputError
from vlmm_ros.markov import transformed
from vlmm_ros.markov.log_polar import log_polar
from vlmm_ros.markov.probability import normalised
from vlmm_ros.markov.suffix_tree import Growth
from vlmm_ros.markov.transformed import TransformedMixture, balanced, predict_clusters, train_jointly


@pytest.mark.parametrize("working_pixels", [1, 10**6])
def test_an_em_step_agrees_with_trying_every_shift(rng, monkeypatch, working_pixels):
    monkeypatch.setattr(transformed, "WORKING_PIXELS", working_pixels)
    model = TransformedMixture(3 + rng.random((2, 3, 4)), 0.2 + rng.random((2, 3, 4)), 0.3)
    frames, priors = 3 + rng.random((5, 3, 4)), normalised(rng.random((5, 2)))
    following, logs = model.improved(frames, priors)

    # Axes: frame, shift, cluster, row, column.
    x = np.stack([np.roll(frames, shift, (1, 2)) for shift in np.ndindex(3, 4)], 1)[:, :, None]
    total = model.variances + model.noise
    densities = (np.exp(-0.5 * (x - model.means) ** 2 / total) / np.sqrt(2 * np.pi * total)).prod((3, 4))
    weights = densities * priors[:, None]
    weights = (weights / weights.sum((1, 2), keepdims=True))[..., None, None]
    spread = 1 / (1 / model.variances + 1 / model.noise)
    latent = spread * (model.means / model.variances + x / model.noise)
    means = (weights * latent).sum((0, 1)) / weights.sum((0, 1))
    assert_allclose(logs, np.log(densities.mean(1)))
    assert_allclose(following.means, means)
    assert_allclose(following.variances, (weights * (latent - means) ** 2).sum((0, 1)) / weights.sum((0, 1)) + spread)
    assert following.noise == pytest.approx((weights * ((x - latent) ** 2 + spread)).sum() / frames.size)


def test_shapes_and_their_order_are_learned_together(rng):
    shapes = np.zeros((2, 8, 8))
    shapes[0, 0, :4] = shapes[1, :4, 0] = 1
    order = np.tile([0, 0, 1, 1], 20)
    frames = rng.normal([np.roll(shapes[each], rng.integers(8, size=2), (0, 1)) for each in order], 0.1)
    mixture, automaton = train_jointly(frames, TransformedMixture.start(frames, 2, rng), 20, Growth(3, 0.01))
    logs = mixture.log_likelihoods(frames)
    found = logs.argmax(1)
    assert (found ^ found[0]).tolist() == order.tolist()
    assert predict_clusters(automaton, logs)[np.arange(80), found][2:].min() > 0.99


def test_balancing_gives_every_cluster_the_same_mass(rng):
    assert_allclose(balanced(normalised(rng.random((12, 3)) * [50, 1, 1])).sum(0), 4)


def test_blank_frames_train_and_bad_ones_are_refused(rng):
    frames = np.full((4, 5, 5), 200, np.uint8)
    mixture = train_jointly(frames, TransformedMixture.start(frames, 2, rng), 3, Growth(2)).mixture
    assert np.isfinite(mixture.log_likelihoods(frames)).all()
    for bad in (frames[:, 1:], frames * np.nan):
        with pytest.raises(InputError, match="finite and of size"):
            mixture.log_likelihoods(bad)


def test_log_polar_turns_rotation_and_scale_into_shifts():
    y, x = np.indices((65, 65)) - 32
    blobs = [
        np.exp(-((np.abs(x + 1j * y - centre) / (0.2 * abs(centre))) ** 2)) for centre in (12 + 4j, 2j * (12 + 4j))
    ]
    small, large = log_polar(np.array(blobs), 21, 16)  # four rings to a doubling, four angles to a right angle
    assert small.max() > 0.5
    assert_allclose(np.roll(small, (4, 4), (0, 1))[4:], large[4:], atol=0.06)
