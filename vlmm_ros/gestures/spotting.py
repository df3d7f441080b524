"""Spots gestures in a stream of hands."""

import math
from dataclasses import dataclass

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.features import RATE
from vlmm_ros.gestures.pairing import Pair, Pairing
from vlmm_ros.gestures.performer import Performer
from vlmm_ros.gestures.resampling import Resampler
from vlmm_ros.gestures.vocabulary import Vocabulary
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.types import Gesture, Hands, Spotted

LINGER = 2.0
"""Seconds for which a person whose hands have all gone is still followed: a gesture may end out of view."""

COMPLAINT = 10.0
"""Seconds of silence after hands have been refused, during which the stage does the rest of its work."""


@dataclass(frozen=True)
class SpottingParameters(Parameters):
    min_confidence: float = parameter(
        0.5, "Least confidence at which a gesture is announced. Raise it for fewer false events.", (0.0, 1.0)
    )


class Spotter:
    """Announces the gestures of a vocabulary that take `hands` hands."""

    _silent_until: float

    def __init__(self, vocabulary: Vocabulary, hands: int, parameters: SpottingParameters) -> None:
        self._vocabulary, self._hands, self._parameters = vocabulary, hands, parameters
        self._resampler = Resampler(RATE)
        self._start(epoch=None)

    def update(self, hands: Hands) -> Spotted:
        """Raises `InputError`, now and then, for hands of another kind than the gestures were taught with."""
        if hands.epoch != self._epoch:
            self._start(hands.epoch)
        if hands.t < self._silent_until:
            return Spotted()
        try:
            return self._spot(self._vocabulary.space.adopt(hands))
        except InputError:
            self._silent_until = hands.t + COMPLAINT
            raise

    def _start(self, epoch: int | None) -> None:
        self._epoch = epoch
        self._silent_until = -math.inf
        self._pairing = Pairing(self._vocabulary.space)
        self._pairs: list[Pair] = []
        self._performers: list[Performer] = []
        self._leaving: dict[Performer, float] = {}  # those with no hand left, and until when they are followed

    def _spot(self, hands: Hands) -> Spotted:
        if (pairs := self._pairing.update(hands)) != self._pairs:
            self._regroup(pairs, hands.t)
        if self._leaving:
            self._leaving = {each: until for each, until in self._leaving.items() if hands.t < until}
        samples = self._resampler.update(hands)
        gestures, leading = [], None
        for performer in (*self._performers, *self._leaving):
            for sample in samples:
                if sighted := performer.update(sample):
                    gestures.append(Gesture(hands.t, hands.epoch, *sighted))
            if (candidate := performer.candidate) and (leading is None or candidate.confidence > leading.confidence):
                leading = Gesture(hands.t, hands.epoch, *candidate)
        return Spotted(tuple(gestures), leading)

    def _regroup(self, pairs: list[Pair], t: float) -> None:
        """Give each pair the performer who had one of its hands in the same column, or else a new one."""
        present = {id_ for pair in pairs for id_ in pair if id_ is not None}
        free, self._performers, self._pairs = self._performers, [], pairs
        for pair in pairs:
            performer = next((each for each in free if _share_a_hand(each.pair, pair)), None)
            if performer:
                free.remove(performer)
                # A hand that has gone keeps its column, so that a gesture that it has just ended can name it.
                gone = [None if id_ in present else id_ for id_ in performer.pair]
                performer.pair = gone[0] if pair[0] is None else pair[0], gone[1] if pair[1] is None else pair[1]
            self._performers.append(
                performer or Performer(self._vocabulary, self._hands, self._parameters.min_confidence, pair)
            )
        self._leaving.update({each: t + LINGER for each in free if present.isdisjoint(each.pair)})


def _share_a_hand(first: Pair, second: Pair) -> bool:
    return any(one is not None and one == other for one, other in zip(first, second, strict=True))
