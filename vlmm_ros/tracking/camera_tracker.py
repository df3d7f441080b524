"""Tracks hands in the frames of one camera: pixels to hypotheses, and hypotheses to tracks in metres."""

import math
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.hypotheses import Find, People
from vlmm_ros.tracking.tracker import Tracker
from vlmm_ros.tracking.types import Ellipse, Hand, Hands, Range, Sighting
from vlmm_ros.vision import blobs
from vlmm_ros.vision.depth import Reading, hand_range
from vlmm_ros.vision.egomotion import carried
from vlmm_ros.vision.evidence import Segmenter
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.geometry import Camera, intrinsics_for
from vlmm_ros.vision.skin import SkinModel

_PIXELS = 160 * 120  # of the picture that is worked on, whatever the camera's
_STEPS = np.array([[0.0], [0.01]])
_UNBROKEN = 0.25  # seconds; a hand unseen for longer must pass the tracker's gate to keep its id
_CENTRE_ERROR, _MERGED_ERROR = 0.25, 1.0  # of a blob's centre, in standard deviations of its pixels
_PLANE_VARIANCE = 1e-6  # m^2; an assumed range is exact by definition, but covariances must be invertible
_RANGE_SPEED, _RANGE_SLACK = 0.5, 0.2  # m/s and m: how a range may have changed since it was measured
_ARM_REACH = 0.4  # metres by which a hand's range may differ from its face's, as a standard deviation


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """The width and height to which a picture is reduced."""
    scale = math.sqrt(_PIXELS / (size[0] * size[1]))
    return max(round(size[0] * scale), 32), max(round(size[1] * scale), 32)


class _Measured(NamedTuple):
    t: float
    reading: Reading


