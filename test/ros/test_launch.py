"""The launch files, through `ros2 launch`."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")
pytest.importorskip("ros2launch", reason="needs `launch` from a ROS distribution; there are no wheels of it")

from harness import DEADLINE

from vlmm_ros.messages import build_ros, image_message


@contextmanager
def launched(graph, file, **arguments):
    """Yields the process, and a function that gives its output so far."""
    log = graph.folder / "launch.log"
    command = ["ros2", "launch", "vlmm_ros", file, f"namespace:={graph.namespace}"]
    command += [f"{name}:={value}" for name, value in arguments.items()]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=graph.folder, start_new_session=True)
    try:
        yield process, log.read_text
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            process.wait(DEADLINE)


def test_the_demo_tracks_and_stops_cleanly_on_ctrl_c(graph):
    with launched(graph, "demo.launch.py", domain=os.environ["ROS_DOMAIN_ID"]) as (process, log):
        graph.until(lambda: graph.heard["predictions"] and any(each.hands for each in graph.heard["hands"]))
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.wait(DEADLINE) == 0
    assert log().count("process has finished cleanly") == 5
    assert "Traceback" not in log()


def test_a_replay_finds_the_camera_in_a_bag_loses_no_frame_and_ends_with_it(graph, occlusion):
    pytest.importorskip("rosbags")
    from vlmm_ros.recordings.bag_writer import BagWriter

    frames = occlusion[1][1:20]
    with BagWriter(graph.folder / "bag") as bag:
        for frame in frames:
            bag.write_frame(frame)
    with launched(graph, "replay.launch.py", input="bag", rate=0.5) as (process, _):
        graph.until(lambda: process.poll() is not None)
    assert process.returncode == 0
    assert [each.t for each in graph.heard["hands"]] == pytest.approx([frame.t for frame in frames])


def test_a_camera_topic_a_model_and_a_parameter_file_reach_the_nodes(graph, occlusion, model_file):
    (graph.folder / "mine.yaml").write_text("/**/hand_tracker: {ros__parameters: {plane_depth: 3.0}}")
    frames = iter(occlusion[1] * 10)

    def send():
        frame = next(frames)
        graph.publish("head/rgb", image_message(build_ros, frame.picture, frame.t, "head"))

    with launched(graph, "hands.launch.py", image="head/rgb", model=model_file, config="mine.yaml"):
        [hand, *_] = graph.until(lambda: next((each.hands for each in graph.heard["hands"] if each.hands), ()), send)
        assert hand.position[2] == pytest.approx(3.0)
        assert graph.probe.count_subscribers(f"{graph.namespace}/head/camera_info") == 1
        for node in "gesture_recognizer", "two_hand_classifier":
            assert graph.until(lambda node=node: graph.value(node, "model")) == str(model_file)


def test_a_misspelt_parameter_starts_nothing(graph):
    (graph.folder / "mine.yaml").write_text("/**/hand_tracker: {ros__parameters: {plane_dept: 3.0}}")
    with launched(graph, "hands.launch.py", config="mine.yaml") as (process, log):
        assert process.wait(DEADLINE) != 0
    assert "did you mean plane_depth" in log()
    assert "process started" not in log()
