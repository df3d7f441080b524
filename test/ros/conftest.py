"""Fixtures for tests with real node processes. Each test module skips itself where ROS is missing."""

import os
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from vlmm_ros.gestures.training import train
from vlmm_ros.simulation.acts import gesture
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.simulation.scripts import occlusion_scene, teaching_examples, with_pauses

# The harness is a module, not a fixture, because the test of two hosts also runs it as a program on one of them.
sys.path.append(str(Path(__file__).parent))

DOMAIN = 70 + os.getpid() % 30
"""Far from the low numbers that people give their robots, and seldom that of another run of these tests."""


@pytest.fixture(scope="session")
def ros(tmp_path_factory):
    """rclpy, with this process and its children kept to this host and a domain of their own."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from vlmm_ros.nodes.transport import private_environment

    environment = private_environment(DOMAIN) | {"ROS_LOG_DIR": str(tmp_path_factory.mktemp("log"))}
    with patch.dict(os.environ, environment, clear=True):
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        yield
        rclpy.shutdown()


@pytest.fixture
def graph(ros, tmp_path):
    """A namespace with no node in it yet."""
    from harness import Graph

    with Graph(tmp_path) as graph:
        yield graph


@pytest.fixture(scope="session")
def camera():
    return Camera(size=(320, 240))


@pytest.fixture(scope="session")
def occlusion(camera):
    """A scene in which a pillar hides a hand, and its frames."""
    scene = occlusion_scene(camera=camera)
    return scene, list(scene)


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    train(teaching_examples(("wave", "spread")))[0].save(path)
    return path


@pytest.fixture(scope="session")
def closed_loop(ros, tmp_path_factory, model_file, occlusion):
    """The tracker and both recognisers, fed colour and depth. They run on simulated time that never starts."""
    from harness import LIFETIME, Graph

    with Graph(tmp_path_factory.mktemp("closed_loop")) as graph:
        graph.start("hand_tracker", use_sim_time=True, **LIFETIME)
        for name in ("gesture_recognizer", "two_hand_classifier"):
            graph.start(name, use_sim_time=True, model=model_file)
        graph.connect(occlusion[1][0])
        yield graph


@pytest.fixture(scope="session")
def lone_tracker(ros, tmp_path_factory):
    from harness import LIFETIME, Graph

    with Graph(tmp_path_factory.mktemp("lone_tracker")) as graph:
        graph.start("hand_tracker", **LIFETIME)
        yield graph


@pytest.fixture
def open_loop(lone_tracker):
    """A tracker with no recogniser, in another namespace than `closed_loop`, that has just lost its camera."""
    for topic in list(lone_tracker.publishers):
        lone_tracker.withdraw(topic)
    assert lone_tracker.set("hand_tracker", mirrored=False).successful  # which also starts it afresh
    lone_tracker.heard.clear()
    return lone_tracker


@pytest.fixture(scope="session")
def performance(camera):
    """The frames of a wave with one hand and a spread with two, by someone who did not teach `model_file`."""
    return list(Scene([Person(with_pauses(gesture("wave"), gesture("spread")), "brown")], camera=camera, seed=7))
