"""Hands, forecasts and gestures as rviz markers, for the visualizer and for bags alike. Imports no ROS."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.messages.basics import Build, Message, duration_message, header_message, point_message, pose_message
from vlmm_ros.tracking.overlay import GESTURE_SECONDS
from vlmm_ros.tracking.trails import Trails, colour_of
from vlmm_ros.tracking.types import Forecast, Forecasts, Gesture, Hand, Hands, State
from vlmm_ros.vision.poses import quaternion_of

# Constants of visualization_msgs/Marker.
SPHERE, LINE_STRIP, LINE_LIST, SPHERE_LIST, TEXT = 2, 4, 5, 7, 9
DELETE_ALL = 3

DEFAULT_FRAME = "camera"
"""For hands that name no frame, since rviz refuses a marker without one."""
LIFETIME = 1.0
"""Seconds after which rviz drops a marker, so that a dead tracker leaves no hands on show."""
CANDIDATE_SECONDS = 0.2
"""For which a candidate stays on show. It is sent again on every frame while it leads."""
REGIONS = 3
"""Ellipsoids along one forecast, beside the one around a hidden hand."""
SIGMAS_90 = 2.5
"""The semi-axis, in standard deviations, of the ellipsoid that holds 90 % of a Gaussian in three dimensions."""

Colour = tuple[int, int, int]
WHITE, GREY = (255, 255, 255), (170, 170, 170)
ORIGIN = np.zeros(3)


class MarkerDrawer:
    """Call `draw` once a frame. `trail` is in seconds, and `size` is a hand's width in the unit of its position."""

    def __init__(self, build: Build, trail: float = 2.0, size: float = 0.08) -> None:
        self._build, self._size = build, size
        self._trails = Trails(trail)
        self._gestures: dict[int, Gesture] = {}
        self._candidates: dict[int, Gesture] = {}

    def draw(
        self,
        hands: Hands,
        forecasts: Forecasts | None = None,
        gestures: Iterable[Gesture] = (),
        candidates: Iterable[Gesture] = (),
    ) -> Message:
        """A MarkerArray that replaces all before it. `gestures` and `candidates` are those new since the last call."""
        self._trails.update(hands)
        sheet = _Sheet(self._build, hands, self._size)
        for hand in hands.hands:
            _draw_hand(sheet, hand)
            _draw_trail(sheet, self._trails.stretches(hand.id), hand.id)
        positions = {hand.id: hand.position for hand in hands.hands}
        if forecasts is not None and forecasts.epoch == hands.epoch:
            for forecast in forecasts.forecasts:
                if forecast.id in positions:
                    _draw_forecast(sheet, forecast, hands.t)

        self._gestures = _current((*self._gestures.values(), *gestures), hands, GESTURE_SECONDS)
        self._candidates = _current((*self._candidates.values(), *candidates), hands, CANDIDATE_SECONDS)
        for id_, each in self._gestures.items():
            sheet.text("gestures", id_, _between(each, positions), f"{each.label} {each.confidence:.0%}", WHITE, 3)
        for id_, each in self._candidates.items():
            sheet.text("candidates", id_, _between(each, positions), f"{each.label}? {each.progress:.0%}", GREY, 2)
        return self._build("visualization_msgs/MarkerArray", markers=sheet.markers())


