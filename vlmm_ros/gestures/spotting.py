"""Spots gestures in a stream of hands."""

import math
from dataclasses import dataclass

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.features import RATE
from vlmm_ros.gestures.pairing import Pair, Pairing
from vlmm_ros.gestures.performer import Performer, Sighted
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
        self._epoch, self._silent_until = epoch, -math.inf
        self._pairing = Pairing(self._vocabulary.space)
        self._performers: dict[Performer, float] = {}  # with the last stamp at which each had a hand

    def _spot(self, hands: Hands) -> Spotted:
        def announced(sighted: Sighted) -> Gesture:
            return Gesture(hands.t, hands.epoch, *sighted)

        self._follow(self._pairing.update(hands), hands.t)
        samples = self._resampler.update(hands)
        found = [sighted for each in self._performers for sample in samples if (sighted := each.update(sample))]
        candidates = [each.candidate for each in self._performers if each.candidate]
        leading = max(candidates, key=lambda candidate: candidate.confidence, default=None)
        return Spotted(tuple(map(announced, found)), announced(leading) if leading else None)

    def _follow(self, pairs: list[Pair], t: float) -> None:
        """Give each pair the performer who had one of its hands in the same column, or a new one."""
        free, self._performers = self._performers, {}
        for pair in pairs:
            heirs = (each for each in free if any(a == b is not None for a, b in zip(each.pair, pair, strict=True)))
            performer = next(heirs, None) or Performer(
                self._vocabulary, self._hands, self._parameters.min_confidence, pair
            )
            free.pop(performer, None)
            # A hand that has left keeps its column, so that a gesture that it has just ended can name it.
            taken = {id_ for each in pairs for id_ in each}
            first, second = (
                old if new is None and old not in taken else new for old, new in zip(performer.pair, pair, strict=True)
            )
            performer.pair, self._performers[performer] = (first, second), t
        for performer, last in free.items():
            if t - last < LINGER and not any(
                id_ in pair for id_ in performer.pair if id_ is not None for pair in pairs
            ):
                self._performers[performer] = last
