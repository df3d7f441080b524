"""Shares the evidence in a picture among the people in view."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.hypotheses import Glimpse, Hypothesis, Person
from vlmm_ros.vision.arms import NO_HAND, Arm, find_arms
from vlmm_ros.vision.blobs import Patch, face_width_for
from vlmm_ros.vision.drawing import arm_mask, clear_beyond, disc
from vlmm_ros.vision.evidence import Segmenter
from vlmm_ros.vision.heads import LIKELY, Head

_SIZE_TIME = 1.0  # seconds over which the size of a person with no face is averaged
_STILL_WAIT = 0.49  # seconds between searches for hands that have never moved
_STILL_MARGIN = 0.2  # what such a hand must score beyond any other new one
_ROAMING = 1.5  # face widths that a tracked hand may move into another person's half of the picture in a frame
_BREADTH, _LENGTH = 1.9, 6.0  # in face widths, the most that the skin of an arm may measure


class Find(NamedTuple):
    """An arm found in this frame, and whose it is."""

    person: Person
    side: int  # index into `person.hands`
    arm: Arm

    @property
    def known(self) -> Hypothesis | None:
        """What was last seen of this person's hand on this side."""
        return self.person.hands[self.side]


class People:
    """One person for each head or, with no head in view, enough to own `max_hands`."""

    def __init__(self, segmenter: Segmenter, max_hands: int) -> None:
        self._segmenter = segmenter
        self._people: list[Person] = []
        self._headless = math.ceil(max_hands / 2)
        self._t = self._looked_for_still = -math.inf

    def hypotheses(self) -> list[Hypothesis]:
        return [hand for person in self._people for hand in person.hands if hand]

    def search(self, t: float, evidence: Array | None, glimpses: Mapping[int, Glimpse]) -> list[Find]:
        """Everyone's arms, the surest first. `glimpses` has every live track; no `evidence` means no change."""
        previous, self._t = self._t, t
        if heads := self._segmenter.faces.heads:
            self._match(heads)
        else:
            self._do_without_heads(t - previous)
        still_due = t >= self._looked_for_still + _STILL_WAIT
        finds: list[Find] = []
        for person in self._people:
            if person.width:
                off_limits = self._off_limits(person, previous, finds)
                arms = person.find(t, previous, None if evidence is None else _without(evidence, off_limits), glimpses)
                if still_due:
                    self._add_still(person, arms, off_limits)
                finds += [Find(person, side, arm) for side, arm in enumerate(arms) if arm]
        return sorted(finds, key=lambda find: -find.arm.margin)

    def assign(self, find: Find, id_: int) -> None:
        """Record that a find continues or starts a track."""
        for person in self._people:
            person.hands = [None if hand and hand.id == id_ else hand for hand in person.hands]
        find.person.hands[find.side] = Hypothesis(id_, find.arm, self._t)

    def _off_limits(self, person: Person, previous: float, finds: Sequence[Find]) -> Array | None:
        """(H, W) uint8, 255 on others' arms and, but for about this person's own hands, on the others' side of them."""
        if len(self._people) == 1:
            return None
        own = np.full_like(self._segmenter.skin, 255)
        for other in self._people:
            if person.head and other.head and (gap := (other.head.place - person.head.place).real):
                clear_beyond(own, person.head.place + gap / 2, gap / abs(gap))
        for hand in filter(None, person.hands):
            disc(own, hand.arm.hand, _ROAMING * person.width, 255)
        later = (hand for each in self._people[self._people.index(person) + 1 :] for hand in each.hands if hand)
        taken = [find.arm for find in finds] + [hand.arm for hand in later if hand.seen_at == previous]
        return ~own | arm_mask(own.shape, taken)

    def _add_still(self, person: Person, arms: list[Arm | None], off_limits: Array | None) -> None:
        """Fill the gaps in `arms` with hands that are part of the background, since they have never moved."""
        head, vacant = person.head, [side for side in (0, 1) if not arms[side] and not person.hands[side]]
        found = [arm for arm in arms if arm]
        if not vacant or not (head.score > LIKELY if head else found):
            return  # nothing vouches for this person's colour and size
        self._looked_for_still = self._t
        evidence, skin = self._segmenter.by_colour_alone()
        evidence = _without(_without(evidence, off_limits), arm_mask(skin.shape, found))
        stills = find_arms(evidence, person.width, head.place if head else None, [NO_HAND] * 2)
        for side in vacant:
            arm = stills[side] if head else stills[0] or stills[1]
            if arm and _is_still_hand(arm, Patch(skin, arm), head, found):
                arms[side] = arm
                self._segmenter.lift_off(arm, skin)

    def _match(self, heads: Sequence[Head]) -> None:
        """Give each head a person. Hands that have lost their head, or had none, go to the nearest one."""
        orphans = [hand for person in self._people if person.head not in heads for hand in person.hands if hand]
        owners = {person.head: person for person in self._people}
        self._people = [owners.get(head) or Person(head) for head in heads]
        for person, head in zip(self._people, heads, strict=True):
            person.width = head.width
        for hand in orphans:
            distances = [abs(head.place - hand.arm.hand) for head in heads]
            nearest = distances.index(min(distances))
            head, hands = heads[nearest], self._people[nearest].hands
            side = int(hand.arm.hand.real > head.place.real)
            if None in hands and not head.is_near([hand.arm.hand], 0.8):  # or it was this face all along
                hands[1 - side if hands[side] else side] = hand

    def _do_without_heads(self, elapsed: float) -> None:
        """Take people's size from their palms."""
        self._people = self._people[: self._headless] + [Person() for _ in range(self._headless - len(self._people))]
        width = face_width_for(self._segmenter.skin)
        for person in self._people:
            person.head = None
            if width:
                settled = any(person.hands) and width < 2 * person.width
                person.width += (width - person.width) * (-math.expm1(-elapsed / _SIZE_TIME) if settled else 1)


def _without(evidence: Array, where: Array | None) -> Array:
    return evidence if where is None else evidence & ~where


def _is_still_hand(arm: Arm, patch: Patch, head: Head | None, others: Sequence[Arm]) -> bool:
    """Colour alone also finds furniture, which is too large, a neck, and arms that hang out of the picture."""
    breadth, length = patch.extent()
    if arm.margin < _STILL_MARGIN or breadth > _BREADTH or length > _LENGTH:
        return False
    if head is None:
        return not any(patch.touches(other.hand) for other in others)
    hanging = patch.is_cut_off() and abs(arm.heading.imag) > 0.7 and arm.hand.imag > head.place.imag + head.width
    return head.is_near([arm.hand], _LENGTH + 1) and not hanging and not patch.touches(head.place)
