"""The tracker and the forecaster in their closed loop, on anonymous detections."""

import numpy as np
import pytest

from vlmm_ros.gestures.forecasting import Forecaster
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.tracking.types import Detections, State

TIMES = np.arange(260) / 30


def orbit(times):
    """(T, 2, 3): two hands opposite each other on one circle, which trade places in 0.9 s."""
    angle = np.pi * times[:, None] / 0.9 + [0, np.pi]
    circle = np.stack([0.2 * np.cos(angle), 0.2 * np.sin(angle), 1.5 + 0 * angle], axis=2)
    return circle + np.random.default_rng(0).normal(0, 0.002, circle.shape)


@pytest.mark.parametrize(("unit", "axes"), [(1, 3), (700, 2)], ids=["metres", "pixels"])
def test_hands_that_trade_places_unseen_keep_their_ids_only_with_feedback(motion, unit, axes):
    truth = unit * orbit(TIMES[:160])[..., :axes]
    kept, swapped = (motion.ids(truth, np.s_[120:145], feedback) for feedback in (True, False))
    assert (kept[145:] == kept[0]).all()
    assert (swapped[-1] == swapped[0, ::-1]).all()


@pytest.mark.parametrize(
    "hidden", [np.s_[:0], np.s_[48:73], np.s_[48:73, 0]], ids=["in view", "both hidden", "one hidden"]
)
@pytest.mark.parametrize(("noise", "rest"), [(0.0, 0), (0.003, 0), (0.003, 130)])
def test_hands_that_cross_for_the_first_time_are_not_sent_back_by_habit(motion, hidden, noise, rest):
    x = 0.3 * (np.r_[np.zeros(rest), TIMES[:125]] - 2)
    truth = np.stack([np.c_[x, 0 * x], np.c_[-x, 0 * x + 0.01]], axis=1)
    unseen = np.zeros((len(x), 2), bool)
    unseen[rest:][hidden] = True
    ids = motion.ids(truth + np.random.default_rng(0).normal(0, noise, truth.shape), unseen)
    assert (ids[rest + 73 :] == ids[0]).all()


def test_ids_that_a_clasp_exchanged_are_put_right(motion):
    rng = np.random.default_rng(0)
    apart = np.clip(np.sin(np.pi * np.arange(540) / 45) + 0.6, 0, 1)[:, None, None]
    truth = apart * [[0.25, 0.1, 0], [-0.25, 0, 0]] + rng.normal(0, 0.01, (540, 2, 3))
    wide = np.s_[125::90]
    coasting, audited = (motion.ids(truth, np.s_[:0], feedback) for feedback in (False, True))
    assert (coasting[wide] != coasting[0]).any()
    assert (audited[wide][1:] == audited[wide][1]).all()


def test_a_sharp_forecast_keeps_a_track_beyond_its_lifetime(motion):
    truth = motion.eights(TIMES)[:, :1]
    assert [motion.ids(truth, np.s_[190:255], feedback)[-1, 0] for feedback in (True, False)] == [1, 2]


def test_the_score_on_two_people_in_one_workspace_does_not_drop(motion):
    rng = np.random.default_rng(3)
    tempo = np.cumsum(1 + 0.25 * np.sin(np.arange(620)[:, None] / [47, 61]), axis=0) / 30
    people = [motion.eights(tempo[:, n], period, 0.008, n) for n, period in enumerate((2.2, 1.7))]
    truth = np.concatenate([people[0], people[1] + [0.25, 0, 0]], axis=1)
    starts = np.arange(130, 570, 85) + rng.integers(20, size=6)
    hidden = (starts[:, None] + np.arange(25)).ravel()
    kept = [
        np.mean(ids[starts - 1] == ids[starts + 29]) for ids in (motion.ids(truth, hidden, on) for on in (True, False))
    ]
    assert kept[0] >= 0.9 > 0.7 > kept[1]
    assert motion.run(people[0], hidden).errors[hidden].mean() < 0.12


@pytest.mark.parametrize("seed", range(3))
def test_flicker_clutter_and_uneven_stamps_never_break_the_loop(motion, seed):
    rng = np.random.default_rng(seed)
    tracker, forecaster, forecasts = Tracker(), Forecaster(), None
    times = np.cumsum(rng.choice([0.01, 0.033, 0.3, -0.2, 5.0], 150, p=[0.1, 0.83, 0.04, 0.02, 0.01]))
    truth = np.concatenate([motion.eights(times), orbit(times)], axis=1)
    visible = np.repeat(rng.random((19, 4)) < 0.6, 8, axis=0)[:150] & (rng.random((150, 4)) < 0.9)
    for t, positions, seen in zip(times, truth, visible, strict=True):
        positions = np.r_[positions[seen], rng.normal(size=(rng.poisson(0.1), 3))]
        if hands := tracker.update(Detections(t, positions), forecasts):
            forecasts = forecaster.update(hands)
            reported = [tuple(hand.position) for hand in hands.hands if hand.state is State.SEEN]
            assert sorted(reported) == sorted(map(tuple, positions))
            assert [each.id for each in forecasts.forecasts] == [hand.id for hand in hands.hands]
            assert all(np.isfinite(each.positions.sum() + each.covariances.sum()) for each in forecasts.forecasts)
