"""Images, depth, CameraInfo and camera poses."""

import math

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.messages.basics import Build, Message, header_message, pose_message, read_point, read_stamp
from vlmm_ros.vision import encodings
from vlmm_ros.vision.compressed import NEEDS_COLOUR, compressed_depth, compressed_picture
from vlmm_ros.vision.frame import CameraPose, Depth, Frame, Intrinsics, Picture
from vlmm_ros.vision.geometry import intrinsics_for
from vlmm_ros.vision.poses import Placement, quaternion_of


def read_picture(message: Message) -> Picture:
    """From an Image or a CompressedImage, without copying or decoding its pixels where that can be avoided."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return compressed_picture(data, message.format)
    encoding = message.encoding
    if encoding in encodings.COLOUR:
        return Picture(encodings.colour_view(data, encoding, message.width, message.height, message.step), encoding)
    if encodings.is_grey(encoding):
        raise InputError(f"the image is {encoding}: {NEEDS_COLOUR}")
    return Picture(_bridged(message))


def _bridged(message: Message) -> Array:
    encodings.require_size(message.width, message.height)
    try:
        from cv_bridge import CvBridge  # only now, since a numpy 2 from pip breaks it on many robots

        return CvBridge().imgmsg_to_cv2(message, "bgr8")
    except Exception as error:  # a broken installation and a bad image each fail in several ways
        raise InputError(
            f"the encoding {message.encoding!r} needs cv_bridge, which failed ({' '.join(str(error).split())}): "
            "publish rgb8, bgr8 or YUV instead, as image_proc's image_color does"
        ) from error


def read_depth(message: Message) -> Depth:
    """From an Image or a CompressedImage."""
    t, data = read_stamp(message.header.stamp), np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return compressed_depth(t, data, message.format)
    encoding = message.encoding
    if encoding not in encodings.DEPTH:
        raise InputError(f"depth must be one of {', '.join(encodings.DEPTH)}, not {encoding!r}")
    values = encodings.depth_view(data, encoding, message.width, message.height, message.step, message.is_bigendian)
    return Depth(t, values, encodings.DEPTH[encoding][1])


def read_intrinsics(message: Message) -> Intrinsics | None:
    """From a CameraInfo. None for an uncalibrated camera, which sends zeros."""
    fx, _, cx, _, fy, cy, *_ = map(float, message.k if hasattr(message, "k") else message.K)  # K in ROS 1
    if not (message.width and message.height and fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
        return None
    roi = message.roi
    if roi.width and roi.height:
        return Intrinsics(roi.width, roi.height, fx, fy, cx - roi.x_offset, cy - roi.y_offset)
    return Intrinsics(message.width, message.height, fx, fy, cx, cy)


def read_placement(message: Message) -> Placement:
    """From a PoseStamped or a TransformStamped."""
    if hasattr(message, "pose"):
        turn, shift = message.pose.orientation, message.pose.position
    else:
        turn, shift = message.transform.rotation, message.transform.translation
    header = message.header
    return Placement.checked(read_stamp(header.stamp), header.frame_id, [*read_point(turn), turn.w], read_point(shift))


def read_transform(message: Message) -> CameraPose:
    """From a TransformStamped whose child is the camera's optical frame."""
    return read_placement(message).pose()


def frame_messages(build: Build, frame: Frame) -> dict[str, Message]:
    """What a camera driver would publish, by topic. The image is last, so that it never waits for the rest."""
    messages = {"camera_info": _info_message(build, frame)}
    if frame.pose is not None:
        messages["camera_pose"] = build(
            "geometry_msgs/PoseStamped",
            header=header_message(build, frame.t, frame.pose.frame_id),
            pose=pose_message(build, frame.pose.translation, quaternion_of(frame.pose.rotation)),
        )
    if frame.depth is not None:
        messages["depth"] = _depth_message(build, frame.depth, frame.frame_id)
    return messages | {"image": image_message(build, frame.picture, frame.t, frame.frame_id)}


def image_message(build: Build, picture: Picture, t: float, frame_id: str) -> Message:
    return _image_message(build, picture.bgr(), "bgr8", t, frame_id)


def _depth_message(build: Build, depth: Depth, frame_id: str) -> Message:
    if (depth.values.dtype, depth.metres_per_unit) == encodings.DEPTH["16UC1"]:
        return _image_message(build, depth.values, "16UC1", depth.t, frame_id)
    return _image_message(build, (depth.values * depth.metres_per_unit).astype("<f4"), "32FC1", depth.t, frame_id)


def _image_message(build: Build, pixels: Array, encoding: str, t: float, frame_id: str) -> Message:
    height, width = pixels.shape[:2]
    return build(
        "sensor_msgs/Image",
        header=header_message(build, t, frame_id),
        height=height,
        width=width,
        encoding=encoding,
        step=pixels.nbytes // height,
        data=pixels.ravel().view(np.uint8),
    )


def _info_message(build: Build, frame: Frame) -> Message:
    width, height, fx, fy, cx, cy = intrinsics_for(frame.picture.size, frame.intrinsics)
    projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]], float)
    return build(
        "sensor_msgs/CameraInfo",
        header=header_message(build, frame.t, frame.frame_id),
        height=height,
        width=width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=projection[:, :3].ravel(),
        r=np.eye(3).ravel(),
        p=projection.ravel(),
    )
