"""Writes frames and results as a ROS 2 bag, on the topics that the nodes use."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Final

from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from vlmm_ros.errors import InputError
from vlmm_ros.files import replacing
from vlmm_ros.markers import MarkerDrawer
from vlmm_ros.messages import Message, frame_messages, gesture_message, hands_message, predictions_message, read_stamp
from vlmm_ros.messages.basics import NANOSECONDS, nanoseconds_of
from vlmm_ros.recordings.bags.definitions import build_for_bag, ros2_types
from vlmm_ros.recordings.bags.parts import METADATA
from vlmm_ros.tracking.clock import LATE
from vlmm_ros.vision.frame import Frame

if TYPE_CHECKING:  # writing frames needs none of the stages
    from vlmm_ros.pipeline import Step

METADATA_VERSION: Final = 8
"""The newest that Humble can parse: 9 changed how QoS is written. Later distributions read both."""


class BagWriter(ExitStack):
    """The folder appears when the `with` block ends without an error, and replaces only a bag that this class wrote.

    It holds one MCAP file, which carries our message definitions, so Foxglove needs nothing installed.
    """

    build = staticmethod(build_for_bag)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder.resolve()
        self._connections: dict[str, Connection] = {}
        self._markers = MarkerDrawer(self.build)
        self._time = 0  # ns, at which the last message is played
        self._offset = 0  # ns from a stamp to the time at which it is played

    def __enter__(self) -> "BagWriter":
        folder, ours = self._folder, {METADATA, f"{self._folder.name}.mcap"}
        if folder.exists() and not (folder.is_dir() and {file.name for file in folder.iterdir()} <= ours):
            raise InputError(f"{folder} is in the way of the new bag: move it, or write somewhere else")
        with ExitStack() as stack:
            self._scratch = stack.enter_context(replacing(folder))
            stack.push(self._make_room)
            self._writer = Writer(self._scratch, version=METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            stack.enter_context(self._writer)
            self.push(stack.pop_all())
        return self

    def _make_room(self, error: type[BaseException] | None, *_: object) -> None:
        if not error and self._folder.exists():  # a folder cannot be renamed over a full one
            self._folder.rename(self._scratch.with_name(f"{self._scratch.name}.old"))

    def write_frame(self, frame: Frame) -> None:
        for topic, message in frame_messages(self.build, frame).items():
            self.write(topic, message)

    def write_step(self, step: "Step") -> None:
        """All that the nodes would publish of one frame."""
        frame_id = step.hands.frame_id
        self.write("hands", hands_message(self.build, step.hands))
        self.write("predictions", predictions_message(self.build, step.forecasts, frame_id))
        for gesture in step.gestures:
            topic = "two_hand_gestures" if len(gesture.ids) > 1 else "gestures"
            self.write(topic, gesture_message(self.build, gesture, frame_id))
        for candidate in step.candidates:
            self.write("gesture_candidates", gesture_message(self.build, candidate, frame_id))
        self.write("markers", self._markers.draw(step.hands, step.forecasts, step.gestures, step.candidates))

    def write(self, topic: str, message: Message) -> None:
        """Add a message made with `build`. It is played at its stamp or, if it has no header, with the one before."""
        kind, types = message.__msgtype__, ros2_types()
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection("/" + topic.lstrip("/"), kind, typestore=types)
        if hasattr(message, "header"):
            self._advance(nanoseconds_of(read_stamp(message.header.stamp)))
        self._writer.write(self._connections[topic], self._time, types.serialize_cdr(message, kind))

    def _advance(self, stamp: int) -> None:
        """Players sort by time, so it must go on rising where stamps jump back, and cannot be negative."""
        if stamp + self._offset < max(self._time - LATE * NANOSECONDS, 0):
            self._offset = self._time - stamp
        self._time = max(self._time, stamp + self._offset)
