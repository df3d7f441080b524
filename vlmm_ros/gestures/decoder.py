"""Finds the likeliest reading of a stream as gestures with anything between them, at a constant cost a step.

This is one-pass Viterbi decoding by token passing. Scores are log likelihood ratios against the background, so
movement that no gesture explains scores 0, and two hands that agree with a gesture outweigh one. A token is a
complex number, with its score as the real part and the step at which it began as the imaginary part: numpy orders
them by score, so one `maximum` carries both.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.cues import STRIDE, Cues

ENTRY = 7.0  # nats a hand that a gesture must gain to be proposed
STAY = 0.1  # nats a hand for each step spent in the same state, so that no pose is held for ever
SKIP = 2.5  # nats a hand for passing over a state
ASTRAY = 60.0  # nats a hand for ending nowhere near where the gesture should
TRIED = 3  # gestures that may be tried for that in one step
WAITING = 1.2  # nats a step by which a gesture under way must pull ahead, to hold back one that has ended
SETTLE = 1  # steps after its end before a match is final
ABSENT = 20  # steps that a hand may be hidden before the gestures that need it are given up

_PAD = 2  # cells before each chain's states: one that stays empty, so that nothing skips in, and the entrance


class Match(NamedTuple):
    """A cue that has been followed from the step `start` to the step `end`."""

    cue: int
    start: int
    end: int
    gain: float  # nats
    progress: float = 1.0


class _Reading(NamedTuple):
    """The best explanation of the stream up to the end of `match`."""

    match: Match
    score: float
    earlier: "_Reading | None"


class Decoder:
    """Follows one person's two hands. `astray(cue, start)` is `Template.astray` of their way since the step `start`."""

    def __init__(self, cues: Cues, astray: Callable[[int, int], float]) -> None:
        self._cues, self._astray = cues, astray
        self._owners = np.repeat(np.arange(len(cues.lengths)), cues.lengths + _PAD)
        self._lasts = np.cumsum(cues.lengths + _PAD) - 1
        self._entrances = self._lasts - cues.lengths
        self._states = np.flatnonzero(np.arange(len(self._owners)) > self._entrances[self._owners])
        hands = cues.uses.sum(1)
        self._stay, self._skip = (cost * hands[self._owners][_PAD:] + 0j for cost in (STAY, SKIP))
        self._entry = ENTRY * hands
        self._whole = np.array([template.whole for template in cues.templates])
        self._longest = np.array([template.longest / STRIDE for template in cues.templates])[self._owners]
        self._swings = np.flatnonzero(~self._whole)
        self._in_whole = np.where(self._whole[self._owners], 0.0, -np.inf)
        self._evidence = np.full(len(self._owners), -np.inf)
        self._tokens = np.full(len(self._owners), -np.inf + 0j)
        self._readings: list[_Reading] = []  # each better than the one before, since the last final match
        self._hidden = [ABSENT, ABSENT]
        self.step = -1

    def update(self, evidence: Array, seen: list[bool]) -> Match | None:
        """Take one step with the (M,) `evidence` of the hands that are `seen`. Returns a match once it is final."""
        self.step += 1
        self._hidden = [0 if visible else steps + 1 for visible, steps in zip(seen, self._hidden, strict=True)]
        tokens, score = self._tokens, self._score
        # Swings are looked for on the side: they never take the place of the whole gesture that they are part of.
        tokens[self._entrances] = self._whole * score - self._entry + 1j * self.step
        onward = np.maximum(tokens[:-2] - self._skip, tokens[1:-1])
        np.maximum(tokens[2:] - self._stay, onward, out=tokens[2:])
        self._evidence[self._states] = evidence
        tokens += self._evidence
        if max(self._hidden) >= ABSENT:
            tokens[(self._cues.uses @ (np.array(self._hidden) >= ABSENT))[self._owners]] = -np.inf
        tokens[tokens.imag + self._longest < self.step] = -np.inf

        scores = tokens.real + self._in_whole
        ends = scores[self._lasts] if all(seen) else np.where(self._cues.uses @ seen, scores[self._lasts], -np.inf)
        self._finish(ends)
        return self._settled(tokens[scores.argmax()]) if self._readings else None

    def leader(self) -> Match | None:
        """The gesture under way that has gained most, if any has."""
        gains = self._tokens.real - np.where(self._in_whole, 0.0, self._score)
        state = int(gains.argmax())
        return self._match(state, gains[state]) if gains[state] > 0 else None

    def swing(self) -> Match | None:
        """The best run of swings that ends at this step, if any does."""
        if not len(self._swings):
            return None
        gains = self._tokens.real[self._lasts[self._swings]]
        best = gains.argmax()
        return self._match(self._lasts[self._swings[best]], gains[best]) if gains[best] > 0 else None

    @property
    def _score(self) -> float:
        return self._readings[-1].score if self._readings else 0.0

    def _finish(self, ends: Array) -> None:
        """Keep the best reading that ends with a gesture at this step, given the (C,) scores in the last states."""
        best, score = None, self._score
        for _ in range(TRIED):
            if ends[cue := int(ends.argmax())] <= score:
                break
            start = int(self._tokens[self._lasts[cue]].imag)
            if (total := ends[cue] - ASTRAY * self._cues.templates[cue].hands * self._astray(cue, start)) > score:
                best, score = (cue, start), total
            ends[cue] = -np.inf
        if best:
            earlier = self._reading_before(best[1])
            gain = score - (earlier.score if earlier else 0.0)
            self._readings.append(_Reading(Match(*best, self.step, gain), score, earlier))

    def _match(self, state: int, gain: float) -> Match:
        cue = int(self._owners[state])
        progress = (state - self._entrances[cue]) / self._cues.lengths[cue]
        return Match(cue, int(self._tokens[state].imag), self.step, float(gain), float(progress))

    def _reading_before(self, step: int) -> _Reading | None:
        return next((reading for reading in reversed(self._readings) if reading.match.end < step), None)

    def _settled(self, best: complex) -> Match | None:
        """The oldest match in the best explanation so far, which may be a gesture that is still under way."""
        first: _Reading | None = self._readings[-1]
        if best.real > self._score + WAITING * (self.step - self._readings[-1].match.end):
            first = self._reading_before(int(best.imag))
        while first and first.earlier:
            first = first.earlier
        if first is None or self.step - first.match.end < SETTLE:
            return None
        self._tokens[(self._tokens.imag <= first.match.end) & (self._in_whole == 0)] = -np.inf
        self._tokens -= np.where(self._in_whole, 0.0, first.score)
        self._readings = _following(self._readings, first)
        return first.match


def _following(readings: list[_Reading], final: _Reading) -> list[_Reading]:
    """The readings that continue `final`, with it cut off and their scores counted from its end."""
    kept: dict[int, _Reading | None] = {final.match.end: None}
    for match, score, earlier in readings:
        if earlier and earlier.match.end in kept:
            kept[match.end] = _Reading(match, score - final.score, kept[earlier.match.end])
    return [reading for reading in kept.values() if reading]
