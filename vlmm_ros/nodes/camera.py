"""The subscriptions that follow a camera, whatever its transport and reliability and whichever starts first."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from vlmm_ros.messages import FrameAssembler
from vlmm_ros.nodes.base import NEWEST, BaseNode
from vlmm_ros.settings import HandTrackerSettings
from vlmm_ros.vision.frame import Frame

QUEUE = 2
"""Images that may wait. The second rides out a hiccup; under overload, older ones are dropped."""
FOLLOW_PERIOD = 0.25
"""Seconds between looks at the camera's publishers, and so the longest that a new kind of camera goes unheard."""


class Offer(NamedTuple):
    kind: type
    topic: str
    reliability: ReliabilityPolicy


class ImageInput:
    """One subscription to the topic `name`, or to `name`/`transport` when only compressed images are offered.

    A best-effort subscriber hears any camera, but loses most large images unless both sides' DDS is tuned.
    So this one is reliable whenever all the publishers are.
    """

    def __init__(
        self, node: BaseNode[HandTrackerSettings], name: str, transport: str, callback: Callable[[Any], None]
    ) -> None:
        self._node = node
        self._callback = node.guard(name, callback, required=False)
        topic = node.resolve_topic_name(name)
        self._choices = ((Image, topic), (CompressedImage, topic), (CompressedImage, f"{topic}/{transport}"))
        self._subscribe(Offer(Image, topic, self._reliability({ReliabilityPolicy.RELIABLE})))

    def offer(self) -> Offer | None:
        """The subscription that suits the publishers, if there are any."""
        for kind, topic in self._choices:
            publishers = self._node.get_publishers_info_by_topic(topic)
            if matching := [each for each in publishers if each.topic_type == f"sensor_msgs/msg/{kind.__name__}"]:
                return Offer(kind, topic, self._reliability({each.qos_profile.reliability for each in matching}))
        return None

    def follow(self) -> None:
        offer = self.offer()
        if offer and offer != self._current:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(offer)
            self._node.get_logger().info(f"Now hearing {offer.topic}: {offer.kind.__name__}, {offer.reliability.name}")

    def _reliability(self, offered: set[ReliabilityPolicy]) -> ReliabilityPolicy:
        reliable = self._node.settings.reliability == "auto" and offered == {ReliabilityPolicy.RELIABLE}
        return ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT

    def _subscribe(self, offer: Offer) -> None:
        self._current = offer
        qos = QoSProfile(depth=QUEUE, reliability=offer.reliability)
        self._subscription = self._node.create_subscription(offer.kind, offer.topic, self._callback, qos)


class Camera:
    """Hears all of a camera's topics, and hands each frame to `on_frame` as soon as it is complete."""

    def __init__(self, node: BaseNode[HandTrackerSettings], on_frame: Callable[[Frame], None]) -> None:
        self._node, self._on_frame = node, on_frame
        node.listen(CameraInfo, "camera_info", partial(self._add, FrameAssembler.add_info), NEWEST, required=False)
        node.listen(PoseStamped, "camera_pose", partial(self._add, FrameAssembler.add_pose), required=False)
        self._depth = ImageInput(node, "depth", "compressedDepth", partial(self._add, FrameAssembler.add_depth))
        self._image = ImageInput(node, "image", "compressed", self._on_image)
        self.reset()
        node.every(FOLLOW_PERIOD, self._follow)

    def reset(self) -> None:
        """Forget the lens, and that there was any depth or pose."""
        self._assembler = FrameAssembler(warn=partial(self._node.complain, "camera"))
        self._expect()

    def _on_image(self, message: Any) -> None:
        if not self._node.traffic["image"].alive:
            self._expect()  # the camera may have appeared since the last look
        self._add(FrameAssembler.add_image, message)

    def _add(self, add: Callable[[FrameAssembler, Any], list[Frame]], message: Any) -> None:
        self._deliver(add(self._assembler, message))

    def _deliver(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._node.attempt("image", self._on_frame, frame)

    def _follow(self) -> None:
        self._image.follow()
        self._depth.follow()
        self._expect()
        self._deliver(self._assembler.ready())

    def _expect(self) -> None:
        info, pose = (self._node.count_publishers(self._node.traffic[n].topic) for n in ("camera_info", "camera_pose"))
        self._assembler.expect(depth=bool(self._depth.offer()), info=bool(info), pose=bool(pose))
