"""The closed loop: what it achieves, that it is the offline pipeline, and that it closes again after a fault."""

from dataclasses import replace

import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")

from harness import LIFETIME, assert_same_tracks, labels_survive, restamped

from vlmm_ros.gestures.model import Model
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.bag_writer import BagWriter
from vlmm_ros.recordings.bags import read_bag
from vlmm_ros.settings import HandTrackerSettings, Settings
from vlmm_ros.tracking.types import State


def offline_pipeline(model_file):
    return Pipeline(Model.load(model_file), Settings(HandTrackerSettings(**LIFETIME)))


def test_feedback_keeps_a_label_that_the_tracker_alone_loses(closed_loop, open_loop, occlusion):
    scene, frames = occlusion
    hidden = [index for index in range(len(scene)) if not scene.truth(index)[1].visible]
    assert len(hidden) == hidden[-1] - hidden[0] + 1 >= 25
    open_loop.connect(frames[0])
    with_feedback, without = closed_loop.play(frames).hands, open_loop.play(frames).hands

    assert labels_survive(scene, with_feedback) == [True, True]
    assert not any(labels_survive(scene, without))
    assert State.PREDICTED in {hand.state for hand in with_feedback[hidden[12]].hands}


def test_a_looping_bag_gives_the_offline_results_on_each_pass(closed_loop, performance, model_file, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for frame in performance:
            bag.write_frame(frame)
    pipeline = offline_pipeline(model_file)
    offline = [pipeline.update(frame) for frame in read_bag(tmp_path / "bag")]
    expected = [gesture for step in offline for gesture in step.gestures]
    assert [gesture.label for gesture in expected] == ["wave", "spread"]

    passes = [closed_loop.play(read_bag(tmp_path / "bag")) for _ in range(2)]
    assert passes[0].hands[0].epoch != passes[1].hands[0].epoch
    for live in passes:
        assert_same_tracks(live.hands, [step.hands for step in offline])
        assert [(each.label, each.ids) for each in live.gestures] == [(each.label, each.ids) for each in expected]
        assert [each.t for each in live.gestures] == pytest.approx([each.t for each in expected], abs=1e-6)
        assert {each.epoch for each in live.gestures} == {live.hands[0].epoch}


def test_two_cameras_in_two_namespaces_do_not_mix(closed_loop, open_loop, occlusion):
    _, frames = occlusion
    open_loop.connect(frames[0])
    closed_loop.heard.clear()
    open_loop.heard.clear()
    for frame in frames[:30]:
        closed_loop.step(replace(frame, frame_id="front"))
        open_loop.step(replace(frame, frame_id="rear"))

    assert [hands.frame_id for hands in closed_loop.heard["hands"]] == ["front"] * 30
    assert [hands.frame_id for hands in open_loop.heard["hands"]] == ["rear"] * 30
    assert not open_loop.heard["predictions"]
    assert open_loop.value("hand_tracker", "feedback") == "silent"


def test_the_others_carry_on_without_the_recognisers_and_the_loop_closes_again(closed_loop, occlusion, model_file):
    scene, frames = occlusion
    names = ("gesture_recognizer", "two_hand_classifier")
    for name in names:
        closed_loop.kill(name)
        assert closed_loop.play(frames[:30]).hands[-1].hands
    closed_loop.until(lambda: closed_loop.value("hand_tracker", "feedback") == "silent")

    for name in names:
        closed_loop.start(name, use_sim_time=True, model=model_file)
    closed_loop.connect(frames[0])
    assert labels_survive(scene, closed_loop.play(frames).hands) == [True, True]


def test_a_restarted_tracker_inherits_nothing(closed_loop, occlusion, model_file):
    _, frames = occlusion
    old = closed_loop.play(frames[:30]).hands[-1]
    closed_loop.kill("hand_tracker")
    closed_loop.start("hand_tracker", use_sim_time=True, **LIFETIME)
    closed_loop.connect(frames[0])
    assert abs(closed_loop.heard["hands"][0].epoch - old.epoch) > 100

    # Connecting made time jump, which resets the recognisers by itself. This restart shows only in the epoch.
    closed_loop.play(restamped(frame, index / 30) for index, frame in enumerate(frames[-30:]))
    assert closed_loop.set("hand_tracker", mirrored=False).successful
    rest = [restamped(frame, round(frame.t, 9)) for frame in frames[30:]]  # whole nanoseconds, as in a message
    pipeline = offline_pipeline(model_file)
    assert_same_tracks(closed_loop.play(rest).hands, [pipeline.update(frame).hands for frame in rest])
