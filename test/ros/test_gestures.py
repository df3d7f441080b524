"""Teaching, swapping models, and what a robot hears of a gesture."""

import signal
from dataclasses import replace

import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")

from geometry_msgs.msg import Twist, Vector3
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from std_srvs.srv import Trigger

from vlmm_ros import messages
from vlmm_ros.gestures.training import train
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.recordings.trajectories import read_trajectories
from vlmm_ros.simulation.acts import gesture
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import teaching_clips, teaching_examples, with_pauses
from vlmm_ros.tracking.types import Gesture, Hands

RECOGNISERS = ("gesture_recognizer", "two_hand_classifier")


def test_a_gesture_taught_from_five_clips_is_recognised_in_another_scene(closed_loop, camera, model_file, tmp_path):
    graph, examples = closed_loop, tmp_path / "examples.csv"
    clips = [clip for _, clip in teaching_clips(["circle"], camera=camera)]
    teacher = graph.start("gesture_teacher", output=examples)
    graph.connect(clips[0].frame(0))
    for clip in clips:
        assert graph.set("gesture_teacher", label="circle").successful
        graph.play(clip)
    assert graph.stop("gesture_teacher", signal.SIGINT) == 0
    assert [each.label for each in read_trajectories(examples)] == ["circle"] * 5, teacher.log

    train(read_trajectories(examples))[0].save(tmp_path / "circle.npz")
    script = with_pauses(gesture("wave"), gesture("circle"))
    scene = Scene([Person(script, "dark", place=(0.2, 0.0, 1.7))], camera=camera, seed=11)
    try:
        assert all(graph.set(name, model=str(tmp_path / "circle.npz")).successful for name in RECOGNISERS)
        [heard] = graph.play(scene).gestures
    finally:
        assert all(graph.set(name, model=str(model_file)).successful for name in RECOGNISERS)
    assert heard.label == "circle"
    assert scene.gestures[1].start < heard.t < scene.gestures[1].end + 0.5


def test_the_teacher_adds_to_its_file_and_exits_when_it_has_enough(open_loop, tmp_path):
    detections = Scene([Person(with_pauses(*[gesture("circle")] * 3, pause=1.5))]).detections()
    examples = tmp_path / "examples.csv"
    add_examples(examples, teaching_examples(["wave"])[:1])
    earlier = examples.read_bytes()
    teacher = open_loop.start("gesture_teacher", label="circle", output=examples, repetitions=2)
    open_loop.connect(detections[0])
    open_loop.play(detections)

    assert open_loop.stop("gesture_teacher") == 0
    assert examples.read_bytes().startswith(earlier)
    assert [each.label for each in read_trajectories(examples)] == ["wave", "circle", "circle"], teacher.log


def test_a_bad_model_is_refused_and_the_old_one_goes_on(closed_loop, performance, model_file, tmp_path):
    (tmp_path / "damaged.npz").write_bytes(model_file.read_bytes()[:-100])
    for name in RECOGNISERS:
        for path in (tmp_path / "damaged.npz", tmp_path / "missing.npz", tmp_path):
            answer = closed_loop.set(name, model=str(path))
            assert not answer.successful
            assert str(path) in answer.reason

    gestures = closed_loop.play(performance).gestures
    assert [(each.label, len(each.ids)) for each in gestures] == [("wave", 1), ("spread", 2)]
    assert [each.label for each in closed_loop.heard["two_hand_gestures"]] == ["spread"]
    for each in gestures:
        progress = [
            c.progress for c in closed_loop.heard["gesture_candidates"] if c.label == each.label and c.t < each.t
        ]
        assert 0 <= progress[0] < progress[-1] <= 1


def test_a_mirrored_camera_gives_the_same_gesture_by_the_same_hand(closed_loop, camera):
    scene = Scene([Person(with_pauses(gesture("wave", "right")))], camera=replace(camera, mirrored=True), seed=7)
    assert closed_loop.set("hand_tracker", mirrored=True).successful
    try:
        run = closed_loop.play(scene)
    finally:
        assert closed_loop.set("hand_tracker", mirrored=False).successful
    [heard] = run.gestures
    [sides] = [{hand.id: hand.name for hand in hands.hands} for hands in run.hands if hands.t == heard.t]
    assert (heard.label, [sides[each] for each in heard.ids]) == ("wave", ["right"])


@pytest.mark.parametrize("topic", ["gestures", "two_hand_gestures"])
def test_events_are_reliable_and_never_latched(closed_loop, topic):
    publishers = closed_loop.probe.get_publishers_info_by_topic(f"{closed_loop.namespace}/{topic}")
    offered = {(each.qos_profile.reliability, each.qos_profile.durability) for each in publishers}
    assert offered == {(ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE)}


def test_the_example_stops_the_robot_on_a_wave_and_on_silence(graph):
    graph.start("stop_on_wave")
    graph.listen(Twist, "cmd_vel", lambda command: command.linear.x)
    wave = messages.gesture_message(messages.build_ros, Gesture(1.0, 0, 0.0, 1.0, "wave", 0.9, (1,)), "camera")

    def drive(speed, hands=True):
        def ask():
            if hands:
                graph.publish("hands", messages.hands_message(messages.build_ros, Hands(0.0, 0, ())))
            graph.publish("cmd_vel_in", Twist(linear=Vector3(x=speed)))

        return ask

    def sent(speed):
        graph.heard.clear()
        return lambda: graph.heard["cmd_vel"][-5:] == [speed] * 5

    graph.until(sent(1.0), drive(1.0))
    graph.until(sent(0.0), drive(1.0, hands=False))
    graph.until(sent(2.0), drive(2.0))

    graph.until(lambda: "Stopped by wave" in graph.nodes["stop_on_wave"].log, lambda: graph.publish("gestures", wave))
    graph.until(sent(0.0), drive(3.0))
    assert 3.0 not in graph.heard["cmd_vel"]
    assert graph.call(Trigger, "stop_on_wave/resume", Trigger.Request()).success
    graph.until(sent(4.0), drive(4.0))
