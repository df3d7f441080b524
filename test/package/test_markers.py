"""What rviz is sent. The rules are those of rviz_default_plugins' marker display."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vlmm_ros.markers import DELETE_ALL, MarkerDrawer
from vlmm_ros.tracking.types import Forecast, Forecasts, Gesture, Hand, Hands, State

build = pytest.importorskip("vlmm_ros.recordings.bags.definitions", reason="needs rosbags").build_for_bag


def hand(id_, x, state=State.SEEN, axes=3):
    return Hand(id_, "left", state, np.array([x, 0.0, 1.0])[:axes], np.zeros(axes), 1e-4 * np.eye(axes), 0.02)


def forecasts(t, ids, covariance, epoch=0):
    axes, times = len(covariance), t + np.arange(1, 31) / 30
    paths = (Forecast(id_, times, np.outer(times, np.ones(axes)), np.tile(covariance, (30, 1, 1))) for id_ in ids)
    return Forecasts(t, epoch, tuple(paths))


def group(array, name):
    return [marker for marker in array.markers if marker.ns == name]


def xyz(message):
    return [message.x, message.y, message.z]


@pytest.mark.parametrize("axes", [2, 3])
def test_every_array_is_one_that_rviz_accepts(axes):
    rng, drawer = np.random.default_rng(0), MarkerDrawer(build)
    for t in np.arange(40) / 30:
        ids = [int(each) for each in rng.permutation([0, 1, 2, 2**32 - 1])[: rng.integers(5)]]
        hands = Hands(t, 0, tuple(hand(id_, t, rng.choice(list(State)), axes) for id_ in ids))
        gestures = [Gesture(t, 0, 0, t, "wave", 0.9, tuple(ids[:count])) for count in (1, 2)]
        markers = drawer.draw(hands, forecasts(t, ids, np.zeros((axes, axes))), gestures, gestures).markers
        assert markers[0].action == DELETE_ALL
        assert all(marker.header.frame_id for marker in markers)
        assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
        for marker in markers[1:]:
            assert 0 <= marker.id < 2**31
            assert min(marker.scale.x, marker.color.a, marker.lifetime.sec) > 0
            assert len(marker.points) != 1


def test_no_hands_clears_the_display():
    drawer, wave = MarkerDrawer(build), Gesture(0, 0, 0, 0, "wave", 0.9, (1,))
    old = forecasts(0, [1], np.eye(3))
    assert len(drawer.draw(Hands(0, 0, (hand(1, 0),), "head"), old, [wave]).markers) > 1
    [only] = drawer.draw(Hands(0.1, 0, (), "head"), old).markers
    assert (only.action, only.ns, only.header.frame_id) == (DELETE_ALL, "", "head")


def test_each_id_has_a_colour_and_a_label_and_hidden_stretches_are_dotted():
    drawer = MarkerDrawer(build)
    for t, state in enumerate([State.SEEN] * 3 + [State.PREDICTED] * 2):
        array = drawer.draw(Hands(t / 10, 0, (hand(1, t, state), hand(2, -t))))
    first, second = group(array, "hands")
    assert (first.color.r, first.color.g) != (second.color.r, second.color.g)
    assert first.color.a < second.color.a
    assert [marker.text.strip() for marker in group(array, "labels")] == ["1 left predicted", "2 left"]
    [dots], [line, _] = group(array, "predicted_trails"), group(array, "trails")
    assert [point.x for point in line.points] == [0, 1, 1, 2]
    assert [point.x for point in dots.points] == [2, 3, 4]


def test_an_ellipsoid_holds_nine_tenths_of_its_forecast():
    rng = np.random.default_rng(0)
    for root in rng.normal(size=(6, 3, 3)):
        array = MarkerDrawer(build).draw(Hands(0, 0, (hand(1, 0),)), forecasts(0, [1], root @ root.T))
        last = group(array, "uncertainty")[-1]
        turn = Rotation.from_quat([*xyz(last.pose.orientation), last.pose.orientation.w])
        inside = np.linalg.norm(turn.inv().apply(rng.normal(size=(20_000, 3)) @ root.T) / xyz(last.scale), axis=1) < 0.5
        assert inside.mean() == pytest.approx(0.9, abs=0.01)
        assert xyz(last.pose.position) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(("t", "epoch"), [(2.5, 0), (0.1, 1)], ids=["expired", "restarted"])
def test_old_forecasts_and_gestures_are_not_shown(t, epoch):
    drawer, old = MarkerDrawer(build), forecasts(0, [1], np.eye(3))
    wave, swipe = Gesture(0, 0, 0, 0, "wave", 0.9, (1,)), Gesture(0, 0, 0, 0, "swipe", 0.5, (1,), progress=0.4)
    drawer.draw(Hands(0, 0, (hand(1, 0),)), old, [wave], [swipe])
    array = drawer.draw(Hands(0.05, 0, (hand(1, 0),)), old)
    assert [group(array, name)[0].text.strip() for name in ("gestures", "candidates")] == ["wave 90%", "swipe? 40%"]
    assert {marker.ns for marker in drawer.draw(Hands(t, epoch, (hand(1, 0),)), old).markers} == {"", "hands", "labels"}
