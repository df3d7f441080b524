"""MCAP and ROS 1 files read from front to back, for those that lost their index, which rosbags refuses.

Both formats are a run of records, some of which are chunks that hold more records: see mcap.dev/spec and
wiki.ros.org/Bags/Format/2.0. A scan ends with an exception where the file stops making sense.
"""

import bz2
import struct
import sys
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import IO, Any, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST_RECORD = 2**30
"""Bytes. Far above any image or chunk, and below what a damaged length would claim."""

DECOMPRESSING: dict[str, Callable[..., Any]] = {"zstd": zstd.open, "lz4": lz4.frame.open, "bz2": bz2.open}

_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK, _MCAP_DATA_END = 0x03, 0x04, 0x05, 0x06, 0x0F
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


class Record(NamedTuple):
    """One serialised message."""

    topic: str
    kind: str  # such as "sensor_msgs/msg/Image"
    data: bytes


def scan_mcap(file: IO[bytes]) -> Iterator[Record]:
    _expect(file, b"\x89MCAP0\r\n")
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    for operation, content in _mcap_records(file):
        (key,) = _unpack(content, "<H")
        if operation == _MCAP_SCHEMA:
            schemas[key] = _sized(content).decode()
        elif operation == _MCAP_CHANNEL:
            (schema,) = _unpack(content, "<H")
            channels[key] = _sized(content).decode(), schemas.get(schema, "")
        elif operation == _MCAP_MESSAGE:
            _unpack(content, "<IQQ")  # sequence number and times
            yield Record(*channels[key], content.read())


def _mcap_records(file: IO[bytes]) -> Iterator[tuple[int, BytesIO]]:
    while (operation := file.read(1)) and operation[0] != _MCAP_DATA_END:
        (length,) = _unpack(file, "<Q")
        if operation[0] != _MCAP_CHUNK:
            yield operation[0], BytesIO(_read(file, length))
            continue
        _unpack(file, "<QQQI")  # times, size and checksum
        compression, (length,) = _sized(file).decode(), _unpack(file, "<Q")
        if compression:  # otherwise its records simply follow
            yield from _mcap_records(_chunk(file, length, compression))


def scan_ros1(file: IO[bytes]) -> Iterator[Record]:
    _expect(file, b"#ROSBAG V2.0\n")
    connections: dict[bytes, tuple[str, str]] = {}
    for header, data in _ros1_records(file):
        if header["op"] == _ROS1_CONNECTION:
            connections[header["conn"]] = header["topic"].decode(), _fields(data)["type"].decode().replace("/", "/msg/")
        elif header["op"] == _ROS1_MESSAGE:
            yield Record(*connections[header["conn"]], data)


def _ros1_records(file: IO[bytes]) -> Iterator[tuple[dict[str, bytes], bytes]]:
    while size := file.read(4):
        header = _fields(_read(file, int.from_bytes(size, "little")))
        (length,) = _unpack(file, "<I")
        if header["op"] != _ROS1_CHUNK:
            yield header, _read(file, length)
        elif header["compression"] != b"none":  # a chunk that was never closed states no length
            yield from _ros1_records(_chunk(file, length or LARGEST_RECORD, header["compression"].decode()))


def _fields(data: bytes) -> dict[str, bytes]:
    fields, stream = {}, BytesIO(data)
    while stream.tell() < len(data):
        name, _, value = _sized(stream).partition(b"=")
        fields[name.decode()] = value
    return fields


def _chunk(file: IO[bytes], length: int, compression: str) -> IO[bytes]:
    """A stream, so that the start of a chunk that was cut can still be read."""
    return DECOMPRESSING[compression](BytesIO(file.read(min(length, LARGEST_RECORD))))


def _expect(file: IO[bytes], magic: bytes) -> None:
    if file.read(len(magic)) != magic:
        raise ValueError("it does not start as a bag does")


def _sized(file: IO[bytes]) -> bytes:
    return _read(file, *_unpack(file, "<I"))


def _unpack(file: IO[bytes], layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, _read(file, struct.calcsize(layout)))


def _read(file: IO[bytes], length: int) -> bytes:
    data = file.read(length) if length <= LARGEST_RECORD else b""
    if len(data) < length:
        raise EOFError
    return data
