"""From a camera's pictures to maps of where hands may be: skin that is not part of the room or of a head."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour
from vlmm_ros.vision.adaptation import EVEN, LEVELS_PER_NAT, SkinColour
from vlmm_ros.vision.arms import Arm
from vlmm_ros.vision.background import Background
from vlmm_ros.vision.blobs import pixel
from vlmm_ros.vision.depth import hand_range, range_image
from vlmm_ros.vision.egomotion import Egomotion, carried
from vlmm_ros.vision.frame import Depth, Frame, Intrinsics
from vlmm_ros.vision.heads import Heads
from vlmm_ros.vision.skin import SkinModel

# Log-odds that are added to those of a pixel's colour.
_UNCHANGED, _CHANGED, _ON_HEAD = -3.5, 1.0, -1.0
_NOISE, _CLEAR = 4, 18  # levels of difference from the background at which a pixel is unchanged, and changed
_ER = 2
_BLEND_TIME = 1.5
_OLD = 1.0
_TURNING_TIME = 0.5
_STILL = 0.0
_HEAD = 0.65, 1.15  # semi-axes in face widths, with the neck
_CHEEKS = 0.35, 0.45
_BEFORE_FACE, _BEHIND_FACE = 0.1, 0.45  # metres: nearer is not the face, and further is not this person

_EDGE_GAIN, _MOTION_GAIN, _MOTION_NOISE = 15, 12, 2  # from levels of Y to shares of 255

# Seconds.
_MOTION_TIME = 0.15
_LESSON = 0.2  # between updates of the background and of the colours
_COLOUR_TIME, _ROOM_TIME, _STRAY_SKIN_TIME = 0.5, 5.0, 1.0


class Evidence(NamedTuple):
    """(H, W) uint8 maps."""

    skin: Array  # the probability that a pixel is on a hand or a bare arm
    detail: Array  # edges and recent motion on that skin


class Segmenter:
    """Each frame, call `look` and then `learn`. It works on one size of picture: that of the first."""

    def __init__(self, model: SkinModel, bgr: Array) -> None:
        self.faces = Heads(model)
        self.turn: Array | None = None  # the homography of the camera's turn since the last frame
        self._colour = SkinColour(model)
        self._yuv = colour.log_yuv(bgr)
        self._background, self._egomotion = Background(bgr), Egomotion(self._yuv[0])
        self._skin, self._motion, self._busy, self._people, self._age = np.zeros((5, *bgr.shape[:2]), np.uint8)
        self._t = self._learned_at = self._turned_at = -math.inf
        levels = np.arange(256)
        self._change = np.interp(levels, (_NOISE, _CLEAR), (0, LEVELS_PER_NAT * (_CHANGED - _UNCHANGED))).astype(
            np.uint8
        )
        self._probability = (255 / (1 + np.exp((EVEN - levels) / LEVELS_PER_NAT - _UNCHANGED))).astype(np.uint8)

    def look(self, frame: Frame, bgr: Array, lens: Intrinsics, hands: Sequence[complex]) -> Evidence:
        """The evidence in `bgr`, which is `frame` made small. `hands` are where hands were last seen."""
        before, elapsed = self._yuv[0], frame.t - self._t
        self._t, self._bgr, self._yuv = frame.t, bgr, colour.log_yuv(bgr)
        self._cells = colour.cells(self._yuv)
        self.turn = self._egomotion.turn(self._yuv[0], lens, self._people)
        if self.turn is not None:
            self._background.turn(self.turn, bgr)
            before = cv2.warpPerspective(before, self.turn, before.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            for head in self.faces.heads:
                head.place = carried(self.turn, head.place)
        self._background.match_exposure(bgr)
        self.faces.follow(self._background, self._yuv, hands)
        if self.faces.search(frame.t, frame.picture, self._yuv, self._cells, hands, self._skin) or math.isinf(elapsed):
            self._learn_colours(self._heads(*_CHEEKS), 0.8)

        on_head = self._heads(*_HEAD)
        change = cv2.LUT(self._background.difference(self._yuv), self._change)
        self._odds = self._colour.log_odds.take(self._cells)
        self._changed = cv2.inRange(change, 16, 255)
        if self.turn is not None:
            change, self._turned_at = cv2.erode(change, np.ones((2, 2), np.uint8)), frame.t
        elif self.faces.heads:  # a face that turns or speaks changes in thin lines, and a hand over it in patches
            cv2.copyTo(cv2.erode(change, np.ones((_ER, _ER), np.uint8)), on_head, change)
        for head in self.faces.heads:
            head.obscured = head.is_near(hands, 1.5) and head.mean(self._changed, 1.2) > 30
        if frame.depth is not None and self.faces.heads:
            self._use_depth(frame.depth, on_head, change, hands)
        self._skin = cv2.LUT(
            cv2.subtract(cv2.add(self._odds, change), on_head & round(-_ON_HEAD * LEVELS_PER_NAT)), self._probability
        )

        moved = cv2.addWeighted(
            cv2.absdiff(self._yuv[0], before), _MOTION_GAIN, before, 0, -_MOTION_GAIN * _MOTION_NOISE
        )
        self._motion = cv2.max(cv2.convertScaleAbs(self._motion, alpha=math.exp(-elapsed / _MOTION_TIME)), moved)
        new_edges = cv2.addWeighted(colour.edges(self._yuv[0]), 1, self._background.edges(), -_OLD, 0)
        return self._with_detail(self._skin, new_edges, self._motion)

    def by_colour_alone(self) -> Evidence:
        """The evidence without regard to the background, which holds any hand that has been still from the start."""
        skin = cv2.LUT(
            cv2.add(self._odds, np.full_like(self._odds, round((_STILL - _UNCHANGED) * LEVELS_PER_NAT))),
            self._probability,
        )
        self._E = self._with_detail(skin & ~self._heads(0.9, 1.7), colour.edges(self._yuv[0]), np.zeros_like(skin))
        return self._E._replace(detail=cv2.add(self._E.detail, self._E.detail)), skin

    def lift_off(self, arm: Arm, width: float, skin: Array) -> None:
        """Take an arm that was found by colour alone out of the background."""
        self._background.forget((self._arms([(arm, width)]) > 0) & (skin > 127))

    def learn(self, arms: Sequence[tuple[Arm, float]]) -> None:
        """Update the background and the colours, given the arms in the last frame, each with its face's width."""
        elapsed = self._t - self._learned_at
        if elapsed < _LESSON:
            return
        self._learned_at, elapsed = self._t, min(elapsed, 2 * _LESSON)
        on_arms, on_heads = self._arms(arms), self._heads(*_HEAD)
        self._busy = on_arms | on_heads
        self._people = np.zeros_like(on_arms)
        for head in self.faces.heads:
            cv2.rectangle(
                self._people,
                pixel(head.place - (2.5 + 1.5j) * head.width),
                pixel(head.place + (2.5 + 12j) * head.width),
                (1,),
                cv2.FILLED,
            )
        self._people |= self._busy

        # Whatever a tracked arm covers is never learned, so a hand may hold still for ever.
        free = cv2.inRange(self._skin & on_arms & ~on_heads, 0, 63)
        ageing = cv2.max(
            cv2.inRange(self._skin, 64, 255) & round(255 * elapsed / _STRAY_SKIN_TIME),
            round(255 * elapsed / _ROOM_TIME),
        )
        self._age = cv2.add(self._age, ageing) & self._changed & free & ~on_heads
        self._background.learn(self._bgr, free & ~self._changed | on_heads, elapsed / _BLEND_TIME)
        self._background.learn(self._bgr, cv2.inRange(self._age, 255, 255), 1.0)
        if self._t - self._turned_at < _LESSON:
            self._background.learn(self._bgr, ~on_arms, elapsed / _TURNING_TIME)

        known = self._heads(*_CHEEKS) & ~on_arms if self.faces.heads else on_arms & cv2.inRange(self._skin, 192, 255)
        self._learn_colours(known, -math.expm1(-elapsed / _COLOUR_TIME))

    def _learn_colours(self, known: Array, rate: float) -> None:
        room = self._cells[::2, ::2][(self._busy | self._heads(*_HEAD))[::2, ::2] == 0]
        self._colour.learn(self._cells[known > 0], room, rate)

    def _use_depth(self, depth: Depth, on_head: Array, change: Array, hands: Sequence[complex]) -> None:
        """Rule out what lies behind everyone, and let range alone tell a face from a hand in front of it."""
        size, heads = on_head.shape[::-1], self.faces.heads
        for head in heads:
            reading = hand_range(depth, size, head.place.real, head.place.imag, 0.4 * head.width)
            if reading and not (head.range and head.is_near(hands, 1.5)):
                head.range = reading.metres
        if not all(head.range for head in heads):
            return
        ranges = range_image(depth, size)
        self._odds[ranges > max(head.range for head in heads) + _BEHIND_FACE] = 0
        for head in heads:
            mine = head.draw(np.zeros_like(on_head), *_HEAD, 1) > 0
            change[mine & (ranges < head.range - _BEFORE_FACE)] = self._change[-1]
            change[mine & (ranges >= head.range - _BEFORE_FACE)] = 0

    def _with_detail(self, skin: Array, edges: Array, motion: Array) -> Evidence:
        inside = cv2.erode(skin, np.ones((3, 3), np.uint8))  # an outline is no detail: forearms have one too
        edges = cv2.min(cv2.convertScaleAbs(edges, alpha=_EDGE_GAIN), inside)
        return Evidence(skin, cv2.addWeighted(edges, 0.5, cv2.min(motion, skin), 0.5, 0))

    def _heads(self, across: float, down: float) -> Array:
        mask = np.zeros_like(self._busy)
        for head in self.faces.heads:
            head.draw(mask, across, down, 255)
        return mask

    def _arms(self, arms: Sequence[tuple[Arm, float]]) -> Array:
        mask = np.zeros_like(self._busy)
        for arm, width in arms:
            draw_arm(mask, arm, width, 255)
        return mask


def draw_arm(image: Array, arm: Arm, width: float, value: int) -> None:
    """Fill all that a hand and its forearm may cover."""
    hand, elbow = ((round(p.real), round(p.imag)) for p in (arm.hand, arm.hand - 2 * width * arm.heading))
    cv2.line(image, hand, elbow, (value,), round(width))
    cv2.circle(image, hand, round(width), (value,), cv2.FILLED)
