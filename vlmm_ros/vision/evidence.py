"""From a camera's pictures to maps of where hands may be: skin that is not part of the room or of a head."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour
from vlmm_ros.vision.adaptation import EVEN, LEVELS_PER_NAT, SkinColour
from vlmm_ros.vision.arms import Arm
from vlmm_ros.vision.background import Background
from vlmm_ros.vision.depth import hand_range, range_image
from vlmm_ros.vision.drawing import arm_mask, mean_about, ovals, pixel
from vlmm_ros.vision.egomotion import BODY, Egomotion
from vlmm_ros.vision.frame import Depth, Frame, Intrinsics
from vlmm_ros.vision.heads import CHEEKS, WHOLE, Head, Heads
from vlmm_ros.vision.skin import SkinModel

# Log-odds that are added to those of a pixel's colour.
_UNCHANGED, _CHANGED, _ON_HEAD = -3.5, 1.0, -1.0
_NOISE, _CLEAR = 4, 18  # levels of difference from the background at which a pixel is unchanged, and changed
_LEVELS = np.arange(256)
_CHANGE = np.interp(_LEVELS, (_NOISE, _CLEAR), (0, LEVELS_PER_NAT * (_CHANGED - _UNCHANGED))).astype(np.uint8)
_PROBABILITY, _BY_COLOUR_ALONE = (
    (255 / (1 + np.exp((EVEN - _LEVELS) / LEVELS_PER_NAT - prior))).astype(np.uint8) for prior in (_UNCHANGED, 0)
)

_EDGE_GAIN, _MOTION_GAIN, _MOTION_NOISE = 15, 12, 2  # from levels of Y to shares of 255
_STIRRED = 8  # pixels of skin that must have clearly changed for the evidence to be new
_ANOTHER_VIEW = 0.6  # the share of a picture that differs when the light comes on, or the camera is put elsewhere
_BEFORE_FACE, _BEHIND_FACE = 0.1, 0.45  # metres: nearer is not the face, and further is not this person
_OBSCURED = 15  # of 255, the share of a face that must have changed for something to be in front of it
_TRUNK = -2.5 - 1.5j, 2.5 + 12j  # its corners, in face widths from the nose
_AND_HAIR = 0.9, 1.7  # semi-axes of a head with its hair and an open collar, in face widths
_SURE = 191  # of 255, the probability above which skin is learned from
_THIN, _OUTLINE = np.ones((2, 2), np.uint8), np.ones((3, 3), np.uint8)

# Seconds.
_MOTION_TIME = 0.15
_LESSON, _COLOUR_LESSON = 0.19, 0.38  # between updates of the background and of the colours; no multiples of a frame
_COLOUR_TIME = 0.5


class Segmenter:
    """Each frame, call `look` and then `learn`. It works on one size of picture: that of the first.

    Evidence is (2, H, W) uint8: the probability that a pixel is on a hand or a bare arm, and the detail there, which
    is fine edges and recent motion.
    """

    def __init__(self, model: SkinModel, bgr: Array, several: bool = False) -> None:
        """`several` says that more than one person is expected."""
        self._model, self._several = model, several
        self._start(bgr)

    def _start(self, bgr: Array) -> None:
        self.faces = Heads(self._model, bgr.shape[:2], self._several)
        self.turn: Array | None = None  # the homography of the camera's turn since the last frame
        self.skin, self._motion, self._changed, self._on_arms = np.zeros((4, *bgr.shape[:2]), np.uint8)
        self._bgr, self._yuv = bgr, colour.log_yuv(bgr)
        self._before = self._yuv[0]  # at the last evidence
        self._cells, self._odds = colour.cells(self._yuv), np.zeros_like(self.skin)
        self._colour, self._background = SkinColour(self._model), Background(bgr)
        self._egomotion = Egomotion(self._yuv[0])
        self._t = self._learned_at = self._coloured_at = -math.inf

    def look(self, frame: Frame, bgr: Array, lens: Intrinsics, hands: Sequence[complex]) -> Array | None:
        """The evidence in `bgr`, which is `frame` made small; None if no skin has stirred since the last evidence.

        `hands` are where hands were last seen. In a view that is mostly new, all is learned afresh.
        """
        elapsed, was_skin = frame.t - self._t, self.skin
        self._t, self._bgr, self._yuv = frame.t, bgr, colour.log_yuv(bgr)
        luma, self._cells = self._yuv[0], colour.cells(self._yuv)
        self.turn = self._egomotion.turn(luma, lens)
        if self.turn is not None:
            self._background.turn(self.turn, bgr)
            self._before = cv2.warpPerspective(
                self._before, self.turn, luma.shape[::-1], borderMode=cv2.BORDER_REPLICATE
            )
        self._background.match_exposure(bgr)
        self.faces.follow(self._background, luma, self.turn, hands)
        self.skin = self._segment(frame.depth, hands)
        if cv2.countNonZero(self._changed) > _ANOTHER_VIEW * luma.size:
            self._start(bgr)
            return self.look(frame, bgr, lens, hands)
        if news := self.faces.search(frame.t, frame.picture, self._yuv, self.skin, hands) or math.isinf(elapsed):
            self._learn_colours(self.faces.mask(CHEEKS), rate=0.8)
            self.skin = self._segment(frame.depth, hands)

        moved = cv2.addWeighted(cv2.absdiff(luma, self._before), _MOTION_GAIN, luma, 0, -_MOTION_GAIN * _MOTION_NOISE)
        if not news and self.turn is None and np.count_nonzero(cv2.min(moved, self.skin | was_skin) > 127) < _STIRRED:
            return None
        self._before = luma
        self._motion = cv2.max(cv2.convertScaleAbs(self._motion, alpha=math.exp(-elapsed / _MOTION_TIME)), moved)
        edges = cv2.addWeighted(colour.edges(luma), _EDGE_GAIN, self._background.edges(), -_EDGE_GAIN, 0)
        detail = cv2.addWeighted(_within(edges, self.skin), 0.5, cv2.min(self._motion, self.skin), 0.5, 0)
        return np.array([self.skin, detail])

    def by_colour_alone(self) -> tuple[Array, Array]:
        """The evidence without regard to the background, which holds any hand that has been still from the start.

        Also (H, W) its skin with the heads left in.
        """
        whole = cv2.LUT(self._odds, _BY_COLOUR_ALONE)
        skin = whole & ~self.faces.mask(_AND_HAIR)
        edges = cv2.convertScaleAbs(colour.edges(self._yuv[0]), alpha=_EDGE_GAIN)
        return np.array([skin, _within(edges, skin)]), whole

    def lift_off(self, arm: Arm, skin: Array) -> None:
        """Take an arm that was found by colour alone out of the background."""
        self._background.forget(arm_mask(skin.shape, [arm]) & skin > 127)

    def learn(self, arms: Sequence[Arm]) -> None:
        """Update the background and the colours, given the arms that were found in the last frame."""
        elapsed = self._t - self._learned_at
        if elapsed < _LESSON:
            return
        self._learned_at, elapsed = self._t, min(elapsed, 2 * _LESSON)
        self._on_arms, on_heads = arm_mask(self.skin.shape, arms), self.faces.mask()
        self._background.learn(self._bgr, elapsed, self._changed, self.skin, self._on_arms, on_heads)

        if (since := self._t - self._coloured_at) >= _COLOUR_LESSON:
            self._learn_colours(self._known_skin(), rate=-math.expm1(-min(since, 2 * _COLOUR_LESSON) / _COLOUR_TIME))

        people = np.zeros_like(on_heads)
        for head in self.faces.heads:
            low, high = (pixel(head.place + corner * head.width) for corner in _TRUNK)
            cv2.rectangle(people, low, high, (BODY,), cv2.FILLED)
        self._egomotion.mind(people | self._on_arms | on_heads)

    def sample(self) -> tuple[Array, Array, Array] | None:
        """The last frame if it was learned from, with (H, W) boolean masks of what is surely skin, and surely not."""
        if self._learned_at != self._t:
            return None
        on_hands = (self._on_arms & self.skin) > _SURE
        return self._bgr, on_hands | (self.faces.mask(CHEEKS) > 0), (self._on_arms | self.faces.mask(_AND_HAIR)) == 0

    def _segment(self, depth: Depth | None, hands: Sequence[complex]) -> Array:
        on_heads, change = self.faces.mask(), cv2.LUT(self._background.difference(self._yuv), _CHANGE)
        # A picture that has been warped, and a face that turns or speaks, change in thin lines; a hand in patches.
        if self.turn is not None:
            change = cv2.morphologyEx(change, cv2.MORPH_OPEN, _OUTLINE)
        elif self.faces.heads:
            cv2.copyTo(cv2.erode(change, _THIN), on_heads, change)
        self._changed = cv2.threshold(change, LEVELS_PER_NAT - 1, 255, cv2.THRESH_BINARY)[1]
        for head in self.faces.heads:
            head.obscured = head.is_near(hands, 1.5) and self._looks_covered(head)
        self._odds = self._colour.log_odds.take(self._cells)
        if depth is not None and self.faces.heads:
            self._use_depth(depth, change)
        odds = cv2.subtract(cv2.add(self._odds, change), on_heads & round(-_ON_HEAD * LEVELS_PER_NAT))
        return cv2.LUT(odds, _PROBABILITY)

    def _use_depth(self, depth: Depth, change: Array) -> None:
        """Rule out what lies behind everyone, and let range alone tell a face from a hand in front of it."""
        size, heads = (change.shape[1], change.shape[0]), self.faces.heads
        for head in heads:
            if not head.range or (self._t - self._learned_at >= _LESSON and not self._looks_covered(head)):
                reading = hand_range(depth, size, head.place.real, head.place.imag, 0.4 * head.width)
                head.range = reading.metres if reading else head.range
        if not all(head.range for head in heads):
            return
        ranges = range_image(depth, size)
        self._odds *= ~(ranges > max(head.range for head in heads) + _BEHIND_FACE)
        for head in heads:
            known = np.flatnonzero(np.logical_and(ovals(change.shape, (head.oval(WHOLE),)), ranges > 0))
            change.put(known, (ranges.take(known) < head.range - _BEFORE_FACE) * _CHANGE[-1])

    def _looks_covered(self, head: Head) -> bool:
        return mean_about(self._changed, head.place, 1.2 * head.width) > _OBSCURED

    def _known_skin(self) -> Array:
        if self.faces.heads:
            return self.faces.mask(CHEEKS) & ~self._on_arms
        return cv2.threshold(self.skin, _SURE, 255, cv2.THRESH_BINARY)[1] & self._on_arms

    def _learn_colours(self, known: Array, rate: float) -> None:
        self._coloured_at = self._t
        room = self._cells[::2, ::2][(self._on_arms | self.faces.mask())[::2, ::2] == 0]
        self._colour.learn(self._cells[known > 0], room, rate)


def _within(edges: Array, skin: Array) -> Array:
    """An outline is no detail: forearms have one too."""
    return cv2.min(edges, cv2.erode(skin, _OUTLINE))
