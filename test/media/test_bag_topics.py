"""What is made of a bag's topics, and what we write."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader

from vlmm_ros.errors import InputError
from vlmm_ros.messages import detections_message
from vlmm_ros.pipeline import Step
from vlmm_ros.recordings.bag_writer import BagWriter
from vlmm_ros.recordings.bags import read_bag
from vlmm_ros.tracking.types import Detections, Forecast, Forecasts, Gesture, Hand, Hands, State
from vlmm_ros.vision.frame import CameraPose, Depth, Frame, Intrinsics, Picture


@pytest.fixture
def bag_of(tmp_path):
    def write(*messages):
        with BagWriter(tmp_path / "bag") as bag:
            for topic, message in messages:
                bag.write(topic, message)
        return tmp_path / "bag"

    return write


def step(t, epoch=0, state=State.SEEN):
    hand = Hand(4, "left", state, np.array([1.0, 2, 3]), np.zeros(3), np.eye(3), 0.1)
    forecast = Forecast(4, t + np.array([0.5, 1]), np.ones((2, 3)), np.array([np.eye(3)] * 2))
    gestures = tuple(Gesture(t, epoch, t - 1, t, "wave", 0.9, ids) for ids in [(4,), (4, 5)])
    return Step(Hands(t, epoch, (hand,), "map"), Forecasts(t, epoch, (forecast,)), gestures, gestures[:1])


def test_a_realsense_bag_needs_no_options(bag_of, driver, photo, caplog):
    bag = bag_of(
        ("/camera/color/image_raw", driver.colour(1.0)),
        ("/camera/color/image_raw/compressed", driver.encoded(photo, "jpeg", 1.0)),
        ("/camera/color/camera_info", driver.info(40.0)),
        ("/camera/infra1/image_rect_raw", driver.image(photo[..., 0], "mono8", 1.0)),
        ("/camera/depth/image_rect_raw", driver.depth(1.0, frame_id="depth_optical")),
        ("/camera/depth/camera_info", driver.info(25.0, "depth_optical")),
        ("/camera/aligned_depth_to_color/image_raw", driver.depth(1.0, size=(8, 6))),
        ("/debug_image", driver.colour(1.0)),
    )
    (frame,) = read_bag(bag)
    assert (frame.picture.size, frame.intrinsics.fx, frame.depth.values.shape) == ((32, 24), 40, (6, 8))
    assert not caplog.text
    assert next(read_bag(bag, "camera/color/image_raw/compressed")).picture.size == (320, 240)
    assert next(read_bag(bag, depth_topic="none")).depth is None
    with pytest.raises(InputError, match=r"not aligned.*align_depth"):
        read_bag(bag, depth_topic="/camera/depth/image_rect_raw")
    with pytest.raises(InputError, match="use a colour camera"):
        read_bag(bag, "/camera/infra1/image_rect_raw")


def test_several_cameras_are_listed_and_each_keeps_its_own_topics(bag_of, driver):
    bag = bag_of(
        ("/a/camera_info", driver.info(40.0, "a")),
        ("/a/camera_pose", driver.pose(1.0, (1, 2, 3))),
        *[(f"/{name}/image", driver.colour(1.0, frame_id=name)) for name in "ab"],
    )
    with pytest.raises(InputError, match="--image-topic from /a/image, /b/image"):
        read_bag(bag)
    with pytest.raises(InputError, match=r"no topic /c .* /a/image, /b/image"):
        read_bag(bag, "/c")
    (a,), (b,) = read_bag(bag, "/a/image"), read_bag(bag, "/b/image")
    assert (a.intrinsics.fx, a.pose.frame_id, b.intrinsics, b.pose) == (40, "map", None, None)


def test_depth_with_another_field_of_view_is_left_out_with_the_remedy(bag_of, driver, caplog):
    bag = bag_of(
        ("/colour/image", driver.colour(1.0)),
        ("/colour/camera_info", driver.info(40.0)),
        ("/depth/image", driver.depth(1.0)),
        ("/depth/camera_info", driver.info(25.0)),
    )
    assert next(read_bag(bag)).depth is None
    assert "align_depth" in caplog.text


def test_bad_images_are_passed_over_with_few_warnings(bag_of, driver, photo, caplog):
    images = [driver.encoded(photo, "jpeg", t) for t in range(30)]
    images = [replace(image, data=image.data[:200]) if t % 3 != 1 else image for t, image in enumerate(images)]
    assert [frame.t for frame in read_bag(bag_of(*[("/image", image) for image in images]))] == list(range(1, 30, 3))
    assert len(caplog.messages) == 2
    assert "20 times" in caplog.messages[1]


def test_a_bag_of_only_bad_images_is_refused_in_one_line(bag_of, driver, caplog):
    with pytest.raises(InputError, match=r"nothing on /image can be used.*do not fit"):
        read_bag(bag_of(("/image", driver.colour(1.0, height=99))))
    assert not caplog.text


def test_the_pose_comes_from_tf(bag_of, driver):
    bag = bag_of(
        ("/tf", driver.tf(1.0, "odom", "base", (0, 0, 0), np.pi / 2)),
        ("/image", driver.colour(1.1)),
        ("/tf_static", driver.tf(0.0, "/base", "optical", (1, 0, 0))),
        ("/tf_static", driver.tf(0.0, "odom", "table", (0, 0, 1), np.pi)),
        ("/tf", driver.tf(1.2, "odom", "base", (4, 0, 0), np.pi / 2)),
    )
    assert next(read_bag(bag)).pose is None
    for fixed_frame, position, right in ("odom", (2, 1, 0), (0, 1, 0)), ("table", (-2, -1, -1), (0, -1, 0)):
        (frame,) = read_bag(bag, fixed_frame=fixed_frame)
        assert frame.pose.frame_id == fixed_frame
        np.testing.assert_allclose([frame.pose.translation, frame.pose.rotation[:, 0]], [position, right], atol=1e-9)
    with pytest.raises(InputError, match="from 'optical' to the fixed frame 'moon'"):
        read_bag(bag, fixed_frame="moon")


def test_pose_arrays_are_anonymous_detections(bag_of):
    written = [Detections(float(count), np.ones((count, 3)), frame_id="map") for count in range(3)]
    bag = bag_of(*[("/detections", detections_message(BagWriter.build, each)) for each in written])
    np.testing.assert_equal(list(read_bag(bag)), written)


def test_frames_come_back_as_they_were_written(tmp_path, photo):
    pose = CameraPose("map", np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.array([1.0, 2, 3]))
    depth, lens = Depth(7.0, np.full((6, 8), 1.5, np.float32), 1.0), Intrinsics(320, 240, 250, 260, 150, 110)
    with BagWriter(tmp_path / "bag") as bag:
        bag.write_frame(Frame(7.0, Picture(photo), "optical", depth, lens, pose))
    (frame,) = read_bag(tmp_path / "bag")
    assert (frame.t, frame.frame_id, frame.intrinsics) == (7, "optical", lens)
    np.testing.assert_equal([frame.picture.bgr(), frame.depth.values], [photo, depth.values])
    np.testing.assert_allclose(frame.pose.rotation, pose.rotation, atol=1e-12)


def test_our_hands_serve_as_trajectories_even_across_a_reset(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for each in step(5.0), step(6.0, state=State.PREDICTED), step(-2.0, epoch=1):
            bag.write_step(each)
    seen, hidden, later = read_bag(tmp_path / "bag")
    np.testing.assert_equal(seen[:5], (5.0, [[1, 2, 3]], ("4",), ("left",), "map"))
    assert np.isnan(hidden.positions).all()
    assert later.t == -2
    assert hidden.identities == seen.identities != later.identities


def test_results_need_nothing_but_the_bag_to_be_understood(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.write_step(step(5.0))
    with AnyReader([tmp_path / "bag"]) as reader:  # parses the embedded definitions, and checks their hashes
        read = {topic.topic: reader.deserialize(data, topic.msgtype) for topic, _, data in reader.messages()}
    assert set(read) == {"/hands", "/predictions", "/gestures", "/two_hand_gestures", "/gesture_candidates", "/markers"}
    assert read["/two_hand_gestures"].ids.tolist() == [4, 5]
    assert {marker.header.frame_id for marker in read["/markers"].markers} == {"map"}
    metadata = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    # Humble reads this field as a string, and fails on the list that version 9 has there.
    assert metadata["topics_with_message_count"][0]["topic_metadata"]["offered_qos_profiles"] == ""


def test_a_bag_is_replaced_whole_or_not_at_all(bag_of, driver, tmp_path):
    bag_of(("/image", driver.colour(1.0)))
    bag = bag_of(("/image", driver.colour(2.0)))
    with pytest.raises(AttributeError):
        bag_of(("/image", driver.colour(3.0)), ("/image", "not a message"))
    (bag / "notes.txt").touch()
    with pytest.raises(InputError, match="in the way"):
        bag_of(("/image", driver.colour(4.0)))
    assert [frame.t for frame in read_bag(bag)] == [2]
    assert list(tmp_path.iterdir()) == [bag]
