"""The camera tracker under cameras that move, change and measure depth."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlmm_ros.gestures.training import train
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.simulation.acts import gesture, hold, rest, wave
from vlmm_ros.simulation.room import Room
from vlmm_ros.simulation.scripts import teaching_examples
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.tracking.types import Detections, Range
from vlmm_ros.vision.frame import Depth, Frame, Picture

RIGHT = 1


@pytest.mark.parametrize(
    "setting",
    [
        {"exposure_swing": 0.6},
        {"cast": (0.7, 1.0, 1.1)},
        {"cast": (1.2, 1.0, 0.95)},
        {"room": Room(backlit=True), "person": {"skin": "dark"}},
        {"shake": 1.0},
        {"pan": 10.0},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_wave_is_followed(scene, track, setting):
    run = track(scene(wave(4), **setting))
    assert run.share(RIGHT, start=0.5) > 0.9


def test_the_room_is_learned_afresh_when_the_light_comes_on(scene, track):
    def dark_at_first(frame):
        return replace(frame, picture=Picture(frame.picture.bgr() * (frame.t > 0.3)))

    run = track(scene(rest(0.8)), dark_at_first)
    assert [hand.name for hand in run.steps[-1].hands] in (["left", "right"], ["right", "left"])
    assert run.share(RIGHT, start=0.6) == 1
    assert run.tracker.skin_mask().mean() < 10  # the furniture is background again


@pytest.fixture(scope="module")
def swipe_model():
    return train(teaching_examples(["swipe"]))[0]


@pytest.mark.parametrize(("gives_pose", "depth"), [(False, False), (False, True), (True, True)])
def test_panning_past_a_still_hand_moves_nothing_and_makes_no_gesture(scene, swipe_model, gives_pose, depth):
    pipeline = Pipeline(swipe_model if depth else None)
    steps = [pipeline.update(frame) for frame in scene(hold(6), pan=12, gives_pose=gives_pose, depth=depth)]
    assert not any(step.gestures for step in steps)
    held = [(hand, step.hands) for step in steps[20:70] for hand in step.hands.hands if hand.name == "right"]
    assert len(held) == 50
    assert np.ptp([hand.position - hands.drift for hand, hands in held], axis=0).max() < 0.12
    assert (np.ptp([hand.position for hand, _ in held], axis=0).max() < 0.3) == gives_pose
    assert steps[-1].hands.frame_id == ("room" if gives_pose else "camera")


def test_depth_gives_metres_and_a_hole_holds_the_range(scene, track):
    def blind(frame):
        return replace(frame, depth=Depth(frame.t, np.zeros((4, 4)), 1.0)) if 1.5 < frame.t < 2 else frame

    run = track(scene(wave(4), depth=True), blind)
    before, during = run.pairs(RIGHT, 0.5, 1.5), [hand for _, hand in run.pairs(RIGHT, 1.51, 1.99)]
    assert np.median([np.linalg.norm(hand.position - true.position) for true, hand in before]) < 0.025
    assert {hand.range for _, hand in before} == {Range.MEASURED}
    assert {(hand.range, hand.position[2]) for hand in during} == {(Range.HELD, before[-1][1].position[2])}
    assert before[-1][1].covariance[2, 2] < during[0].covariance[2, 2] < during[-1].covariance[2, 2]
    assert run.pairs(RIGHT)[-1][1].range is Range.MEASURED


def test_a_depth_stream_that_shows_nothing_never_falls_back_on_the_plane(scene, track):
    assert not track(scene(wave(1)), lambda frame: replace(frame, depth=Depth(frame.t, np.zeros((4, 4)), 1.0))).ids


def test_without_depth_hands_lie_on_the_plane(scene, track):
    hands = track(scene(wave(1)), plane_depth=0.8).steps[-1].hands
    assert {(hand.range, hand.position[2]) for hand in hands} == {(Range.ASSUMED, 0.8)}


def test_a_mirrored_picture_gives_the_same_names_and_positions(scene, track):
    plain, mirrored = (track(scene(gesture("spread"), mirrored=flag), mirrored=flag) for flag in (False, True))
    for (true, one), (_, other) in zip(plain.pairs(RIGHT, 0.5), mirrored.pairs(RIGHT, 0.5), strict=True):
        assert one.name == other.name == true.name
        assert np.linalg.norm(one.position - other.position) < 0.06


def test_a_change_of_resolution_keeps_ids_and_one_of_shape_starts_afresh(scene):
    tracker, steps = HandTracker(), []
    for index, frame in enumerate(scene(wave(2))):
        size = (320, 240) if index < 15 else (960, 720) if index < 25 else (320, 180)
        steps.append(tracker.update(Frame(frame.t, Picture(cv2.resize(frame.picture.pixels, size)))))
    small, large = ({hand.name: hand for hand in steps[index].hands}["left"] for index in (14, 15))
    assert (small.id, steps[14].epoch) == (large.id, steps[24].epoch)
    assert large.ellipse.u == pytest.approx(3 * small.ellipse.u, abs=10)
    assert steps[25].epoch == steps[24].epoch + 1


def test_stragglers_are_dropped_and_a_jump_back_or_another_input_renews_the_epoch(scene):
    tracker, picture = HandTracker(epoch=7), scene(wave(1)).frame(0).picture
    assert tracker.skin_mask() is None
    assert tracker.update(Frame(10.0, picture)).epoch == 7
    assert tracker.update(Frame(9.9, picture)) is None
    assert tracker.update(Frame(1.0, picture)).epoch == 8
    assert tracker.skin_mask().shape == (120, 160)
    hands = tracker.update(Detections(2.0, np.eye(3)))
    assert (hands.epoch, len(hands.hands)) == (9, 3)


@settings(max_examples=15)
@given(st.integers(2, 400), st.integers(2, 400), st.integers(2, 12), st.floats(1e-4, 100), st.integers(0, 2**16))
def test_any_picture_gives_finite_hands(width, height, cells, interval, seed):
    rng, tracker = np.random.default_rng(seed), HandTracker()
    palette = np.uint8([(104, 136, 184), (50, 68, 106), (0, 0, 0), (255, 255, 255)])
    for index in range(6):
        pixels = cv2.resize(palette[rng.integers(4, size=(cells, cells))], (width, height), interpolation=0)
        hands = tracker.update(Frame(index * interval, Picture(pixels))).hands
        assert len(hands) <= 2
        assert all(np.isfinite([*hand.position, hand.radius, *hand.ellipse]).all() for hand in hands)
