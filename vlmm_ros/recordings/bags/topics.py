"""Which of a bag's topics to read."""

import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from vlmm_ros.errors import InputError
from vlmm_ros.messages.cameras import read_depth, read_intrinsics, read_picture
from vlmm_ros.recordings.bags.bag import CAMERA_INFO, IMAGES, Topic
from vlmm_ros.vision import encodings
from vlmm_ros.vision.compressed import NEEDS_COLOUR
from vlmm_ros.vision.depth import View, misalignment

HANDS = "vlmm_ros/msg/HandArray"
DETECTIONS = "geometry_msgs/msg/PoseArray"
POSE = "geometry_msgs/msg/PoseStamped"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

NO_DEPTH = "none"


class Choice(NamedTuple):
    """The topics that make up one camera, or one source of hands."""

    source: Topic
    depth: Topic | None = None
    info: Topic | None = None
    pose: Topic | None = None
    remark: str = ""  # why depth is left out


def choose(topics: list[Topic], image_topic: str | None, depth_topic: str | None) -> Choice:
    source = _source(topics, image_topic)
    if source.kind not in IMAGES:
        return Choice(source)
    depth, remark = _depth(topics, source, depth_topic)
    poses = [topic for topic in topics if topic.kind == POSE and _path(topic)[-1] == "camera_pose"]
    pose = _nearest(source, [topic for topic in poses if _shared(topic, source) == len(_path(topic)) - 1])
    return Choice(source, depth, _info(topics, source), pose, remark)


def describe(topics: list[Topic]) -> Iterator[str]:
    widths = max(len(topic.name) for topic in topics), max(len(topic.kind) for topic in topics)
    for topic in topics:
        yield f"{topic.name:{widths[0]}}  {topic.kind:{widths[1]}}  {topic.count:7}  {_encoding(topic)}".rstrip()
    try:
        choice = choose(topics, None, None)
    except InputError as error:
        yield f"By default nothing is read: {error}"
    else:
        yield f"Read by default: {_names([topic for topic in choice if isinstance(topic, Topic)])}"
        yield from filter(None, [choice.remark])


def _source(topics: list[Topic], name: str | None) -> Topic:
    images = [topic for topic in topics if topic.kind in IMAGES and topic.sample and not _is_depth(topic)]
    colour = [topic for topic in images if not _is_grey(topic)]
    others = [[topic for topic in topics if topic.kind == kind] for kind in (HANDS, DETECTIONS)]
    if name:
        source = _named(name, [*images, *others[0], *others[1]], "images, hands or detections")
        if source in images and _is_grey(source):
            raise InputError(f"{source.name}: {NEEDS_COLOUR}")
        return source
    for candidates in ([topic for topic in colour if _path(topic)[-1] != "debug_image"], *others):
        if candidates:
            return _only(candidates, "--image-topic")
    if grey := [topic for topic in images if _is_grey(topic)]:
        raise InputError(f"{_names(grey)}: {NEEDS_COLOUR}")
    raise InputError(f"no topic holds colour images, hands or detections; there are {_names(topics)}")


def _depth(topics: list[Topic], colour: Topic, name: str | None) -> tuple[Topic | None, str]:
    """Depth that was asked for must be aligned. Other depth may be another camera's, and is only remarked on."""
    if name == NO_DEPTH:
        return None, ""
    candidates = [topic for topic in topics if _is_depth(topic)]
    if name:
        candidates = [_named(name, candidates, "depth")]
    else:  # infrared comes as mono16 too
        candidates = [topic for topic in candidates if "depth" in topic.name.lower() or _encoding(topic) != "mono16"]
    faults = [_misalignment(topics, topic, colour) for topic in candidates]
    if aligned := [topic for topic, fault in zip(candidates, faults, strict=True) if not fault]:
        return _only(aligned, "--depth-topic"), ""
    if name:
        raise InputError(f"{candidates[0].name}: {faults[0]}")
    return None, f"going on without {candidates[0].name}: {faults[0]}" if candidates else ""


def _misalignment(topics: list[Topic], depth: Topic, colour: Topic) -> str | None:
    try:
        sizes = read_depth(depth.sample).values.shape[::-1], read_picture(colour.sample).size
    except InputError:
        return None  # later images may be sound, and the assembler compares each pair again
    infos = _info(topics, depth), _info(topics, colour)
    return misalignment(
        *(
            View(topic.sample.header.frame_id, size, read_intrinsics(info.sample) if info else None)
            for topic, size, info in zip((depth, colour), sizes, infos, strict=True)
        )
    )


def _info(topics: list[Topic], image: Topic) -> Topic | None:
    """The CameraInfo beside an image topic, as image_transport expects it, or else the nearest in the same frame."""
    infos = [topic for topic in topics if topic.kind == CAMERA_INFO and topic.sample]
    beside = [topic for topic in infos if _path(topic)[:-1] == _path(image)[:-1]]
    frames = ("", image.sample.header.frame_id)
    return _nearest(image, beside or [topic for topic in infos if topic.sample.header.frame_id in frames])


def _named(name: str, candidates: list[Topic], what: str) -> Topic:
    """The topic of this name or, as image_transport would subscribe, its compressed form."""
    wanted = name.strip("/")
    exact = [topic for topic in candidates if topic.name.strip("/") == wanted]
    for topic in exact or [topic for topic in candidates if "/".join(_path(topic)) == wanted]:
        return topic
    raise InputError(f"there is no topic {name} with {what}; those that have some: {_names(candidates) or 'none'}")


def _only(candidates: list[Topic], option: str) -> Topic:
    """The raw and compressed forms of one topic are one candidate, and the one with more messages is read."""
    if len({_path(topic) for topic in candidates}) > 1:
        raise InputError(f"several topics could be read: choose with {option} from {_names(candidates)}")
    return max(candidates, key=lambda topic: topic.count)


def _nearest(topic: Topic, others: list[Topic]) -> Topic | None:
    return max(others, key=lambda other: (_shared(other, topic), -len(_path(other))), default=None)


def _shared(one: Topic, other: Topic) -> int:
    """How many leading parts of their names are the same."""
    return sum(takewhile(bool, map(eq, _path(one), _path(other))))


def _path(topic: Topic) -> tuple[str, ...]:
    return tuple(re.sub(r"/compressed(Depth)?$", "", topic.name).strip("/").split("/"))


def _encoding(topic: Topic) -> str:
    return getattr(topic.sample, "encoding", None) or getattr(topic.sample, "format", "")


def _is_depth(topic: Topic) -> bool:
    return _encoding(topic).split(";")[0] in encodings.DEPTH


def _is_grey(topic: Topic) -> bool:
    try:
        read_picture(topic.sample)
    except InputError as error:
        return NEEDS_COLOUR in str(error)
    return False


def _names(topics: list[Topic]) -> str:
    return ", ".join(topic.name for topic in topics)
