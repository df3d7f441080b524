"""How messages are made, and the stamps, headers and points that they share."""

import array
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, Protocol, TypeAlias

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError

Message: TypeAlias = Any
"""A message object of rclpy or of rosbags."""

NANOSECONDS = 10**9


class Build(Protocol):
    """Makes a message of a type such as "geometry_msgs/Point". Fields that are left out take their defaults.

    A numeric array is given as a flat numpy array of the field's own type, and a number as a Python number.
    """

    def __call__(self, kind: str, /, **fields: Any) -> Message: ...


def build_ros(kind: str, /, **fields: Any) -> Message:
    """The `Build` for rclpy. It takes an array.array as it is, and would check any other sequence item by item."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            fields[name] = packed = array.array(value.dtype.char)
            packed.frombytes(value.view(np.uint8).data)
    return _ros_type(kind)(**fields)


@cache
def _ros_type(kind: str) -> type:
    package, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


class Stamp(float):
    """Seconds that remember their nanoseconds.

    A float holds today's date to only 240 ns, and subscribers match our output to its image by equal stamps. The
    stages pass a stamp on untouched, so it comes out as it went in without their knowing.
    """

    __slots__ = ("nanoseconds",)
    nanoseconds: int


def read_stamp(message: Message) -> float:
    """Seconds, from a builtin_interfaces/Time."""
    nanoseconds = message.sec * NANOSECONDS + message.nanosec
    stamp = Stamp(nanoseconds / NANOSECONDS)
    stamp.nanoseconds = nanoseconds
    return stamp


def nanoseconds_of(t: float) -> int:
    if isinstance(t, Stamp):
        return t.nanoseconds
    if not abs(t) < 2**31 - 1:
        raise InputError(f"the stamp {t} does not fit in a ROS message: stamps must be in seconds")
    whole, part = divmod(float(t), 1)
    return int(whole) * NANOSECONDS + round(part * NANOSECONDS)


def time_message(build: Build, t: float) -> Message:
    sec, nanosec = divmod(nanoseconds_of(t), NANOSECONDS)
    return build("builtin_interfaces/Time", sec=sec, nanosec=nanosec)


def duration_message(build: Build, seconds: float) -> Message:
    sec, nanosec = divmod(nanoseconds_of(seconds), NANOSECONDS)
    return build("builtin_interfaces/Duration", sec=sec, nanosec=nanosec)


def header_message(build: Build, t: float, frame_id: str) -> Message:
    return build("std_msgs/Header", stamp=time_message(build, t), frame_id=frame_id)


def point_message(build: Build, point: Array | Sequence[float], kind: str = "geometry_msgs/Point") -> Message:
    """A Point, or a Vector3, from two or three coordinates. A missing z is 0."""
    x, y, z, *_ = *map(float, point), 0.0
    return build(kind, x=x, y=y, z=z)


def pose_message(build: Build, position: Array, quaternion: Array | Sequence[float] = (0, 0, 0, 1)) -> Message:
    x, y, z, w = map(float, quaternion)
    orientation = build("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)
    return build("geometry_msgs/Pose", position=point_message(build, position), orientation=orientation)


def read_point(message: Message) -> list[float]:
    return [message.x, message.y, message.z]
