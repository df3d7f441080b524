import numpy as np
import pytest

from vlmm_ros.gestures.cutting import RepetitionCutter, cut_repetitions
from vlmm_ros.tracking.types import Hand, Hands, State, Trajectory

PHASE = np.linspace(0, 1, 45)
WAVE = 0.15 * np.sin(4 * np.pi * PHASE)
RAISE = 0.2 * (1 - np.cos(np.pi * PHASE[::2]))
REST = np.zeros(36)


def recording(*stretches, unit=1.0):
    x = np.concatenate(stretches)
    positions = np.random.default_rng(0).normal(0, 0.002, (len(x), 2, 3))
    positions[:, 1, 0] += x + 0.4
    return Trajectory("", "wave", np.arange(len(x)) / 30, ("left", "right"), unit * positions)


def spans(repetitions):
    return np.array([each.times[[0, -1]] for each in repetitions])


def cut_live(whole):
    cutter, found = RepetitionCutter("wave"), []
    for t, frame in zip(whole.times, whole.positions, strict=True):
        hands = [
            Hand(n, name, State.PREDICTED if np.isnan(at[0]) else State.SEEN, at, 0 * at, np.eye(3), 0.0)
            for n, (name, at) in enumerate(zip(whole.names, frame, strict=True))
        ]
        found.append(cutter.update(Hands(t, 0, tuple(hands))))
    return [each for each in (*found, cutter.finish()) if each]


both_ways = pytest.mark.parametrize("cut", [cut_repetitions, cut_live])


@both_ways
@pytest.mark.parametrize("unit", [1, 1000])
def test_repetitions_are_cut_at_the_pauses(cut, unit):
    found = cut(recording(REST, WAVE, REST, WAVE, REST, 0.15 * WAVE, REST, WAVE, REST[:15], unit=unit))
    np.testing.assert_allclose(spans(found), [[1.2, 2.7], [3.9, 5.4], [9.3, 10.8]], atol=0.3)
    assert {(each.label, each.names) for each in found} == {("wave", ("left", "right"))}


@both_ways
def test_a_held_pose_does_not_end_a_repetition(cut):
    lift = np.concatenate([RAISE, REST + RAISE[-1], RAISE[::-1]])
    np.testing.assert_allclose(spans(cut(recording(REST, lift, REST, lift, REST))), [[1.2, 3.9], [5.1, 7.9]], atol=0.3)


@both_ways
def test_an_occlusion_does_not_end_a_repetition(cut):
    hidden = np.concatenate([WAVE[:28], np.full(25, np.nan), WAVE[17:]])
    assert len(cut(recording(REST, hidden, REST, REST))) == 1


@both_ways
@pytest.mark.parametrize("unit", [1, 1000])
def test_a_still_hand_gives_none(cut, unit):
    assert cut(recording(REST, REST, REST, unit=unit)) == []


def test_a_recording_with_no_pause_is_one_repetition():
    np.testing.assert_allclose(spans(cut_repetitions(recording(WAVE))), [[0, 1.47]], atol=0.05)


def test_a_repetition_cut_off_by_the_end_of_a_live_stream_is_not_kept():
    assert len(cut_live(recording(REST, WAVE, REST, WAVE[:22]))) == 1
