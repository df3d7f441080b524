import logging
import pickle

import numpy as np
import pytest

from vlmm_ros.gestures.forecasting import Forecaster, ForecastParameters
from vlmm_ros.tracking.types import Hand, Hands, Range, State

GAP = np.s_[200:225]
TIMES = np.arange(225) / 30


def frame(t, position, state=State.SEEN, epoch=0, id_=1, range_=Range.MEASURED):
    position = np.asarray(position, float)
    return Hands(t, epoch, (Hand(id_, "", state, position, 0 * position, np.eye(len(position)), 1.0, range_),))


@pytest.mark.parametrize(("unit", "axes"), [(1, 3), (1000, 3), (600, 2)], ids=["metres", "mm", "pixels"])
def test_repeated_movement_is_continued_with_no_model(motion, unit, axes):
    truth = motion.eights(TIMES)[:, :1, :axes] * unit
    errors, radii = motion.run(truth, GAP)
    assert errors[GAP].mean() < 0.01 * unit
    assert radii[GAP].max() < 0.06 * unit


@pytest.mark.parametrize(("rate", "jitter", "dropped"), [(15, 0, 0), (30, 0.01, 0.1), (47, 0.003, 0)])
def test_the_cameras_rate_does_not_matter(motion, rate, jitter, dropped):
    rng = np.random.default_rng(0)
    times = np.arange(0, 7.5, 1 / rate)
    times = (times + rng.uniform(-jitter, jitter, len(times)))[rng.random(len(times)) >= dropped] + 1.8e9
    hidden = times > 1.8e9 + 6.65
    assert motion.run(motion.eights(times - 1.8e9)[:, :1], hidden, times).errors[hidden].mean() < 0.02


def test_a_hand_that_is_seen_on_every_other_frame_is_still_followed(motion):
    times = np.r_[0, TIMES[1:120] + 0.02]  # between the forecaster's steps
    assert motion.run(motion.eights(times)[:, :1], np.s_[1::2], times).errors[61::2].mean() < 0.05


def test_a_straight_line_is_continued_and_not_pulled_back(motion):
    truth = (TIMES[:70, None] * [0.4, 0.1, 0] + [0, 0, 2])[:, None]
    assert motion.run(truth, np.s_[45:]).errors[-1] < 0.06


def test_a_change_of_tempo_and_size_is_followed(motion):
    phase = np.where(TIMES < 4, TIMES, 4 + 1.2 * (TIMES - 4))
    truth = motion.eights(phase)[:, :1]
    truth = truth.mean(0) + (truth - truth.mean(0)) * np.interp(TIMES, [3.5, 4.5], [1, 1.25])[:, None, None]
    assert motion.run(truth, GAP).errors[GAP].mean() < 0.06


def test_a_movement_is_recalled_after_a_long_pause(motion):
    phase = np.r_[TIMES[:121], np.full(400, 4.0), 4 + TIMES[1:45]]
    assert motion.run(motion.eights(phase)[:, :1], np.s_[-25:]).errors[-25:].mean() < 0.04


@pytest.mark.parametrize("lag", [0, 5])
def test_a_hidden_hand_is_forecast_from_its_visible_partner(motion, lag):
    path = motion.wandering(340 + lag)
    truth = np.stack([path[:340] * [-1, 1, 1] - [0.5, 0, 0], path[lag:]], axis=1)
    gaps = np.r_[200:225, 255:280, 315:340]
    guided, alone = (motion.run(truth, hidden).errors[gaps, 0].mean() for hidden in (np.s_[gaps, 0], gaps))
    assert guided < 0.6 * alone


def test_the_radius_holds_the_hand_about_nine_times_in_ten(motion):
    truth = motion.wandering(1500)[:, None]
    hidden = (np.arange(1500) % 70 >= 45) & (np.arange(1500) > 200)
    errors, radii = motion.run(truth, hidden)
    assert 0.8 < np.mean(errors[hidden] <= radii[hidden]) < 0.98


def test_late_and_lost_forecasts_cost_little(motion):
    rng = np.random.default_rng(0)
    truth = motion.eights(TIMES)[:, :1]
    errors = motion.run(truth, GAP, link=lambda sent: None if rng.random() < 0.1 else sent[-4]).errors
    assert errors[GAP].mean() < 0.015


