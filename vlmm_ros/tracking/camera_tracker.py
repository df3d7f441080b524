"""Tracks hands in the frames of one camera: pixels to hypotheses, and hypotheses to tracks in metres."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.hypotheses import Glimpse
from vlmm_ros.tracking.people import Find, People
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.tracking.types import Ellipse, Hand, Hands, Range, Sighting, State
from vlmm_ros.vision.blobs import hand_blob
from vlmm_ros.vision.depth import Reading, hand_range
from vlmm_ros.vision.egomotion import carried
from vlmm_ros.vision.evidence import Segmenter
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.geometry import NEAREST, Camera, intrinsics_for
from vlmm_ros.vision.skin import SkinModel

_PIXELS = 160 * 120  # of the picture that is worked on, whatever the camera's
_SIDES = 32, 600  # the least and most pixels along either side of it
_UNBROKEN = 0.26  # seconds; a hand unseen for longer must pass the tracker's gate to keep its id
_CENTRE_ERROR, _MERGED_ERROR = 0.25, 1.0  # of a blob's centre, in standard deviations of its pixels
_PLANE_VARIANCE = 1e-6  # m^2; an assumed range is exact by definition, but covariances must be invertible
_RANGE_SPEED, _RANGE_SLACK = 0.5, 0.2  # m/s and m: how a range may have changed since it was measured
_ARM_REACH = 0.4  # metres; the standard deviation of a range that has long been held
_INSTANT = 0.01  # seconds over which a velocity is projected
_NOW_AND_SOON = np.array([[1, 0], [1, _INSTANT]])  # positions, from a position and a velocity


@lru_cache(maxsize=4)
def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height to which a picture is reduced."""
    scale = math.sqrt(_PIXELS / (size[0] * size[1]))
    width, height = (min(max(round(side * scale), _SIDES[0]), _SIDES[1]) for side in size)
    return width, height


class _Measured(NamedTuple):
    t: float
    reading: Reading


class CameraTracker:
    """All that is learned from pictures of one size. The tracks themselves are the `Tracker`'s."""

    def __init__(self, model: SkinModel, bgr: Array, max_hands: int, mirrored: bool, plane_depth: float) -> None:
        self.segmenter = Segmenter(model, bgr, several=max_hands > 2)
        self._people = People(self.segmenter, max_hands)
        self._size = bgr.shape[1], bgr.shape[0]
        self._max_hands, self._mirrored, self._plane_depth = max_hands, mirrored, plane_depth
        self._ranges: dict[int, _Measured] = {}
        self._drift = np.zeros(3)

    def update(self, frame: Frame, bgr: Array, tracker: Tracker) -> Hands:
        """Show `tracker`, which has advanced to this frame, the hands in `bgr`: the frame at its `working_size`."""
        camera, lens = Camera.of(frame, self._mirrored, self._size), intrinsics_for(self._size, frame.intrinsics)
        recent = [hand.arm.hand for hand in self._people.hypotheses() if frame.t - hand.seen_at < _UNBROKEN]
        evidence = self.segmenter.look(frame, bgr, lens, recent)
        glimpses = _glimpses(tracker.expected(), camera)
        self._ranges = {id_: each for id_, each in self._ranges.items() if id_ in glimpses}
        finds = self._people.search(frame.t, evidence, glimpses)
        self._observe(frame, camera, tracker, finds, room=self._max_hands - len(glimpses))
        self.segmenter.learn([find.arm for find in finds])

        hands = tracker.hands(camera.frame_id)
        if self.segmenter.turn is not None and frame.pose is None and hands.hands:
            self._drift = self._drift + _shift(hands.hands, camera, self.segmenter.turn)
        width, height = frame.picture.size
        scale = width / self._size[0], height / self._size[1]
        return hands._replace(hands=tuple(_full_size(hand, camera, scale) for hand in hands.hands), drift=self._drift)

    def _observe(self, frame: Frame, camera: Camera, tracker: Tracker, finds: list[Find], room: int) -> None:
        """Hand the finds to the tracker, which may start `room` more tracks, and note the ids that they get."""
        sighted = []
        for find in finds:
            others = [each.arm.hand for each in finds if each is not find]
            if sighting := self._sight(frame, camera, find, others, may_start=bool(find.known) or room > 0):
                sighted.append((find, *sighting))
                room -= not find.known
        # A side has one hand, so a track that is not continued by what is now seen there makes way for it.
        displaced = {find.known.id for find, _, _ in sighted if find.known}
        ids = tracker.observe([sighting for _, sighting, _ in sighted])
        for ended in displaced.difference(ids):
            tracker.end(ended)

        for (find, _, reading), id_ in zip(sighted, ids, strict=True):
            if id_ is None:
                continue
            if find.person.head:
                tracker.rename(id_, "left" if find.side != self._mirrored else "right")
            elif not find.known:
                self.segmenter.faces.hurry()  # this may be a face coming in
            if reading:
                self._ranges[id_] = _Measured(frame.t, reading)
            self._people.assign(find, id_)

    def _sight(
        self, frame: Frame, camera: Camera, find: Find, others: Sequence[complex], may_start: bool
    ) -> tuple[Sighting, Reading | None] | None:
        """A find in metres, with its range if that was measured. None if depth has never shown how far it is."""
        blob, head, known = hand_blob(self.segmenter.skin, find.arm, others), find.person.head, find.known
        u, v = blob.centre.real, blob.centre.imag
        measured, kind, reading = None, Range.ASSUMED, Reading(self._plane_depth, _PLANE_VARIANCE)
        if frame.depth is not None:
            last = self._ranges.get(known.id) if known else None
            measured = hand_range(frame.depth, self._size, u, v, 0.3 * find.arm.width, _plausible(last, frame.t))
            if measured:
                kind, reading = Range.MEASURED, measured
            elif last:
                wander = min(_RANGE_SPEED * (frame.t - last.t), _ARM_REACH)
                kind, reading = Range.HELD, Reading(last.reading.metres, last.reading.variance + wander**2)
            else:
                return None

        merged = blob.shared or bool(head and not measured and head.is_near([blob.centre], 0.6))
        spread = blob.covariance * (_MERGED_ERROR if merged else _CENTRE_ERROR) ** 2
        covariance = camera.lift_covariance(u, v, reading.metres, spread, reading.variance)
        track = known.id if known and frame.t - known.seen_at < _UNBROKEN else None
        ellipse = Ellipse(u, v, *blob.axes())
        return Sighting(
            camera.lift(u, v, reading.metres), covariance, ellipse, kind, merged, track, may_start
        ), measured


