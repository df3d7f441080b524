"""What cameras and detectors send to the tracker, good and bad."""

import array
import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("vlmm_ros.msg", reason="needs ROS and the built package: run `make test`")

from geometry_msgs.msg import Point, Pose
from harness import assert_same_tracks, restamped
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from vlmm_ros import messages, msg
from vlmm_ros.simulation.acts import wave
from vlmm_ros.simulation.figure import Person
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.tracking.types import Detections, Range, State
from vlmm_ros.vision.frame import Picture


def header(t):
    return messages.header_message(messages.build_ros, t, "camera")


def raw(t, pixels, encoding, padding=0):
    height, width = pixels.shape[:2]
    rows = np.pad(pixels.reshape(height, -1).view(np.uint8), ((0, 0), (0, padding)))
    data = array.array("B", rows.tobytes())
    return Image(header=header(t), height=height, width=width, encoding=encoding, step=rows.shape[1], data=data)


def planes(bgr):
    return np.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).ravel(), [bgr.size // 3, bgr.size * 5 // 12])


def yuyv(bgr):
    y, u, v = planes(bgr)
    chroma = np.stack([u, v], axis=1).reshape(len(bgr) // 2, -1).repeat(2, axis=0)
    return np.dstack([y.reshape(chroma.shape), chroma])


def nv21(t, bgr):
    y, u, v = planes(bgr)
    image = raw(t, np.concatenate([y, np.stack([v, u], axis=1).ravel()]).reshape(-1, bgr.shape[1]), "nv21")
    image.height = len(bgr)
    return image


def compressed(t, pixels, suffix, format_, preamble=b""):
    data = array.array("B", preamble + cv2.imencode(suffix, pixels)[1].tobytes())
    return CompressedImage(header=header(t), format=format_, data=data)


CAMERAS = {
    "padded rgb8, float depth": lambda t, bgr, mm: {
        "depth": raw(t, (mm / 1000).astype(np.float32), "32FC1", padding=8),
        "image": raw(t, bgr[..., ::-1].copy(), "rgb8", padding=5),
    },
    "yuyv, mono16 depth": lambda t, bgr, mm: {"depth": raw(t, mm, "mono16"), "image": raw(t, yuyv(bgr), "yuv422_yuy2")},
    "nv21": lambda t, bgr, mm: {"depth": raw(t, mm, "16UC1"), "image": nv21(t, bgr)},
    "compressed transports": lambda t, bgr, mm: {
        "depth/compressedDepth": compressed(t, mm, ".png", "16UC1; compressedDepth png", bytes(12)),
        "image/compressed": compressed(t, bgr, ".jpg", "bgr8; jpeg compressed bgr8"),
    },
}


@pytest.fixture(scope="module")
def waving(camera):
    return Scene([Person((wave(4, ("right",)),))], camera=camera, seconds=2)


@pytest.fixture(scope="module")
def frames(waving):
    return list(waving)


def error(scene, hands):
    """Metres from the waving hand to the nearest that is seen."""
    truth = scene.truth(round(hands.t * scene.camera.rate))[1].position
    return min(np.linalg.norm(hand.position - truth) for hand in hands.hands if hand.state is State.SEEN)


@pytest.mark.parametrize("encode", CAMERAS.values(), ids=CAMERAS)
def test_any_encoding_gives_the_hand_in_metres(open_loop, waving, frames, encode, monkeypatch):
    def send(frame):
        open_loop.publish("camera_info", messages.frame_messages(messages.build_ros, frame)["camera_info"])
        for topic, message in encode(frame.t, frame.picture.bgr(), frame.depth.values).items():
            open_loop.publish(topic, message)

    monkeypatch.setattr(open_loop, "send", send)
    open_loop.connect(frames[0])
    last = open_loop.play(frames).hands[-1]
    assert error(waving, last) < 0.05
    assert Range.MEASURED in {hand.range for hand in last.hands}


@pytest.mark.parametrize(
    "reliability", [ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE], ids=lambda x: x.name
)
def test_the_tracker_follows_a_later_camera_and_loses_no_1080p_frame(open_loop, frames, reliability):
    large = replace(frames[0], picture=Picture(frames[0].picture.bgr((1920, 1080))), depth=None, intrinsics=None)
    qos = qos_profile_sensor_data if reliability is ReliabilityPolicy.BEST_EFFORT else 2
    open_loop.publish("image", raw(0, large.picture.pixels, "bgr8"), qos)
    topic = open_loop.publishers["image"].topic_name
    subscriptions = open_loop.probe.get_subscriptions_info_by_topic
    open_loop.until(lambda: [each.qos_profile.reliability for each in subscriptions(topic)] == [reliability])
    open_loop.connect(large)

    open_loop.play(restamped(large, index / 30) for index in range(10))
    assert len(open_loop.heard["hands"]) == 10


def test_a_best_effort_compressed_camera_that_started_first_is_heard_through_a_remapping(graph, frames):
    def send():
        image = compressed(graph.probe.get_clock().now().nanoseconds / 1e9, frames[0].picture.bgr(), ".png", "png")
        graph.publish("color/compressed", image, qos_profile_sensor_data)

    send()
    graph.start("hand_tracker", arguments=["-r", "image:=color"])
    assert graph.until(lambda: graph.heard["hands"], send)[0].frame_id == "camera"


def test_a_camera_pose_puts_hands_in_the_fixed_frame(open_loop, waving, camera):
    scene = Scene(waving.people, camera=replace(camera, pan=3, gives_pose=True), seconds=2)
    open_loop.connect(scene.frame(0))
    last = open_loop.play(scene).hands[-1]
    assert last.frame_id == "room"
    assert error(scene, last) < 0.05


def test_the_debug_image_is_drawn_for_a_listener(closed_loop, frames):
    subscription = closed_loop.listen(Image, "debug_image")
    closed_loop.play(frames[:30])
    later = iter(frames[30:])
    [image, *_] = closed_loop.until(lambda: closed_loop.heard["debug_image"], lambda: closed_loop.step(next(later)))
    closed_loop.probe.destroy_subscription(subscription)

    shown = np.frombuffer(image.data, np.uint8).reshape(240, 320, 3)
    source = frames[round(messages.read_stamp(image.header.stamp) * 30)].picture.bgr()
    assert (shown != source).any()
    assert np.corrcoef(shown.ravel(), source.ravel())[0, 1] > 0.8


def test_bad_messages_are_logged_once_and_change_nothing(open_loop, frames):
    frames = [replace(frame, depth=None) for frame in frames]
    tracker, pixels = open_loop.nodes["hand_tracker"], frames[0].picture.bgr()
    open_loop.connect(frames[0])
    expected = open_loop.play(frames).hands
    open_loop.status.clear()
    refused = int(open_loop.until(lambda: open_loop.value("hand_tracker", "image refused")))

    tracked = open_loop.play(frames[:30]).hands
    truncated = raw(1.0, pixels, "bgr8")
    truncated.data = truncated.data[:1000]
    for image in (truncated, raw(1.0, pixels[..., 0].copy(), "mono8"), raw(0.9, pixels, "bgr8")):
        for _ in range(2):
            open_loop.publish("image", image)
        refused += 2
        open_loop.until(lambda total=refused: open_loop.value("hand_tracker", "image refused") == str(total))
    forecast = msg.PredictionArray(epoch=tracked[0].epoch, predictions=[msg.Prediction(id=1, times=[0.1])])
    open_loop.until(lambda: "malformed prediction" in tracker.log, lambda: open_loop.publish("predictions", forecast))
    tracked += open_loop.play(frames[30:]).hands

    assert_same_tracks(tracked, expected)
    assert [tracker.log.count(text) for text in ("the image is mono8", "0.900, is out of order")] == [1, 1]


def test_a_change_of_resolution_is_logged_and_tracking_goes_on(open_loop, waving, frames):
    def doubled(frame):
        depth = replace(frame.depth, t=frame.t + 2)
        return replace(frame, t=frame.t + 2, picture=Picture(frame.picture.bgr((640, 480))), depth=depth)

    open_loop.connect(frames[0])
    last = open_loop.play([*frames, *map(doubled, frames)]).hands[-1]
    assert error(waving, last._replace(t=last.t - 2)) < 0.05
    assert "resolution changed" in open_loop.nodes["hand_tracker"].log


def test_detections_keep_their_ids_in_any_order_and_nan_is_passed_over(open_loop):
    def at(index):
        return Detections(index / 30, np.array([[0.01 * index, 0, 1], [-0.5, 0.01 * index, 1]]))

    open_loop.connect(at(0))
    forwards = open_loop.play(map(at, range(30))).hands
    shuffled = open_loop.play(at(i)._replace(positions=np.roll(at(i).positions, i, axis=0)) for i in range(30)).hands
    assert_same_tracks(shuffled, forwards)

    message = messages.detections_message(messages.build_ros, at(30))
    message.poses.append(Pose(position=Point(x=float("nan"))))
    open_loop.publish("detections", message)
    open_loop.until(lambda: open_loop.answered("hands", 1.0) and "NaN" in open_loop.nodes["hand_tracker"].log)
    assert [hand[:3] for hand in open_loop.heard["hands"][-1].hands] == [hand[:3] for hand in forwards[-1].hands]


def test_overload_drops_old_frames_and_says_so(open_loop, frames):
    frames = [replace(frame, depth=None) for frame in frames]
    open_loop.connect(frames[0])
    open_loop.play(frames[:20])
    open_loop.status.clear()
    dropped = int(open_loop.until(lambda: open_loop.value("hand_tracker", "frames dropped")))

    open_loop.heard.clear()
    tracker = open_loop.nodes["hand_tracker"].popen
    tracker.send_signal(signal.SIGSTOP)
    try:
        for frame in frames[20:]:
            open_loop.send(frame)
    finally:
        tracker.send_signal(signal.SIGCONT)
    open_loop.until(lambda: open_loop.answered("hands", frames[-1].t))

    skipped = len(frames[20:]) - len(open_loop.heard["hands"])
    assert skipped > 20
    open_loop.until(lambda: open_loop.value("hand_tracker", "frames dropped") == str(dropped + skipped))
