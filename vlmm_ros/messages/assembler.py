"""The one rule, live and offline, that gives each colour image its depth, lens and pose.

An image takes the depth that is nearest in stamp, and the pose at its own stamp. It is held until no better one can
come, or until an image arrives that is WAIT newer. Stamps alone decide, so neither the order of arrival nor the speed
of a replay changes the result, as long as nothing is more than WAIT late.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from vlmm_ros.messages.basics import Message, read_stamp
from vlmm_ros.messages.cameras import read_depth, read_intrinsics, read_picture, read_placement
from vlmm_ros.tracking.clock import LATE
from vlmm_ros.vision.depth import View, misalignment
from vlmm_ros.vision.frame import Depth, Frame, Intrinsics
from vlmm_ros.vision.poses import PoseHistory, TransformTree

SAME = 0.01
"""Seconds. Stamps this near are one exposure."""

FURTHEST = 0.1
"""Seconds between colour and depth, beyond which a hand has moved off its own pixels."""

WAIT = 0.25
"""Seconds of newer images for which one is held. Registering depth on a busy computer takes a few frames."""

SILENT = 1.0
"""Seconds without news of a stream, after which images no longer wait for it."""

CAPACITY = 32
"""Images of each kind that are kept at most, whatever their stamps: WAIT at 120 Hz."""


class FrameAssembler:
    """Each `add_*` returns the frames that are now complete, oldest first, or raises InputError and changes nothing.

    `warn` hears, on every frame, of depth or stamps that cannot be used. With a `tree`, poses come from tf.
    """

    def __init__(self, warn: Callable[[str], object], tree: TransformTree | None = None) -> None:
        self._warn = warn
        self._tree = tree
        self._held: deque[Frame] = deque()
        self._depths: deque[tuple[Depth, View]] = deque(maxlen=CAPACITY)
        self._poses = PoseHistory()
        self._intrinsics: Intrinsics | None = None
        self._heard_info = False
        self._first, self._newest = math.inf, -math.inf  # image stamps, since time last jumped back
        self.expect()

    def expect(self, depth: bool = False, info: bool = False, pose: bool = False) -> None:
        """Say which streams exist, so that images wait for them even before their first message."""
        self._expects_depth, self._expects_info, self._expects_pose = depth, info, pose

    def add_image(self, message: Message) -> list[Frame]:
        frame = Frame(read_stamp(message.header.stamp), read_picture(message), message.header.frame_id)
        earlier = []
        if frame.t == self._newest:
            self._warn("images repeat a stamp, and only the first of them is used: the camera must stamp each image")
        elif frame.t < self._newest - LATE:
            earlier = self.flush()
            self._first = self._newest = frame.t
        self._first, self._newest = min(self._first, frame.t), max(self._newest, frame.t)
        self._held.append(frame)
        return earlier + self.ready()

    def add_depth(self, message: Message) -> list[Frame]:
        depth = read_depth(message)
        height, width = depth.values.shape
        self._depths.append((depth, View(message.header.frame_id, (width, height))))
        return self.ready()

    def add_info(self, message: Message) -> list[Frame]:
        self._intrinsics, self._heard_info = read_intrinsics(message), True
        return self.ready()

    def add_pose(self, message: Message) -> list[Frame]:
        self._poses.add(read_placement(message))
        return self.ready()

    def ready(self) -> list[Frame]:
        """The frames that need wait no longer. Call it after adding to the tree."""
        frames = []
        while self._held and not self._waits(self._held[0]):
            frames.append(self._completed(self._held.popleft()))
        return frames

    def flush(self) -> list[Frame]:
        """Every frame that is still held, with what has come so far. For the end of a recording."""
        return [self._completed(self._held.popleft()) for _ in range(len(self._held))]

    def _waits(self, frame: Frame) -> bool:
        if self._newest - frame.t > WAIT or len(self._held) > CAPACITY:
            return False
        starting = frame.t - self._first < SILENT

        def behind(newest: float, expected: bool) -> bool:
            if newest == -math.inf:
                return expected and starting
            lag = frame.t - newest
            return SAME < lag < SILENT or (starting and lag < -LATE)  # the latter is from before a jump back

        newest_depth = self._depths[-1][0].t if self._depths else -math.inf
        newest_pose = self._tree.newest(frame.frame_id) if self._tree else self._poses.newest
        return (
            behind(newest_depth, self._expects_depth)
            or (newest_pose < math.inf and behind(newest_pose, self._expects_pose))
            or (starting and self._expects_info and not self._heard_info)
        )

    def _completed(self, frame: Frame) -> Frame:
        pose = self._tree.at(frame.t, frame.frame_id) if self._tree else self._poses.at(frame.t)
        frame_id = frame.frame_id or Frame.frame_id  # rviz shows nothing that has no frame
        return Frame(frame.t, frame.picture, frame_id, self._depth_for(frame), self._intrinsics, pose)

    def _depth_for(self, frame: Frame) -> Depth | None:
        if self._depths:
            depth, view = min(self._depths, key=lambda each: max(abs(each[0].t - frame.t), SAME))
            if fault := misalignment(view, View(frame.frame_id, frame.picture.size)):
                self._warn(fault)
                return None
            if abs(depth.t - frame.t) <= FURTHEST:
                return depth
        elif not self._expects_depth:
            return None
        self._warn(f"no depth stamped within {FURTHEST} s of the image came in time, so hands keep their last range")
        return Depth(frame.t, np.zeros(frame.picture.size[::-1], np.uint16), 0.001)
