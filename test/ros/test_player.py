"""The player and the visualizer, as real processes."""

import os
import signal
from itertools import islice
from time import monotonic

import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")

from sensor_msgs.msg import CameraInfo, Image
from visualization_msgs.msg import Marker, MarkerArray

from vlmm_ros import markers
from vlmm_ros.demo.film import write_film
from vlmm_ros.gestures.model import Model
from vlmm_ros.messages import build_ros, gesture_message, hands_message, read_stamp
from vlmm_ros.nodes import transport
from vlmm_ros.nodes.rehearsal import rehearse
from vlmm_ros.nodes.transport import PROFILE_VARIABLES, image_profile, private_environment
from vlmm_ros.pipeline import Pipeline
from vlmm_ros.recordings.video import VideoWriter, read_video
from vlmm_ros.tracking.types import Gesture


@pytest.fixture(scope="module")
def short_video(tmp_path_factory, occlusion):
    path = tmp_path_factory.mktemp("video") / "short.mp4"
    with VideoWriter(path) as video:
        for frame in occlusion[1][:20]:
            video.write(frame.t, frame.picture.bgr())
    return path


@pytest.fixture
def roomy(monkeypatch):
    """However little shared memory this machine has."""
    monkeypatch.setattr(transport, "ROOM", 0)


def stamp(message):
    return read_stamp(message.header.stamp)


def test_a_late_subscriber_gets_every_frame_at_the_asked_rate(graph, short_video):
    player = graph.start("player", source=short_video, rate=2)
    graph.until(lambda: "Waiting for a subscriber" in graph.value("player", "message"))
    began = monotonic()
    graph.listen(Image, "image", stamp)
    stamps = [frame.t for frame in read_video(short_video)]
    graph.until(lambda: len(graph.heard["image"]) == len(stamps))
    assert monotonic() - began >= stamps[-1] / 2
    assert graph.heard["image"] == pytest.approx(stamps)
    assert player.wait() == 0


def test_a_loop_starts_again_until_it_is_stopped(graph, short_video):
    graph.listen(Image, "image", stamp)
    player = graph.start("player", source=short_video, rate=4, loop=True)
    graph.until(lambda: graph.heard["image"].count(0) >= 2)
    assert graph.stop("player", signal.SIGINT, signal.SIGINT) == 0
    assert "Traceback" not in player.log


def test_the_synthetic_scene_comes_with_depth_and_calibration(graph):
    for kind, topic in (Image, "image"), (Image, "depth"), (CameraInfo, "camera_info"):
        graph.listen(kind, topic, lambda message: message.width, qos=1)
    graph.start("player")
    graph.until(lambda: all(640 in graph.heard[topic] for topic in ("image", "depth", "camera_info")))


def test_a_source_that_is_no_video_gets_one_line(graph, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    player = graph.start("player", source=tmp_path / "notes.mp4")
    assert player.wait() == 1
    assert ["notes.mp4" in line for line in player.log.splitlines()] == [True]


def test_the_visualizer_draws_hands_and_gestures_and_clears_them(graph, occlusion):
    *_, hands = (step.hands for step in map(Pipeline().update, islice(occlusion[0].detections(), 5)))
    wave = Gesture(hands.t, hands.epoch, 0.0, hands.t, "wave", 0.9, (hands.hands[0].id,))
    listener = graph.listen(MarkerArray, "markers", lambda array: {(each.ns, each.type) for each in array.markers})
    graph.start("track_visualizer")

    def send():
        graph.publish("gestures", gesture_message(build_ros, wave, ""))
        graph.publish("hands", hands_message(build_ros, hands))

    expected = {("hands", Marker.SPHERE), ("trails", Marker.LINE_LIST), ("gestures", Marker.TEXT_VIEW_FACING)}
    graph.until(lambda: any(expected <= each for each in graph.heard["markers"]), send)
    nobody = hands_message(build_ros, hands._replace(hands=()))
    graph.until(lambda: len(graph.heard["markers"][-1]) == 1, lambda: graph.publish("hands", nobody))
    graph.probe.destroy_subscription(listener)
    graph.until(lambda: not graph.probe.get_subscriptions_info_by_topic(f"{graph.namespace}/predictions")[1:])
    ours = markers.LINE_STRIP, markers.SPHERE_LIST, markers.DELETE_ALL
    assert ours == (Marker.LINE_STRIP, Marker.SPHERE_LIST, Marker.DELETEALL)


def test_the_demo_plays_every_frame_through_the_nodes_and_films_them(ros, short_video, tmp_path):
    source = tmp_path / "it's: a #clip é.mp4"
    source.symlink_to(short_video)
    Model().save(tmp_path / "model.npz")
    heard = rehearse(source, tmp_path / "model.npz", True, tmp_path / "nodes.log", on_frame=lambda: None)
    stamps = [frame.t for frame in read_video(source)]
    assert [each.t for each in heard.hands] == [each.t for each in heard.forecasts] == pytest.approx(stamps)
    write_film(tmp_path / "film.mp4", read_video(source), {"left": heard, "right": heard})
    assert [frame.picture.size[0] > 2 * 640 for frame in read_video(tmp_path / "film.mp4")] == [True] * len(stamps)


@pytest.mark.parametrize("variable", PROFILE_VARIABLES)
def test_a_profile_of_the_user_is_left_alone(roomy, variable):
    assert image_profile({})[variable].endswith("fastdds.xml")
    assert image_profile({variable: "mine.xml"}) == {}


def test_the_profile_is_not_used_where_shared_memory_is_short(monkeypatch):
    monkeypatch.setattr(transport, "ROOM", 2**62)
    assert image_profile({}) == {}


def test_the_private_environment_names_no_other_host(roomy, monkeypatch):
    for name, value in {"ROS_DISTRO": "humble", "ROS_STATIC_PEERS": "robot", "ROS_DISCOVERY_SERVER": "robot"}.items():
        monkeypatch.setenv(name, value)
    environment = private_environment(5)
    assert "robot" not in environment.values()
    assert (environment["ROS_DOMAIN_ID"], environment["ROS_LOCALHOST_ONLY"]) == ("5", "1")
    assert environment[PROFILE_VARIABLES[0]].endswith("fastdds_localhost.xml")
    assert environment["PATH"] == os.environ["PATH"]
