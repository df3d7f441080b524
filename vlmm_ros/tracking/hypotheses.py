"""A person's two hands as the picture has shown them, and where to look for each in the next frame."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from vlmm_ros.arrays import Array
from vlmm_ros.vision.arms import NO_HAND, Arm, Expectation, find_arms
from vlmm_ros.vision.blobs import Patch
from vlmm_ros.vision.heads import Head

# Lengths are in face widths.
_SPREAD = 0.4  # by which a hand may miss its forecast
_WIDEST = 0.3  # that the forecast's own radius may add for a hand in view
_TRUST_TIME = 0.3  # seconds in which a hidden hand loses its claim on faint evidence
_MEETING, _PASSING_SPEED = 0.9, 1.5  # hands this near, each closing sideways this fast, are passing each other
_OVERLAP = 0.6  # passing hands this near may have the same pixels
_PASSING_TIME = 0.355  # seconds for which they are carried by their momentum
_STALLED = 1.5  # how much further apart momentum may put them than they are seen to be
_CROSSED, _CROSSED_TIME = 1.2, 1.49  # sleeved hands crossed by this much for so many seconds are misnamed
_FACE_RIM, _FACE_MIDDLE = 1.2, 0.4  # from the nose: where a hand may vanish onto the face, and where it is then held
_BARE = 0.5  # the share of a forearm that shows skin if it has no sleeve
_PROBATION = 0.06  # seconds for which a second hand must lie apart from the first
_TWO = 1.0  # the distance beyond which two places are not on one hand


class Glimpse(NamedTuple):
    """A track's expected state in the picture. Places are complex numbers u + iv, in pixels."""

    place: complex
    velocity: complex  # a second
    radius: float


class Hypothesis(NamedTuple):
    """The last that the picture showed of one track."""

    id: int
    arm: Arm
    seen_at: float


class _Meeting(NamedTuple):
    t: float
    glimpses: tuple[Glimpse, Glimpse]


@dataclass(eq=False)
class Person:
    """`hands` are the one on the left of the picture and the one on its right; without a head, in any order."""

    head: Head | None = None
    width: float = 0.0  # of the face in pixels, seen or not; 0 while unknown
    hands: list[Hypothesis | None] = field(default_factory=lambda: [None, None])
    _meeting: _Meeting | None = None
    _uncrossed_at: float = math.inf
    _apart_since: float = math.inf

    def find(
        self, t: float, previous: float, evidence: Array | None, glimpses: Mapping[int, Glimpse]
    ) -> list[Arm | None]:
        """This person's arms in the frame at `t`. `glimpses` has every live track."""
        self.hands = [hand if hand and hand.id in glimpses else None for hand in self.hands]
        self._check_sides(t)
        if evidence is None:  # nothing has moved, so there is no better reason to choose than there was
            return [hand.arm if hand and hand.seen_at == previous else None for hand in self.hands]
        expected = [self._expect(hand, glimpses[hand.id], previous) if hand else NO_HAND for hand in self.hands]
        passing = self._passing(t, previous, glimpses)
        if passing:
            expected = [each._replace(place=place) for each, place in zip(expected, passing, strict=True)]
        overlapping = bool(passing) and abs(passing[0] - passing[1]) < _OVERLAP * self.width
        arms = find_arms(evidence, self.width, self.head.place if self.head else None, expected, overlapping)
        arms = self._one_to_a_blob(t, arms, evidence[0])
        if self.head is None:
            return arms
        return [arm or self._on_face(self.head, each) for arm, each in zip(arms, expected, strict=True)]

    def _expect(self, hand: Hypothesis, glimpse: Glimpse, previous: float) -> Expectation:
        trust = math.exp(max((hand.seen_at - previous) / _TRUST_TIME, -20))
        spread = _SPREAD * self.width + min(glimpse.radius / 2, _WIDEST * self.width / trust)
        return Expectation(glimpse.place, spread, hand.arm.heading, trust)

    def _passing(self, t: float, previous: float, glimpses: Mapping[int, Glimpse]) -> list[complex]:
        """Where two hands that met at speed have been carried to, if they did so just now.

        Their shared blob stands still, and would stall both forecasts just when they are needed.
        """
        one, other = self.hands
        if not (one and other):
            return []
        if self._meeting and t - self._meeting.t < _PASSING_TIME:
            carried = [each.place + each.velocity * (t - self._meeting.t) for each in self._meeting.glimpses]
            if abs(carried[0] - carried[1]) < abs(one.arm.hand - other.arm.hand) + _STALLED * self.width:
                return carried
            # They are still together when they should have parted, as after a clap: each is on its old side.
            carried, self._meeting = [each.place for each in self._meeting.glimpses], None
            return carried
        a, b = glimpses[one.id], glimpses[other.id]
        gap = a.place - b.place
        sideways = math.copysign(1, gap.real) / self.width
        closing = min(-a.velocity.real * sideways, b.velocity.real * sideways) > _PASSING_SPEED
        in_view = one.seen_at == other.seen_at == previous
        if in_view and closing and abs(gap) < _MEETING * self.width:
            self._meeting = _Meeting(t, (a, b))
            return [a.place, b.place]
        return []

    def _check_sides(self, t: float) -> None:
        """Sleeves do not show whose arm is whose, but people seldom keep their arms crossed."""
        one, other = self.hands
        crossed = False
        if self.head and one and other and max(one.arm.bare, other.arm.bare) < _BARE:
            crossed = (one.arm.hand - other.arm.hand).real > _CROSSED * self.width
        if not crossed or math.isinf(self._uncrossed_at):
            self._uncrossed_at = t
        elif t - self._uncrossed_at > _CROSSED_TIME:
            self.hands.reverse()

    def _one_to_a_blob(self, t: float, arms: list[Arm | None], skin: Array) -> list[Arm | None]:
        """Only a blob that touches no hypothesis starts one (Argyros and Lourakis), and one arm has one hand.

        An arm that begins to move comes out of the background in pieces, so a second blob must also last.
        """
        (one, other), (first, second) = arms, self.hands
        since, self._apart_since = min(self._apart_since, t), math.inf
        if not (one and other) or self._are_either_side(one, other):
            return arms
        if first and second and (self.head or not (_is_behind(one, other) or _is_behind(other, one))):
            return arms
        if not Patch(skin, one).touches(other.hand):
            self._apart_since = since
            if (first and second) or t - since > _PROBATION:
                return arms
        keep_first = bool(first) if bool(first) != bool(second) else one.margin > other.margin
        return [one, None] if keep_first else [None, other]

    def _are_either_side(self, one: Arm, other: Arm) -> bool:
        """Whether each hand lies on its own side of the head, as one alone cannot."""
        if self.head is None:
            return False
        return one.hand.real < self.head.place.real < other.hand.real and abs(one.hand - other.hand) > _TWO * self.width

    def _on_face(self, head: Head, expected: Expectation) -> Arm | None:
        """Skin in front of skin hardly shows. A hand that goes there is held for as long as the face looks covered."""
        offset = (expected.place - head.place) / head.width
        if not head.obscured or expected.trust < 0.5 or abs(offset) > _FACE_RIM:
            return None
        return Arm(head.place + head.width * offset / max(abs(offset) / _FACE_MIDDLE, 1), expected.heading, self.width)


def _is_behind(arm: Arm, other: Arm) -> bool:
    """Whether a hand lies up the other's bare arm."""
    ahead = (arm.hand - other.hand) * other.heading.conjugate() / other.width
    return other.bare > _BARE and ahead.real < -1 and abs(ahead.imag) < -0.4 * ahead.real