def _plausible(last: _Measured | None, t: float) -> tuple[float, float]:
    """The ranges that a hand can have reached. What lies outside them is an occluder or the wall."""
    if last is None:
        return 0.0, math.inf
    slack = _RANGE_SLACK + _RANGE_SPEED * (t - last.t)
    return last.reading.metres - slack, last.reading.metres + slack


def _glimpses(hands: Sequence[Hand], camera: Camera) -> dict[int, Glimpse]:
    if not hands:
        return {}
    pixels, ranges = camera.project(_NOW_AND_SOON @ np.array([(hand.position, hand.velocity) for hand in hands]))
    glimpses = {}
    for hand, (now, soon), (distance, _) in zip(hands, pixels.tolist(), ranges.tolist(), strict=True):
        place, radius = complex(*now), hand.radius * camera.intrinsics.fy / max(distance, NEAREST)
        glimpses[hand.id] = Glimpse(place, (complex(*soon) - place) / _INSTANT, radius)
    return glimpses


def _shift(hands: Sequence[Hand], camera: Camera, turn: Array) -> Array:
    """(3,) how far a turn of the camera has moved the hands in its own frame."""
    now = np.mean([hand.position for hand in hands], axis=0)
    pixel, distance = camera.project(now)
    earlier = carried(np.linalg.inv(turn), complex(*pixel))
    before = camera.lift(earlier.real, earlier.imag, max(float(distance), NEAREST))
    if hands[0].range is not Range.ASSUMED:
        before *= np.linalg.norm(now) / np.linalg.norm(before)  # turning keeps distances, and not ranges
    return now - before


def _full_size(hand: Hand, camera: Camera, scale: tuple[float, float]) -> Hand:
    """With its ellipse in the camera's own pixels, and centred on its position even while it is hidden."""
    if hand.ellipse is None:
        return hand
    u, v, major, minor, angle = hand.ellipse
    if hand.state is not State.SEEN:
        u, v = camera.project(hand.position)[0].tolist()
    ellipse = Ellipse((u + 0.5) * scale[0] - 0.5, (v + 0.5) * scale[1] - 0.5, major * scale[0], minor * scale[0], angle)
    return hand._replace(ellipse=ellipse)
