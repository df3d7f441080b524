"""The people in view, each with a hypothesis for either hand, and the search that renews them on every frame."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2

from vlmm_ros.arrays import Array
from vlmm_ros.vision.arms import NO_HAND, Arm, Expectation, find_arms
from vlmm_ros.vision.blobs import Patch, face_width_for
from vlmm_ros.vision.evidence import Evidence, Segmenter, draw_arm
from vlmm_ros.vision.heads import Head

_SPREAD = 0.4  # face widths by which a hand may miss its forecast, beyond the forecast's own radius
_PASS_TIME, _NEAR, _FAST = 0.25, 0.9, 4.0
_CAP = 0.3
_TRUST_TIME = 0.3  # seconds in which a hidden hand loses its claim on faint evidence
_STILL_WAIT = 0.5  # seconds between searches for hands that have never moved
_STILL_MARGIN = 0.2  # what such a hand must score beyond any other new one
_BREADTH, _LENGTH = 1.9, 6.0  # of two bare arms, in face widths
_SIZE_TIME = 1.0  # seconds over which the size of a person with no face is averaged


@dataclass(eq=False)
class Hypothesis:
    """What the picture has shown of one track."""

    id: int
    arm: Arm
    seen_at: float


@dataclass(eq=False)
class Person:
    """Two hands, in the order of `arms.SIDES`. Without a head in view, that order means nothing."""

    head: Head | None = None
    meeting: tuple = ()
    width: float = 0.0  # of the face in pixels, seen or not; 0 while unknown
    hands: list[Hypothesis | None] = field(default_factory=lambda: [None, None])


@dataclass(frozen=True)
class Find:
    """An arm found in this frame, and whose it is."""

    person: Person
    side: int  # index into `person.hands`
    arm: Arm


class People:
    """One person for each head or, with no head in view, enough to own `max_hands`."""

    def __init__(self, max_hands: int) -> None:
        self.people: list[Person] = []
        self._headless = math.ceil(max_hands / 2)
        self._t = self._looked_for_still = -math.inf

    def hypotheses(self) -> list[Hypothesis]:
        return [hand for person in self.people for hand in person.hands if hand]

    def search(
        self, t: float, segmenter: Segmenter, evidence: Evidence, expected: Mapping[int, tuple[complex, float]]
    ) -> list[Find]:
        """Find everyone's arms. `expected` gives each live track's pixel and its radius in pixels."""
        previous, self._t = self._t, t
        self._match(segmenter.faces.heads)
        if not segmenter.faces.heads:
            self._size_up(evidence.skin, t - previous)
        still = None
        finds: list[Find] = []
        for person in self.people:
            person.hands = [hand if hand and hand.id in expected else None for hand in person.hands]
            if not person.width:
                continue
            expectations = [
                _expectation(hand, *expected[hand.id], person.width, previous) if hand else NO_HAND
                for hand in person.hands
            ]
            a, b = expectations
            if person.meeting and t - person.meeting[0] < _PASS_TIME and min(a.trust, b.trust) > 0.5:
                expectations = [
                    e._replace(place=e.place + e.velocity * (t - person.meeting[0])) for e in person.meeting[1]
                ]
            elif (
                min(a.trust, b.trust) > 0.9
                and abs(a.place - b.place) < _NEAR * person.width
                and -((a.velocity - b.velocity) * (a.place - b.place).conjugate()).real
                > _FAST * person.width * abs(a.place - b.place)
            ):
                person.meeting = t, expectations
            taken = [(find.arm, find.person.width) for find in finds] + self._arms_after(person, previous)
            head = person.head
            arms = find_arms(_without(evidence, taken), person.width, head, expectations)
            if head and head.obscured:
                arms = [arm or _on_face(head, each) for arm, each in zip(arms, expectations, strict=True)]
            if not head and arms[0] and arms[1] and not all(person.hands):
                new = int(bool(person.hands[0]) or (not person.hands[1] and arms[1].margin < arms[0].margin))
                if Patch(evidence.skin, arms[0].hand, person.width).touches(arms[1].hand):
                    arms[new] = None
            vacant = [side for side in (0, 1) if not arms[side] and not person.hands[side]]
            if (
                (head.score > 3.5 if head else any(arms))
                and vacant
                and (still or t >= self._looked_for_still + _STILL_WAIT)
            ):
                still, self._looked_for_still = still or segmenter.by_colour_alone(), t
                rest = _without(still[0], taken + [(arm, person.width) for arm in arms if arm])
                for side, arm in enumerate(find_arms(rest, person.width, head, [NO_HAND] * 2)):
                    if arm and not head and vacant:
                        side = vacant[0]
                    if arm and side in vacant and _is_still_hand(arm, person, still[1], arms):
                        arms[side] = arm
                        vacant.remove(side)
                        segmenter.lift_off(arm, person.width, still[1])
            finds += [Find(person, side, arm) for side, arm in enumerate(arms) if arm]
        return finds

    def assign(self, find: Find, id_: int) -> None:
        """Record that a find continues or starts a track."""
        for person in self.people:
            person.hands = [None if hand and hand.id == id_ else hand for hand in person.hands]
        find.person.hands[find.side] = Hypothesis(id_, find.arm, self._t)

    def _arms_after(self, person: Person, previous: float) -> list[tuple[Arm, float]]:
        """Where those who have yet to be searched for had their arms on the last frame."""
        later = self.people[self.people.index(person) + 1 :]
        return [(hand.arm, each.width) for each in later for hand in each.hands if hand and hand.seen_at == previous]

    def _match(self, heads: Sequence[Head]) -> None:
        """Give each head a person. Hands that have lost their head, or had none, go to the nearest new one."""
        spare = [person for person in self.people if person.head not in heads]
        if not heads:
            for person in spare:
                person.head = None
            self.people = [*spare, *(Person() for _ in range(self._headless - len(spare)))][: self._headless]
            return
        owners = {person.head: person for person in self.people}
        self.people = [owners.get(head) or Person(head) for head in heads]
        for person, head in zip(self.people, heads, strict=True):
            person.width = head.width
        for hand in (hand for person in spare for hand in person.hands if hand):
            head, person = min(
                zip(heads, self.people, strict=True), key=lambda pair: abs(pair[0].place - hand.arm.hand)
            )
            side = int(hand.arm.hand.real > head.place.real)
            if not head.is_near([hand.arm.hand], 0.8) and None in person.hands:
                person.hands[1 - side if person.hands[side] else side] = hand

    def _size_up(self, skin: Array, elapsed: float) -> None:
        if width := face_width_for(skin):
            for person in self.people:
                rate = -math.expm1(-elapsed / _SIZE_TIME) if any(person.hands) and width < 2 * person.width else 1.0
                person.width += rate * (width - person.width)


def _expectation(
    hand: Hypothesis, place: complex, radius: float, velocity: complex, width: float, previous: float
) -> Expectation:
    trust = math.exp((hand.seen_at - previous) / _TRUST_TIME)
    return Expectation(
        place, _SPREAD * width + min(radius / 2, _CAP * width / trust), hand.arm.heading, trust, velocity
    )


def _without(evidence: Evidence, arms: Sequence[tuple[Arm, float]]) -> Array:
    if not arms:
        return cv2.merge(evidence)
    skin = evidence.skin.copy()
    for arm, width in arms:
        draw_arm(skin, arm, width, 0)
    return cv2.merge([skin, evidence.detail])


def _on_face(head: Head, expected: Expectation) -> Arm | None:
    """Skin in front of skin hardly shows. A hand that goes there is held for as long as the face looks covered."""
    offset = (expected.place - head.place) / head.width
    if expected.trust < 0.5 or abs(offset) > 1.2:
        return None
    return Arm(head.place + head.width * offset / max(abs(offset) / 0.4, 1), expected.heading, 0.0)


def _is_still_hand(arm: Arm, person: Person, skin: Array, others) -> bool:
    """Colour alone also finds furniture, which is too large, and arms that hang out of the picture."""
    patch = Patch(skin, arm.hand, person.width)
    breadth, length = patch.extent()
    if arm.margin < _STILL_MARGIN or breadth > _BREADTH or length > _LENGTH:
        return False
    if person.head is None:
        return not any(patch.touches(other.hand) for other in others if other)
    hanging = patch.cut_off and abs(arm.heading.imag) > 0.7 and arm.hand.imag > person.head.place.imag + person.width
    return person.head.is_near([arm.hand], _LENGTH + 1) and not hanging and not patch.touches(person.head.place)
