"""One person's gestures: the decoder proposes a stretch of the stream, and the vocabulary judges it."""

from typing import NamedTuple

import numpy as np

from vlmm_ros.gestures import features
from vlmm_ros.gestures.cues import LAGS, STRIDE
from vlmm_ros.gestures.decoder import ENTRY, Decoder, Match
from vlmm_ros.gestures.pairing import Pair
from vlmm_ros.gestures.resampling import Sample
from vlmm_ros.gestures.vocabulary import Vocabulary

BEFORE, AFTER = 8, 6  # steps of a path around a match that are judged with it: a cue lags, and misses a gentle end
OVERLAP = 3  # steps of a cue that two performances may share
SWUNG = 1.55  # nats a hand that swings must gain, for each step of their path, before they are judged
STILL_SWUNG = 0.3  # and that prolong a wave
RETRY = 2  # steps of a cue before swings that were turned down are judged again
MOST_HIDDEN = 2 / 3  # share of a gesture for which a hand may be unseen
LAPSE = 7  # steps of a cue between two runs of swings that still belong to one wave


class Sighted(NamedTuple):
    """A gesture, or the beginning of one, between two stamps."""

    start: float
    end: float
    label: str
    confidence: float
    ids: tuple[int, ...]
    progress: float = 1.0


class _Claim(NamedTuple):
    """The stream up to the step `end` of the decoder is spoken for."""

    label: str = ""
    end: int = -LAPSE - OVERLAP


class Performer:
    """Reports the gestures of `hands` hands, but follows the others too, so that one performance is one event."""

    def __init__(self, vocabulary: Vocabulary, hands: int, min_confidence: float, pair: Pair) -> None:
        self.pair = pair
        self.candidate: Sighted | None = None
        self._vocabulary, self._hands, self._min_confidence = vocabulary, hands, min_confidence
        longest = int(max(template.longest for template in vocabulary.cues.templates))
        self._decoder = Decoder(vocabulary.cues, self._astray)
        self._kept = 2 * longest + BEFORE + int(LAGS[-1]) + 2
        self._path = np.full((2 * self._kept, 2, vocabulary.space.axes), np.nan)
        self._times = np.zeros(len(self._path))
        self._filled = self._kept
        self._steps = 0
        self._claim = _Claim()
        self._rejected = -LAPSE

    def update(self, sample: Sample) -> Sighted | None:
        """Take the next step of the stream."""
        seen = self._record(sample)
        if self._steps % STRIDE:
            return None
        match = self._decoder.update(self._vocabulary.cues.evidence(self._path[: self._filled]), seen)
        leader = self._decoder.leader()
        if not any(seen) and self._claim.end == self._decoder.step - 1:
            self._claim = self._claim._replace(end=self._decoder.step)  # a wave goes on behind the pillar
        found = self._whole(match) if match else self._swung(self._decoder.swing(), leader)
        self.candidate = self._under_way(leader) if leader else None
        return found

    def _record(self, sample: Sample) -> list[bool]:
        if self._filled == len(self._path):
            self._path[: self._kept], self._times[: self._kept] = self._path[self._kept :], self._times[self._kept :]
            self._filled = self._kept
        # Before the first step the hands stood still, as they did before each example.
        rows = self._filled if self._steps else slice(self._filled + 1)
        self._times[rows] = sample.t
        space = self._vocabulary.space
        positions = [None if id_ is None else sample.positions.get(id_) for id_ in self.pair]
        for column, position in enumerate(positions):
            self._path[rows, column] = np.nan if position is None else position[: space.axes] / space.unit
        self._filled += 1
        self._steps += 1
        return [position is not None for position in positions]

    def _whole(self, match: Match) -> Sighted | None:
        template = self._vocabulary.cues.templates[match.cue]
        if not self._claimed(match):
            return self._judged(match) if template.hands == self._hands else None
        if template.label == self._claim.label and self._judged(match):
            self._claim = _Claim("", match.end)  # the wave is complete, so further swings belong to another
        return None

    def _swung(self, match: Match | None, leader: Match | None) -> Sighted | None:
        """Announce a wave at its first swings, and let the later ones prolong it."""
        if match is None or leader is None:
            return None
        templates = self._vocabulary.cues.templates
        label = templates[match.cue].label
        strength = match.gain / (templates[match.cue].hands * templates[match.cue].steps)
        if label == self._claim.label and match.start <= self._claim.end + LAPSE:
            if strength > STILL_SWUNG:
                self._claim = _Claim(label, match.end)
            return None
        if (
            strength < SWUNG
            or templates[leader.cue].label != label
            or self._claimed(match)
            or match.end < self._rejected + RETRY
        ):
            return None
        if (found := self._judged(match)) and found.label == label:
            self._claim = _Claim(label, match.end)
            return found if templates[match.cue].hands == self._hands else None
        self._rejected = match.end
        return None

    def _astray(self, cue: int, start: int) -> float:
        """`Template.astray` of the stream since the decoder's step `start`."""
        template, columns = self._vocabulary.cues.templates[cue], self._columns(cue)
        journey = features.journey(self._path[max(self._row(start) - BEFORE // 2, 0) : self._filled, columns])
        if template.mirrored and columns != [template.side]:
            return float(template.astray(np.array([journey, journey * self._vocabulary.space.mirror])).min())
        return float(template.astray(journey))

    def _claimed(self, match: Match) -> bool:
        """Whether the match is part of a wave that has been announced."""
        return match.start < self._claim.end - OVERLAP

    def _judged(self, match: Match) -> Sighted | None:
        """The gesture in the matched stretch, if the vocabulary is sure enough of one."""
        template, hands = self._vocabulary.cues.templates[match.cue], self._columns(match.cue)
        first = max(self._row(match.start) - (BEFORE if template.whole else STRIDE + 1), 0)
        rows = slice(first, min(self._row(match.end) + AFTER + 1, self._filled))
        span = features.active(self._path[rows][:, hands])
        movement, times = self._path[rows][span], self._times[rows][span]
        if np.isnan(movement[:, hands, 0]).mean(0).max() > MOST_HIDDEN:
            return None
        self._vocabulary.space.require_depth([self._path[: self._filled]])
        label, confidence = self._vocabulary.judge(movement, hands, template.whole)
        if confidence < self._min_confidence:
            return None
        return Sighted(float(times[0]), float(times[-1]), label, confidence, self._ids(hands))

    def _under_way(self, leader: Match) -> Sighted | None:
        template = self._vocabulary.cues.templates[leader.cue]
        if template.hands != self._hands or self._claimed(leader):
            return None
        progress = min(leader.progress, 0.99)
        confidence = progress * leader.gain / (leader.gain + ENTRY * template.hands)
        start, end = self._times[[max(self._row(leader.start), 0), self._filled - 1]].tolist()
        return Sighted(start, end, template.label, confidence, self._ids(self._columns(leader.cue)), progress)

    def _row(self, step: int) -> int:
        """Of the path, for a step of the decoder."""
        return self._filled - 1 - STRIDE * (self._decoder.step - step)

    def _columns(self, cue: int) -> list[int]:
        return [column for column in (0, 1) if self._vocabulary.cues.uses[cue, column]]

    def _ids(self, columns: list[int]) -> tuple[int, ...]:
        return tuple(id_ for column in columns if (id_ := self.pair[column]) is not None)
