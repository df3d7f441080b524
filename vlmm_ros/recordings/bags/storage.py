"""One storage file of a bag, in any format, whole or cut short."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rosbags import rosbag1, rosbag2

from vlmm_ros.recordings.bags.parts import is_ros1
from vlmm_ros.recordings.bags.scanning import DECOMPRESSING, Record, scan_mcap, scan_ros1

DAMAGE = Exception
"""What a damaged file raises. Each parser and decompressor has its own errors, and lets built-in ones through."""


class Storage:
    """A file's messages. Reading may raise DAMAGE part of the way through, even where `whole` is true."""

    whole = True

    def counts(self) -> Counter[tuple[str, str]]:
        """The number of messages by topic and type."""
        counts: Counter[tuple[str, str]] = Counter()
        with suppress(DAMAGE):
            for topic, kind, _ in self.records():
                counts[topic, kind] += 1
        return counts

    def records(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        """The messages of these topics, or of all, in the order in which they were received."""
        raise NotImplementedError


def open_storage(path: Path, stack: ExitStack) -> Storage:
    """The storage stays usable until `stack` is closed."""
    path.open("rb").close()  # a file that may not be read is not a damaged one
    if path.suffix == ".zstd":
        path = _decompressed(path, Path(stack.enter_context(TemporaryDirectory(prefix="vlmm-"))))
    if path.suffix == ".db3":
        return _Database(path, stack)
    try:
        return _Indexed(path, stack)
    except DAMAGE:
        return _Scanned(path)


def _decompressed(path: Path, folder: Path) -> Path:
    with DECOMPRESSING["zstd"](path) as source, (folder / path.stem).open("wb") as target:
        try:
            shutil.copyfileobj(source, target)
        except OSError:
            raise
        except DAMAGE:
            pass  # what came out is a file cut short, and is found to be one
    return folder / path.stem


class _Indexed(Storage):
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._reader: rosbag1.Reader | rosbag2.Reader = (rosbag1 if is_ros1(path) else rosbag2).Reader(path)
        self._reader.open()
        stack.callback(self._reader.close)

    def counts(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for connection in self._reader.connections:
            counts[connection.topic, connection.msgtype] += connection.msgcount
        return counts

    def records(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        connections = [each for each in self._reader.connections if topics is None or each.topic in topics]
        for connection, _, data in self._reader.messages(connections) if connections else ():
            yield Record(connection.topic, connection.msgtype, data)


class _Scanned(Storage):
    whole = False

    def __init__(self, path: Path) -> None:
        self._path = path

    def records(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        scan = scan_ros1 if is_ros1(self._path) else scan_mcap
        with self._path.open("rb") as file:
            yield from (record for record in scan(file) if topics is None or record.topic in topics)


class _Database(Storage):
    """Read with sqlite3 itself, since rosbags ignores a write-ahead log and refuses a file that has lost its end."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        logged = path.with_name(path.name + "-wal").exists()
        address = path.resolve().as_uri() + ("?mode=ro" if logged else "?immutable=1")
        self._database = stack.enter_context(closing(sqlite3.connect(address, uri=True, check_same_thread=False)))
        try:
            self._database.execute("SELECT max(timestamp), (SELECT max(id) FROM messages) FROM messages").fetchone()
        except sqlite3.DatabaseError:
            self.whole = False
            self._database.execute("PRAGMA writable_schema = ON")  # accepts a file shorter than its header says

    def counts(self) -> Counter[tuple[str, str]]:
        with suppress(sqlite3.DatabaseError):
            topics = self._topics()
            rows = self._database.execute("SELECT topic_id FROM messages")
            return Counter(topics[key] for (key,) in rows if key in topics)
        self.whole = False
        return super().counts()

    def records(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        wanted = {key: names for key, names in self._topics().items() if topics is None or names[0] in topics}
        query = (
            f"SELECT topic_id, data FROM messages WHERE topic_id IN ({', '.join('?' * len(wanted))}) "
            f"ORDER BY {'timestamp' if self.whole else 'id'}"  # the index of timestamps may be what was lost
        )
        for key, data in self._database.execute(query, list(wanted)):
            yield Record(*wanted[key], data)

    def _topics(self) -> dict[int, tuple[str, str]]:
        return {key: (name, kind) for key, name, kind in self._database.execute("SELECT id, name, type FROM topics")}
