"""A bag's messages as the observations that the nodes would have made of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from vlmm_ros.errors import InputError
from vlmm_ros.messages import FrameAssembler, Message, read_detections, read_hands
from vlmm_ros.messages.cameras import read_placement
from vlmm_ros.recordings.bags.bag import IMAGES, Bag, Topic
from vlmm_ros.recordings.bags.topics import HANDS, TRANSFORMS, Choice, choose
from vlmm_ros.tracking.camera_tracker import working_size
from vlmm_ros.tracking.types import Detections, State
from vlmm_ros.vision.compressed import CompressedPicture
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.poses import TransformTree

DISTINCT_WARNINGS = 5
"""How many different faults of one bag are spelled out."""

Handler = Callable[[Message], Sequence[Frame | Detections]]

log = logging.getLogger(__name__)


def replay(
    path: Path, image_topic: str | None, depth_topic: str | None, fixed_frame: str
) -> Iterator[Frame | Detections]:
    with Bag(path) as bag:
        try:
            choice = choose(bag.topics, image_topic, depth_topic)
            warnings = _Warnings(bag)
            if choice.remark:
                warnings.add(choice.remark)
            read = _frames if choice.source.kind in IMAGES else _detections
            empty = True
            for observation in read(bag, choice, fixed_frame, warnings):
                warnings.say()  # only now, so that a bag which yields nothing is refused in one line
                empty = False
                yield observation
            if empty:
                raise InputError(f"nothing on {choice.source.name} can be used: {warnings.cause}")
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        warnings.say(totals=True)


class _Warnings:
    """Says each fault once, and at the end how often it came."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._counts: Counter[str] = Counter()
        self._unsaid: list[str] = []
        self.cause = "it is damaged"  # of the last message passed over

    def pass_over(self, topic: str, error: InputError) -> None:
        self.cause = str(error)
        self.add(f"passing over a message on {topic}: {error}")

    def add(self, text: str) -> None:
        if text not in self._counts and len(self._counts) >= DISTINCT_WARNINGS:
            text = "other messages are faulty too"
        if text not in self._counts:
            self._unsaid.append(text)
        self._counts[text] += 1

    def say(self, totals: bool = False) -> None:
        if totals:
            self._unsaid += [f"{count} times in all: {text}" for text, count in self._counts.items() if count > 1]
        while self._bag.faults:
            log.warning("%s", self._bag.faults.pop(0))
        while self._unsaid:
            log.warning("%s: %s", self._bag.path, self._unsaid.pop(0))


def _handled(bag: Bag, handlers: dict[Topic, Handler], warnings: _Warnings) -> Iterator:
    """Whatever each topic's handler makes of its messages."""
    routes = {(topic.name, topic.kind): handler for topic, handler in handlers.items()}
    for record in bag.records({topic.name for topic in handlers}):
        try:
            if handler := routes.get((record.topic, record.kind)):
                yield from handler(bag.decode(record))
        except InputError as error:
            warnings.pass_over(record.topic, error)


def _frames(bag: Bag, choice: Choice, fixed_frame: str, warnings: _Warnings) -> Iterator[Frame]:
    for frame in _assembled(bag, choice, fixed_frame, warnings):
        try:
            if isinstance(frame.picture, CompressedPicture):
                frame.picture.bgr(working_size(frame.picture.size))  # checks it, and is kept for the tracker
            if fixed_frame and (frame.pose is None or frame.pose.frame_id.lstrip("/") != fixed_frame.lstrip("/")):
                raise InputError(f"no pose leads from {frame.frame_id!r} to the fixed frame {fixed_frame!r}")
        except InputError as error:
            warnings.pass_over(choice.source.name, error)
        else:
            yield frame


def _assembled(bag: Bag, choice: Choice, fixed_frame: str, warnings: _Warnings) -> Iterator[Frame]:
    transforms = [topic for topic in bag.topics if topic.kind in TRANSFORMS] if fixed_frame else []
    if fixed_frame and not (transforms or choice.pose):
        raise InputError(f"the fixed frame {fixed_frame!r} needs tf or camera_pose, and the bag has neither")
    tree = TransformTree(fixed_frame)
    assembler = FrameAssembler(warnings.add, tree if transforms else None)
    assembler.expect(depth=choice.depth is not None, pose=bool(transforms or choice.pose))
    if choice.info:
        assembler.add_info(choice.info.sample)

    def add_transforms(message: Message, static: bool) -> list[Frame]:
        for transform in message.transforms:
            try:
                tree.add(transform.child_frame_id, read_placement(transform), static)
            except InputError as error:  # the other links may be the ones that we need
                warnings.add(f"passing over the transform to {transform.child_frame_id}: {error}")
        return assembler.ready()

    streams = [
        (choice.source, assembler.add_image),
        (choice.depth, assembler.add_depth),
        (choice.info, assembler.add_info),
        (choice.pose, assembler.add_pose),
    ]
    handlers: dict[Topic, Handler] = {topic: add for topic, add in streams if topic}
    handlers |= {topic: partial(add_transforms, static=topic.name.endswith("_static")) for topic in transforms}
    yield from _handled(bag, handlers, warnings)
    yield from assembler.flush()


def _detections(bag: Bag, choice: Choice, fixed_frame: str, warnings: _Warnings) -> Iterator[Detections]:
    epochs: dict[int, int] = {}

    def identified(message: Message) -> Detections:
        t, epoch, hands, frame_id, _ = frame = read_hands(message)
        run = epochs.setdefault(epoch, len(epochs))  # an id means another hand in each epoch
        rows = [frame.steadied(hand) if hand.state is State.SEEN else np.full(3, np.nan) for hand in hands]
        identities = tuple(f"{run}:{hand.id}" if run else str(hand.id) for hand in hands)
        return Detections(t, np.reshape(rows, (-1, 3)), identities, tuple(hand.name for hand in hands), frame_id)

    read = identified if choice.source.kind == HANDS else read_detections
    for detections in _handled(bag, {choice.source: lambda message: [read(message)]}, warnings):
        if fixed_frame and detections.frame_id != fixed_frame:
            warnings.add(f"a fixed frame applies to images only: {choice.source.name} stays in its own")
        yield detections
