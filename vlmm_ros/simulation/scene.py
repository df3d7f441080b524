"""People, a room and a camera together: any frame on demand, and the truth about it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.simulation.acts import SIDES
from vlmm_ros.simulation.camera import Camera, Sensor
from vlmm_ros.simulation.figure import Figure, Person
from vlmm_ros.simulation.performance import perform
from vlmm_ros.simulation.room import PILLAR_RANGE, PILLAR_SPAN, Room, backdrop, pillar
from vlmm_ros.simulation.sprites import Canvas, Sprite
from vlmm_ros.tracking.types import Detections, Trajectory
from vlmm_ros.vision.frame import Depth, Frame, Picture

_SHUTTER = 1 / 100  # s
_DETECTOR_NOISE = 0.003  # m
_TABLE_EDGE = np.array([0.0, 0.78, -0.05])  # from a person's place to their shoulders, when they sit at the table


class TrueHand(NamedTuple):
    """Where one hand really is at one frame."""

    id: int  # 0 and 1 are the first person's left and right, 2 and 3 the second's
    name: str  # "left" or "right"
    position: Array  # (3,) m, in the fixed frame if the camera gives its pose, else in the optical frame
    pixel: Array  # (2,) u and v
    visible: bool  # its centre is in the picture, and not behind the pillar


class _Props(NamedTuple):
    backdrop: Canvas
    pillar: Sprite
    figures: list[Figure]
    sensor: Sensor


class Scene:
    """A sequence of frames, stamped from 0. The same arguments give the same pixels, in any order of asking."""

    def __init__(
        self,
        people: Sequence[Person],
        room: Room = Room(),
        camera: Camera = Camera(),
        seed: int = 0,
        seconds: float | None = None,
    ) -> None:
        """The scene lasts as long as the longest script unless `seconds` is given, which an empty room needs."""
        self.people, self.room, self.camera, self.seed = tuple(people), room, camera, seed
        rng = np.random.default_rng(seed)
        self._performances = [perform(person.script, rng) for person in people]
        self.seconds = max(each.seconds for each in self._performances) if seconds is None else seconds
        self.gestures = sorted(g for each in self._performances for g in each.gestures if g.end <= self.seconds)
        self.times = np.arange(round(self.seconds * camera.rate)) / camera.rate

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.frame, range(len(self)))

    def frame(self, index: int) -> Frame:
        t, props, camera = float(self.times[index]), self._props, self.camera
        canvas = props.backdrop.copy(camera.depth)
        now, earlier = self._points(t), self._points(t - _SHUTTER)
        for i in np.argsort(-now[:, 2, 2]):
            if not self.room.table_top:
                props.figures[i].draw_body(canvas, now[i, 2])
            props.figures[i].draw_arms(canvas, now[i, 2], now[i, :2], earlier[i, :2])
        if self.room.pillar:
            canvas.place(props.pillar, np.array([0, 0, PILLAR_RANGE]), np.array([0, 1, PILLAR_RANGE]))
        picture, millimetres = props.sensor.capture(canvas, t, np.random.default_rng([self.seed, index % len(self)]))
        depth = None if millimetres is None else Depth(t, millimetres, 0.001)
        return Frame(t, Picture(picture), depth=depth, intrinsics=camera.intrinsics, pose=camera.pose(t))

    def truth(self, index: int) -> tuple[TrueHand, ...]:
        """Every hand that is not behind a back, hidden or not. Nothing is rendered."""
        t, camera = float(self.times[index]), self.camera
        lens, pose, rotation = camera.intrinsics, camera.pose(t), camera.rotation(t)
        hands = []
        for number, point in enumerate(self._points(t)[:, :2].reshape(-1, 3)):
            if SIDES[number % 2] in self.people[number // 2].sides:
                optical = point @ rotation
                pixel = optical[:2] / optical[2] * (-lens.fx if camera.mirrored else lens.fx, lens.fy) + lens[4:]
                covered = self.room.pillar and PILLAR_SPAN[0] < point[0] / point[2] * PILLAR_RANGE < PILLAR_SPAN[1]
                visible = not covered and 0 <= pixel[0] < lens.width and 0 <= pixel[1] < lens.height
                position = pose.rotation @ optical + pose.translation if pose else optical
                hands.append(TrueHand(number, SIDES[number % 2], position, pixel, bool(visible)))
        return tuple(hands)

    def trajectory(self, sequence: str = "scene", label: str = "") -> Trajectory:
        """The hands as a good 3-D detector would give them: with a little noise, and NaN while hidden."""
        frames = [self.truth(index) for index in range(len(self))]
        positions = np.array([[np.where(hand.visible, hand.position, np.nan) for hand in hands] for hands in frames])
        positions = positions.reshape(len(self), len(frames[0]), 3)
        positions += np.random.default_rng(self.seed).normal(0, _DETECTOR_NOISE, positions.shape)
        return Trajectory(sequence, label, self.times, tuple(hand.name for hand in frames[0]), positions)

    def detections(self) -> list[Detections]:
        """`trajectory` as anonymous rows in a random order, for a tracker that is given no pictures."""
        rng, positions = np.random.default_rng(self.seed), self.trajectory().positions
        visible = (rows[~np.isnan(rows[:, 0])] for rows in positions)
        return [Detections(float(t), rng.permutation(rows)) for t, rows in zip(self.times, visible, strict=True)]

    def _points(self, t: float) -> Array:
        """(people, 3, 3): each one's left hand, right hand and chest, in the optical frame at rest."""
        points = np.array([each.at(t) for each in self._performances]).reshape(-1, 3, 3)
        if self.room.table_top:  # seen from their own side, so their left is on the left
            points[..., 0] *= -1
            points[:, 2] += _TABLE_EDGE
        return points + np.reshape([person.place for person in self.people], (-1, 1, 3))

    @cached_property
    def _props(self) -> _Props:
        rng, lens = np.random.default_rng(self.seed), self.camera.panorama()
        figures = [Figure(person, self.room, lens.fx, rng) for person in self.people]
        return _Props(backdrop(self.room, lens, rng), pillar(lens, rng), figures, Sensor(self.camera, rng))