class _Sheet:
    """The markers of one frame. A `group` is a marker namespace, and a `width` is in hand widths."""

    def __init__(self, build: Build, hands: Hands, size: float) -> None:
        self._build, self._size = build, size
        self._header = header_message(build, hands.t, hands.frame_id or DEFAULT_FRAME)
        self._lifetime = duration_message(build, LIFETIME)
        # Starting afresh each time leaves nothing stale after a lost message, a restart or a seek in a bag.
        self._markers = {("", 0): build("visualization_msgs/Marker", header=self._header, action=DELETE_ALL)}

    def markers(self) -> list[Message]:
        return list(self._markers.values())

    def ball(self, group: str, id_: int, centre: Array, colour: Colour, alpha: float) -> None:
        self._add(group, id_, SPHERE, pose_message(self._build, centre), [self._size] * 3, colour, alpha)

    def points(self, group: str, id_: int, kind: int, points: Sequence[Array], width: float, colour: Colour) -> None:
        if len(points) >= 2:  # rviz reports an error for a shorter line
            scale = [width * self._size] * 3 if kind == SPHERE_LIST else [width * self._size, 0, 0]
            listed = [point_message(self._build, point) for point in points]
            self._add(group, id_, kind, pose_message(self._build, ORIGIN), scale, colour, points=listed)

    def region(self, id_: int, centre: Array, covariance: Array, colour: Colour) -> None:
        """The ellipsoid that holds a position with 90 % probability."""
        padded = np.zeros((3, 3))
        padded[: len(centre), : len(centre)] = covariance
        if np.isfinite(padded).all():
            variances, axes = np.linalg.eigh(padded)
            diameters = np.maximum(2 * SIGMAS_90 * np.sqrt(np.abs(variances)), 0.05 * self._size)  # 0 is an error
            pose = pose_message(self._build, centre, quaternion_of(axes * np.sign(np.linalg.det(axes))))
            self._add("uncertainty", id_, SPHERE, pose, diameters, colour, alpha=0.2)

    def text(self, group: str, id_: int, position: Array, text: str, colour: Colour, lines_up: int) -> None:
        # Which way is up depends on the frame and the view. rviz centres text, so blank lines lift it in any of them.
        scale = [0.25 * self._size, 0, 0.7 * self._size]  # the width of a space, unused, and the height
        self._add(group, id_, TEXT, pose_message(self._build, position), scale, colour, text=text + "\n\n" * lines_up)

    def _add(
        self,
        group: str,
        id_: int,
        kind: int,
        pose: Message,
        scale: Array | Sequence[float],
        colour: Colour,
        alpha: float = 1.0,
        **fields: Any,
    ) -> None:
        red, green, blue = (each / 255 for each in colour)
        id_ %= 2**31  # a marker's id is signed
        self._markers[group, id_] = self._build(
            "visualization_msgs/Marker",
            header=self._header,
            ns=group,
            id=id_,
            type=kind,
            pose=pose,
            scale=point_message(self._build, scale, "geometry_msgs/Vector3"),
            color=self._build("std_msgs/ColorRGBA", r=red, g=green, b=blue, a=alpha),
            lifetime=self._lifetime,
            **fields,
        )


def _draw_hand(sheet: _Sheet, hand: Hand) -> None:
    colour, seen = colour_of(hand.id), hand.state is State.SEEN
    sheet.ball("hands", hand.id, hand.position, colour, alpha=1.0 if seen else 0.4)
    words = str(hand.id), hand.name, "" if seen else hand.state.value
    sheet.text("labels", hand.id, hand.position, " ".join(filter(None, words)), colour, lines_up=1)
    if not seen:
        sheet.region(hand.id * (REGIONS + 1), hand.position, hand.covariance, colour)


def _draw_trail(sheet: _Sheet, stretches: list[tuple[bool, list[Array]]], id_: int) -> None:
    """Lines where the hand was seen, and dots where it was not."""
    ends = [end for seen, path in stretches if seen for i in range(len(path) - 1) for end in path[i : i + 2]]
    sheet.points("trails", id_, LINE_LIST, ends, 0.1, colour_of(id_))
    dots = [point for seen, path in stretches if not seen for point in path]
    sheet.points("predicted_trails", id_, SPHERE_LIST, dots, 0.2, colour_of(id_))


def _draw_forecast(sheet: _Sheet, forecast: Forecast, t: float) -> None:
    steps = np.flatnonzero(forecast.times >= t)
    sheet.points("forecasts", forecast.id, LINE_STRIP, list(forecast.positions[steps]), 0.05, WHITE)
    parts = filter(len, np.array_split(steps, REGIONS))
    for number, part in enumerate(parts, forecast.id * (REGIONS + 1) + 1):
        sheet.region(number, forecast.positions[part[-1]], forecast.covariances[part[-1]], colour_of(forecast.id))


def _current(gestures: Iterable[Gesture], hands: Hands, seconds: float) -> dict[int, Gesture]:
    """The last of `gestures` by each first hand's id, if it is at most `seconds` old and a hand of it is tracked."""
    live = {hand.id for hand in hands.hands}
    recent = (each for each in gestures if each.epoch == hands.epoch and hands.t - each.t < seconds)
    return {each.ids[0]: each for each in recent if live.intersection(each.ids)}


def _between(gesture: Gesture, positions: dict[int, Array]) -> Array:
    return np.mean([positions[id_] for id_ in gesture.ids if id_ in positions], axis=0)
