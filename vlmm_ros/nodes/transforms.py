"""The camera's pose from tf. Imported only when `fixed_frame` is set."""

from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, ExtrapolationException, TransformException, TransformListener

from vlmm_ros.errors import InputError
from vlmm_ros.messages import read_stamp, read_transform
from vlmm_ros.tracking.clock import Clock, Tick
from vlmm_ros.vision.frame import CameraPose, Frame

STALE = 0.1
"""Seconds by which tf may lag an image. Its newest pose then stands in, since waiting would stall the node."""


class TfPoses:
    def __init__(self, node: Node) -> None:
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node)
        self._clock = Clock()

    def pose(self, frame: Frame, fixed_frame: str) -> CameraPose:
        if self._clock.tick(frame.t) is Tick.RESET:
            self._buffer.clear()  # or tf would refuse the second pass of a bag as old data
        try:
            try:
                found = self._buffer.lookup_transform(fixed_frame, frame.frame_id, Time(nanoseconds=int(frame.t * 1e9)))
            except ExtrapolationException:
                found = self._buffer.lookup_transform(fixed_frame, frame.frame_id, Time())
                if abs(frame.t - read_stamp(found.header.stamp)) > STALE:
                    raise
        except TransformException as error:
            raise InputError(f"no transform from {frame.frame_id} to {fixed_frame}: {error}") from error
        return read_transform(found)
