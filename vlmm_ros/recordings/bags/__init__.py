"""Reads ROS 2 bags (sqlite3 and MCAP) and ROS 1 bags, one message at a time and with no ROS.

Whatever is passed over is reported through `logging`. rosbags is imported only once a bag is opened.
"""

import itertools
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from vlmm_ros.errors import InputError
from vlmm_ros.recordings.bags.parts import is_bag
from vlmm_ros.tracking.types import Detections
from vlmm_ros.vision.frame import Frame

__all__ = ["describe_bag", "is_bag", "read_bag"]


def read_bag(
    path: Path, image_topic: str | None = None, depth_topic: str | None = None, fixed_frame: str = ""
) -> Iterator[Frame | Detections]:
    """The frames of a bag's camera or, failing that, its hands or detections, stamped by their headers.

    `image_topic` may name any of the three, and a `depth_topic` of "none" leaves depth out. With a `fixed_frame` the
    camera's pose comes from the bag's tf. A bag that yields nothing is refused by this call.
    """
    _require_rosbags()
    from vlmm_ros.recordings.bags.replay import replay

    observations = replay(Path(path), image_topic, depth_topic, fixed_frame)
    return itertools.chain([next(observations)], observations)


def describe_bag(path: Path) -> list[str]:
    """A table of the bag's topics, and which of them `read_bag` would use."""
    _require_rosbags()
    from vlmm_ros.recordings.bags.bag import Bag
    from vlmm_ros.recordings.bags.topics import describe

    with Bag(Path(path)) as bag:
        return [*bag.faults, *describe(bag.topics)]


def _require_rosbags() -> None:
    if not find_spec("rosbags"):  # rosdep cannot install it
        raise InputError("reading a bag needs the rosbags library: run `pip install rosbags`")
