"""The stages' plain data to and from message objects, for rclpy and rosbags alike, importing neither.

`read_*` takes any object with a message's fields, and raises InputError for a malformed one. `*_message` makes one
through a `Build`.
"""

from vlmm_ros.messages.assembler import FrameAssembler
from vlmm_ros.messages.basics import (
    Build,
    Message,
    build_ros,
    duration_message,
    header_message,
    point_message,
    read_stamp,
)
from vlmm_ros.messages.cameras import frame_messages, image_message, read_transform
from vlmm_ros.messages.hands import (
    detections_message,
    gesture_message,
    hands_message,
    predictions_message,
    read_detections,
    read_gesture,
    read_hands,
    read_predictions,
)

__all__ = [
    "Build",
    "FrameAssembler",
    "Message",
    "build_ros",
    "detections_message",
    "duration_message",
    "frame_messages",
    "gesture_message",
    "hands_message",
    "header_message",
    "image_message",
    "point_message",
    "predictions_message",
    "read_detections",
    "read_gesture",
    "read_hands",
    "read_predictions",
    "read_stamp",
    "read_transform",
]