def test_forecasts_start_at_the_frame_and_have_growing_covariances(motion):
    forecaster = Forecaster(parameters=ForecastParameters(horizon=0.5))
    for step, position in enumerate(motion.wandering(60)):
        (forecast,) = forecaster.update(frame(step / 30, position)).forecasts
        assert forecast.times == pytest.approx(step / 30 + np.arange(16) / 30)
        assert forecast.positions[0] == pytest.approx(position)
        assert (np.linalg.eigvalsh(forecast.covariances) > 0).all()
    assert forecast.covariances[-1].trace() > 4 * forecast.covariances[1].trace()


@pytest.mark.parametrize("state", [State.PREDICTED, State.MERGED])
def test_only_seen_positions_are_learned_from(motion, state):
    results = []
    for claimed in 0.0, 9.0:
        forecaster = Forecaster()
        for step, position in enumerate(motion.wandering(60)):
            hands = frame(step / 30, position + claimed, state) if 20 < step < 40 else frame(step / 30, position)
            forecasts = forecaster.update(hands)
        results.append(forecasts.forecasts[0].positions)
    np.testing.assert_array_equal(*results)


def test_a_new_epoch_forgets_everything(motion):
    forecaster, passes = Forecaster(), []
    for epoch in 0, 1:
        said = [forecaster.update(frame(i / 30, p, epoch=epoch)) for i, p in enumerate(motion.wandering(50))]
        passes.append([each.forecasts[0].positions for each in said])
    np.testing.assert_array_equal(*passes)


def test_a_hand_that_never_moves_or_never_returns_stays_where_it_is():
    forecaster = Forecaster()
    for t in [*TIMES[:30], *np.arange(1, 8, 0.2), 1e6]:
        (forecast,) = forecaster.update(frame(t, [1, 2], State.SEEN if t < 1 else State.PREDICTED)).forecasts
        assert forecast.positions == pytest.approx(np.tile([1, 2], (31, 1)))
        assert np.isfinite(forecast.covariances).all()


def test_hands_that_are_not_numbers_are_passed_over():
    assert Forecaster().update(frame(0.0, [np.nan, 1e300, 0])).forecasts == ()


def test_memory_is_bounded_and_forgetting_does_no_harm(motion):
    forecaster, sizes = Forecaster(parameters=ForecastParameters(memory=10.0)), []
    truth = motion.eights(np.arange(830) / 30)[:, 0]
    for step in range(800):
        (forecast,) = forecaster.update(
            frame(step / 30, truth[step], id_=max(step // 10, 20) if step < 200 else 0)
        ).forecasts
        if step in (520, 799):
            sizes.append(len(pickle.dumps(forecaster)))
    assert sizes[1] < 1.02 * sizes[0]
    assert np.linalg.norm(forecast.positions - truth[799:], axis=1).mean() < 0.015


@pytest.mark.parametrize(("unit", "axes", "fault"), [(1, 2, "3-D"), (1000, 3, "unit"), (0.001, 3, "unit")])
def test_a_model_that_does_not_fit_is_set_aside_with_a_warning(motion, reach_model, caplog, unit, axes, fault):
    truth = motion.eights(TIMES[:160])[:, :1, :axes] * unit
    with caplog.at_level(logging.WARNING):
        errors = motion.run(truth, np.s_[140:], motion=reach_model).errors
    np.testing.assert_array_equal(errors, motion.run(truth, np.s_[140:]).errors)
    assert [fault in message for message in caplog.messages] == [True]


def test_a_model_trained_with_depth_keeps_a_hand_without_on_its_plane(motion, reach_model):
    forecaster = Forecaster(reach_model)
    for step, (x, y, _) in enumerate(motion.reach(np.random.default_rng(0))[:25, 0]):
        (forecast,) = forecaster.update(frame(step / 30, [x, y, 1.5], range_=Range.ASSUMED)).forecasts
    assert forecast.positions[:, 2] == pytest.approx(1.5, abs=1e-6)
    assert forecast.positions[-1, 0] > x + 0.05
