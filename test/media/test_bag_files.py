"""Every kind of storage, whole and damaged. The bags are written by rosbags itself."""

import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2

from vlmm_ros.errors import InputError
from vlmm_ros.recordings.bags import describe_bag, is_bag, read_bag
from vlmm_ros.recordings.bags.definitions import ros1_types, ros2_types

IMAGE = "sensor_msgs/msg/Image"
FORMATS = [
    *("SQLITE3", "SQLITE3 FILE", "SQLITE3 MESSAGE"),
    *("MCAP", "MCAP FILE", "MCAP MESSAGE", "MCAP STORAGE"),
    *("ROS1", "ROS1 LZ4", "ROS1 BZ2"),
]
COUNT = 40


def pixels(number):
    return np.random.default_rng(number).integers(0, 256, (48, 64, 3), np.uint8)


def record(path, driver, form, numbers=range(COUNT)):
    """Writes a bag whose image n is stamped n seconds, and returns the bag and its storage file."""
    storage, _, compression = form.partition(" ")
    if storage == "ROS1":
        writer, types = rosbag1.Writer(path := path.with_suffix(".bag")), ros1_types()
        writer.chunk_threshold = 50_000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer, types = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]), ros2_types()
        writer.set_compression(rosbag2.CompressionMode[compression or "NONE"], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/image", IMAGE, typestore=types)
        for number in numbers:
            data = ros2_types().serialize_cdr(driver.image(pixels(number), "bgr8", number), IMAGE)
            writer.write(
                connection, (500 + number) * 10**9, ros2_types().cdr_to_ros1(data, IMAGE) if storage == "ROS1" else data
            )
    return path, path if storage == "ROS1" else next(path.glob(f"{path.name}.*"))


def numbers_in(path):
    frames = list(read_bag(path))
    assert all((frame.picture.bgr() == pixels(round(frame.t))).all() for frame in frames)
    return [round(frame.t) for frame in frames]


@pytest.fixture(scope="module", params=FORMATS)
def original(request, driver, tmp_path_factory):
    return record(tmp_path_factory.mktemp("bags") / "run", driver, request.param)


def test_a_whole_bag_is_read_by_header_stamp(original, caplog):
    for path in original:
        assert is_bag(path)
        assert numbers_in(path) == list(range(COUNT))
    assert describe_bag(original[0])[0].split() == ["/image", IMAGE, str(COUNT), "bgr8"]
    assert not caplog.text


def test_a_bag_cut_by_a_power_loss_yields_its_start_and_says_so(original, tmp_path, caplog):
    bag, file = original
    cut = tmp_path / "run" / file.name
    cut.parent.mkdir()
    cut.write_bytes(file.read_bytes()[: file.stat().st_size * 4 // 5])
    path = cut.parent if bag.is_dir() else cut
    assert is_bag(path)
    numbers = numbers_in(path)
    assert numbers == list(range(len(numbers)))
    assert COUNT / 2 < len(numbers) < COUNT
    assert ["cut short" in message for message in caplog.messages] == [True]


@settings(max_examples=8)
@given(kept=st.floats(0, 1.5), start=st.floats(0, 1), garbage=st.binary(max_size=30))
def test_any_damage_is_passed_over_or_refused(original, tmp_path, kept, start, garbage):
    data = bytearray(original[1].read_bytes())
    place = int(start**4 * len(data))  # headers are near the start
    data[place : place + len(garbage)] = garbage
    path = tmp_path / original[1].name
    path.write_bytes(data[: int(kept * len(data))])
    try:
        count = sum(frame.picture.bgr().size > 0 for frame in read_bag(path))
    except InputError:
        return
    assert 0 < count <= COUNT


@pytest.mark.parametrize("form", ["SQLITE3 FILE", "MCAP", "ROS1"])
def test_parts_are_read_in_numerical_order(driver, tmp_path, form):
    (folder := tmp_path / "split").mkdir()
    for number in range(11):
        _, file = record(tmp_path / f"run_{number}", driver, form, [number])
        file.rename(folder / file.name)
    assert numbers_in(folder) == list(range(11))
    assert is_bag(folder) == (form != "ROS1")


def test_a_missing_part_is_reported(driver, tmp_path, caplog):
    bag, _ = record(tmp_path / "run", driver, "MCAP", [0])
    metadata = bag / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("  - run.mcap", "  - run.mcap\n  - run_1.mcap"))
    assert numbers_in(bag) == [0]
    assert "lacks 1 of the files" in caplog.text


def test_an_old_bag_with_no_definitions_is_read(driver, tmp_path):
    _, file = record(tmp_path / "run", driver, "SQLITE3", [0, 1])
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; DROP TABLE schema; DROP TABLE metadata")
    assert numbers_in(file.rename(tmp_path / "50% #1?.db3")) == [0, 1]


def test_messages_in_a_write_ahead_log_are_read(driver, tmp_path):
    bag, file = record(tmp_path / "run", driver, "SQLITE3", [0])
    data = bytes(ros2_types().serialize_cdr(driver.image(pixels(1), "bgr8", 1), IMAGE))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, 501000000000, ?)", [data])
        shutil.copytree(bag, tmp_path / "at power loss")
    assert numbers_in(tmp_path / "at power loss") == [0, 1]


@pytest.mark.parametrize("form", ["SQLITE3", "MCAP", "ROS1"])
def test_memory_stays_far_below_the_bags_size(driver, tmp_path, form):
    bag, file = record(tmp_path / "run", driver, form, range(1500))
    next(read_bag(bag))
    tracemalloc.start()
    count = sum(1 for _ in read_bag(bag))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1500
    assert peak < file.stat().st_size / 2


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3", "a.db3.zstd"])
def test_a_file_that_is_no_bag_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="no such file"):
        read_bag(tmp_path / name)
    (tmp_path / name).write_text("t,x,y\n" * 100)
    with pytest.raises(InputError, match="not a bag"):
        read_bag(tmp_path / name)


def test_a_folder_of_examples_is_no_bag(tmp_path):
    for name in "ann.mcap", "bob.mcap", "carl.bag":
        (tmp_path / name).touch()
    assert not is_bag(tmp_path)
