import numpy as np
import pytest

from vlmm_ros.gestures.resampling import LONGEST_SILENCE, Resampler, resample
from vlmm_ros.tracking.types import Hand, Hands, State, Trajectory


def hands(t, position, epoch=0):
    state = State.SEEN if np.isfinite(position).all() else State.PREDICTED
    return Hands(t, epoch, (Hand(7, "", state, np.nan_to_num(position), np.zeros(2), np.eye(2), 1.0),))


@pytest.mark.parametrize("rate", [3, 15, 30, 100])
def test_live_and_offline_resampling_agree_and_never_look_ahead(rate):
    rng = np.random.default_rng(rate)
    times = 50 + np.cumsum(rng.uniform(0.5, 1.5, 200)) / rate
    positions = np.where(rng.random((200, 1)) < 0.1, np.nan, times[:, None] * [1, -2])
    resampler, live = Resampler(30), []
    for t, position in zip(times, positions, strict=True):
        for sample in resampler.update(hands(t, position)):
            assert sample.t < t + 0.004
            live.append(sample.positions.get(7, [np.nan] * 2))
    offline = resample(Trajectory("", "", times, ("",), positions[:, None]), 30)[:, 0]
    np.testing.assert_allclose(live, offline)
    seen = np.isfinite(offline[:, 0])
    assert offline[seen, 0] == pytest.approx(times[0] + np.flatnonzero(seen) / 30, abs=0.004)


def test_rounded_stamps_give_one_sample_a_frame():
    resampler = Resampler(30)
    assert {len(resampler.update(hands(round(n / 30, 3), np.ones(2)))) for n in range(300)} == {1}


def test_jumps_in_time_cost_little():
    resampler = Resampler(30)
    counts = [len(resampler.update(hands(t, np.ones(2), epoch))) for t, epoch in ((5, 0), (1e9, 0), (1e9, 0), (0, 1))]
    assert counts == [1, 30 * LONGEST_SILENCE + 1, 0, 1]
