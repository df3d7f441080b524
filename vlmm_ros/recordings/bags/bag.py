"""A bag as one run of messages, however many files it has and whatever state they are in."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import yaml

from vlmm_ros.errors import InputError
from vlmm_ros.messages import Message
from vlmm_ros.recordings.bags.definitions import ros1_types, ros2_types
from vlmm_ros.recordings.bags.parts import METADATA, is_ros1, parts_of
from vlmm_ros.recordings.bags.scanning import DECOMPRESSING, LARGEST_RECORD, Record
from vlmm_ros.recordings.bags.storage import DAMAGE, Storage, open_storage

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

SAMPLE_TRIES = 10
"""Messages of a topic that are tried for its sample."""

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # CDR starts with a zero, so this marks a message that was compressed by itself


@dataclass(eq=False)
class Topic:
    """A name with one type of message."""

    name: str
    kind: str
    count: int = 0
    sample: Message = None  # the first message, of images and CameraInfo only


class Bag(ExitStack):
    """Only one file is open at a time. metadata.yaml is not needed, so a bag that lost it reads like any other."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.topics: list[Topic] = []
        self.faults: list[str] = []  # what is found to be missing, as lines for the user
        self._parts = parts_of(path)
        self._open: tuple[Path, Storage] | None = None
        self._broken: set[Path] = set()

    def __enter__(self) -> "Bag":
        if not self.path.exists():
            raise InputError(f"{self.path}: no such file or folder")
        if not self._parts:
            raise InputError(f"{self.path}: not a bag, since it holds no .mcap, .db3 or .bag file")
        with ExitStack() as on_error:
            on_error.callback(self.close)
            self._survey()
            if not self.topics:
                raise InputError(f"{self.path}: no message can be read: it is empty, damaged or not a bag")
            on_error.pop_all()
        if self.path.is_dir() and not is_ros1(self._parts[0]):
            self._check_metadata()
        return self

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for part in self._parts:
            storage = self._storage(part)
            try:
                yield from storage.records(topics)
            except DAMAGE:
                self._note_broken(part)

    def decode(self, record: Record) -> Message:
        try:
            if is_ros1(self._parts[0]):
                return ros1_types().deserialize_ros1(record.data, record.kind)
            data = record.data
            if data.startswith(_ZSTD_MAGIC):
                data = DECOMPRESSING["zstd"](BytesIO(data)).read(LARGEST_RECORD)
            return ros2_types().deserialize_cdr(data, record.kind)
        except DAMAGE as error:
            raise InputError(f"a message is not a valid {record.kind}") from error

    def _survey(self) -> None:
        topics: dict[tuple[str, str], Topic] = {}
        for part in self._parts:
            storage = self._storage(part)
            for key, count in (+storage.counts()).items():
                topic = topics.setdefault(key, Topic(*key))
                topic.count += count
                if topic.sample is None and topic.kind in (*IMAGES, CAMERA_INFO):
                    topic.sample = self._sample(storage, topic)
            if not storage.whole:
                self._note_broken(part)
        self.topics = sorted(topics.values(), key=lambda topic: topic.name)

    def _sample(self, storage: Storage, topic: Topic) -> Message:
        with suppress(DAMAGE):
            for record in itertools.islice(storage.records([topic.name]), SAMPLE_TRIES):
                with suppress(InputError):
                    return self.decode(record)
        return None

    def _storage(self, part: Path) -> Storage:
        if self._open is None or self._open[0] != part:
            self.close()
            self._open = part, open_storage(part, self)
        return self._open[1]

    def _note_broken(self, part: Path) -> None:
        if part not in self._broken:
            self._broken.add(part)
            self.faults.append(f"{part} is cut short or damaged: using the messages that can be read")

    def _check_metadata(self) -> None:
        try:
            listed = yaml.safe_load((self.path / METADATA).read_bytes())["rosbag2_bagfile_information"]
            missing = len(listed["relative_file_paths"]) - len(self._parts)
        except DAMAGE:
            if not self.faults:
                self.faults.append(f"{self.path} has no usable {METADATA}, so the recording may have been cut short")
            return
        if missing > 0:
            self.faults.append(f"{self.path} lacks {missing} of the files that its {METADATA} lists: using the rest")
