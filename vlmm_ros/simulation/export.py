"""A scene as files. This is the one module here that needs more than numpy and OpenCV."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2

from vlmm_ros.files import replacing
from vlmm_ros.messages import frame_messages
from vlmm_ros.recordings.bag_writer import BagWriter
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.recordings.tables import as_text, writing_csv
from vlmm_ros.recordings.video import VideoWriter
from vlmm_ros.simulation.performance import TrueGesture
from vlmm_ros.simulation.scene import Scene
from vlmm_ros.tracking.types import Trajectory
from vlmm_ros.vision.frame import Frame

JPEG_QUALITY = 90
"""Raw, the sensor's noise would make the demo's bag a gigabyte."""


def write_video(frames: Iterable[Frame], path: Path) -> None:
    with VideoWriter(path) as video:
        for frame in frames:
            video.write(frame.t, frame.picture.bgr())


def write_video_and_bag(frames: Iterable[Frame], video_path: Path, bag_folder: Path) -> None:
    """The bag has `image/compressed`, as image_transport would publish it, and `depth` and `camera_info`."""
    with BagWriter(bag_folder) as bag, VideoWriter(video_path) as video:
        for frame in frames:
            video.write(frame.t, frame.picture.bgr())
            messages = frame_messages(bag.build, frame)
            _, jpeg = cv2.imencode(".jpg", frame.picture.bgr(), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
            messages["image/compressed"] = bag.build(
                "sensor_msgs/CompressedImage",
                header=messages.pop("image").header,
                format="bgr8; jpeg compressed bgr8",
                data=jpeg.ravel(),
            )
            for topic, message in messages.items():
                bag.write(topic, message)


def write_truth(scene: Scene, hands_path: Path, gestures_path: Path) -> None:
    with writing_csv(hands_path) as hands, writing_csv(gestures_path) as gestures:
        hands.writerow(("t", "id", *"xyzuv", "visible"))
        for index, t in enumerate(scene.times):
            for hand in scene.truth(index):
                hands.writerow((f"{t:.6f}", hand.id, *hand.position.round(4), *hand.pixel.round(1), int(hand.visible)))
        gestures.writerow(TrueGesture._fields)
        gestures.writerows((f"{start:.3f}", f"{end:.3f}", as_text(label)) for start, end, label in scene.gestures)


def write_examples(examples: Sequence[Trajectory], path: Path) -> None:
    with replacing(path) as scratch:
        add_examples(scratch, examples)