class CameraTracker:
    """All that is learned from pictures of one size. The tracks themselves are the `Tracker`'s."""

    def __init__(self, model: SkinModel, bgr: Array, max_hands: int, mirrored: bool, plane_depth: float) -> None:
        self.shape = bgr.shape
        self.skin = np.zeros(bgr.shape[:2], np.uint8)
        self._segmenter, self._people = Segmenter(model, bgr), People(max_hands)
        self._max_hands, self._mirrored, self._plane_depth = max_hands, mirrored, plane_depth
        self._ranges: dict[int, _Measured] = {}
        self._drift = np.zeros(3)

    def update(self, frame: Frame, bgr: Array, tracker: Tracker) -> Hands:
        """Show `tracker`, which has advanced to this frame, the hands in `bgr`: the frame at its `working_size`."""
        size = bgr.shape[1], bgr.shape[0]
        camera, lens = Camera.of(frame, self._mirrored, size), intrinsics_for(size, frame.intrinsics)
        recent = [hand.arm.hand for hand in self._people.hypotheses() if frame.t - hand.seen_at < _UNBROKEN]
        evidence = self._segmenter.look(frame, bgr, lens, recent)
        expected = {hand.id: _in_picture(hand, camera) for hand in tracker.expected()}
        finds = self._people.search(frame.t, self._segmenter, evidence, expected)
        finds.sort(key=lambda find: -find.arm.margin)
        self.skin = evidence.skin
        self._observe(frame, camera, tracker, finds)
        self._segmenter.learn([(find.arm, find.person.width) for find in finds])

        hands = tracker.hands(camera.frame_id)
        self._ranges = {hand.id: self._ranges[hand.id] for hand in hands.hands if hand.id in self._ranges}
        if self._segmenter.turn is not None and frame.pose is None and hands.hands:
            self._drift = self._drift + _shift(hands, camera, self._segmenter.turn)
        scale = frame.picture.size[0] / size[0], frame.picture.size[1] / size[1]
        return hands._replace(hands=tuple(_full_size(hand, camera, scale) for hand in hands.hands), drift=self._drift)

    def _observe(self, frame: Frame, camera: Camera, tracker: Tracker, finds: list[Find]) -> None:
        sighted = [(find, *each) for find in finds if (each := self._sight(frame, camera, find, finds))]
        # A side has one hand, so a track that is not continued by what is now seen there makes way for it.
        rivals = {hand.id for find, _, _ in sighted if (hand := find.person.hands[find.side])}
        room = self._max_hands + len(rivals - {sighting.track for _, sighting, _ in sighted})
        ids = tracker.observe([sighting for _, sighting, _ in sighted], room)
        for (find, _, reading), id_ in zip(sighted, ids, strict=True):
            if id_ is None:
                continue
            if find.person.head is None and id_ not in {hand.id for hand in self._people.hypotheses()}:
                self._segmenter.faces.hurry()  # this may be a face coming in
            self._people.assign(find, id_)
            if find.person.head:
                tracker.rename(id_, "left" if find.side != self._mirrored else "right")
            if reading:
                self._ranges[id_] = _Measured(frame.t, reading)
        for id_ in rivals - set(ids):
            tracker.end(id_)

    def _sight(
        self, frame: Frame, camera: Camera, find: Find, finds: list[Find]
    ) -> tuple[Sighting, Reading | None] | None:
        """A find in metres, with its range if that was measured. None if depth has never shown how far it is."""
        person, known = find.person, find.person.hands[find.side]
        blob = blobs.hand_blob(self.skin, find.arm, person.width, [each.arm.hand for each in finds if each is not find])
        u, v = blob.centre.real, blob.centre.imag
        reading, kind, (distance, variance) = None, Range.ASSUMED, (self._plane_depth, _PLANE_VARIANCE)
        if frame.depth is not None:
            last = self._ranges.get(known.id) if known else None
            slack = _RANGE_SLACK + _RANGE_SPEED * (frame.t - last.t) if last else 0.0
            within = (last.reading.metres - slack, last.reading.metres + slack) if last else (0.0, math.inf)
            reading = hand_range(frame.depth, self.shape[1::-1], u, v, 0.3 * person.width, within)
            if reading:
                kind, (distance, variance) = Range.MEASURED, reading
            elif last:
                drift = min(_RANGE_SPEED * (frame.t - last.t), _ARM_REACH)
                kind, distance, variance = Range.HELD, last.reading.metres, last.reading.variance + drift**2
            else:
                return None

        merged = blob.shared or bool(not reading and person.head and person.head.is_near([blob.centre], 0.6))
        spread = blob.covariance * (_MERGED_ERROR if merged else _CENTRE_ERROR) ** 2
        position, covariance = camera.lift(u, v, distance), camera.lift_covariance(u, v, distance, spread, variance)
        track = known.id if known and frame.t - known.seen_at < _UNBROKEN else None
        return Sighting(position, covariance, Ellipse(u, v, *blobs.axes(blob.covariance)), kind, merged, track), reading


def _in_picture(hand: Hand, camera: Camera) -> tuple[complex, float]:
    """The pixel where a hand is expected, and the radius there."""
    (now, soon), (distance, _) = (each.tolist() for each in camera.project(hand.position + _STEPS * hand.velocity))
    radius = hand.radius * camera.intrinsics.fy / max(distance, 0.1)
    return complex(*now), radius, (complex(*soon) - complex(*now)) / _STEPS.item(1)


def _shift(hands: Hands, camera: Camera, turn: Array) -> Array:
    """(3,) how far a turn of the camera has moved the hands in its own frame."""
    now = np.mean([hand.position for hand in hands.hands], axis=0)
    pixel, distance = camera.project(now)
    earlier = carried(np.linalg.inv(turn), complex(*pixel))
    before = camera.lift(earlier.real, earlier.imag, float(distance))
    if hands.hands[0].range is not Range.ASSUMED:
        before *= np.linalg.norm(now) / np.linalg.norm(before)  # turning keeps distances, and not ranges
    return now - before


def _full_size(hand: Hand, camera: Camera, scale: tuple[float, float]) -> Hand:
    """With its ellipse in the camera's own pixels, and centred on its position even while it is hidden."""
    if hand.ellipse is None:
        return hand
    u, v = (camera.project(hand.position)[0] + 0.5) * scale - 0.5
    _, _, major, minor, angle = hand.ellipse
    return hand._replace(ellipse=Ellipse(float(u), float(v), major * scale[0], minor * scale[0], angle))
