"""One hand, followed step by step through its own past, the trained memory and the automaton."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures.forecasting.blend import OWN_PAST_BLEND, Blend, Evidence, Situation
from vlmm_ros.gestures.forecasting.context import PARTS, RATE, ContextFilter
from vlmm_ros.gestures.forecasting.coupling import HISTORY, learn_coupling
from vlmm_ros.gestures.forecasting.guesses import Habit, guess
from vlmm_ros.gestures.forecasting.memory import PERIOD, Memory, Pair, Search
from vlmm_ros.gestures.forecasting.motion import AUTOMATON_LAGS, MotionModel
from vlmm_ros.gestures.forecasting.vote import Opinions, Query, Voters, vote

PATIENCE = int(4 * RATE)
"""Steps after which a hidden hand is no longer followed, so that its past is kept for its return."""

_TOO_RECENT = 8  # steps of a hand's own past that are not searched
_VOTERS = 24
_SIZE_MEMORY = 12.0  # steps over which the size of contexts is averaged
_GUIDANCE_MEMORY = 15.0  # steps for which the partner's last known position tells of the hand's
_EXPERIENCED = 10 * RATE  # steps of past that hold a few repetitions of any gesture


class Appraisal(NamedTuple):
    """All that is needed to forecast H steps."""

    evidence: Evidence
    scatters: Array  # (SOURCES, H, D, D)
    habit: Array  # (D, D) the covariance of the hand's past positions
    blend: Blend


class Follower:
    """Starts at a hand's first sighting. `barred` hides part of the trained memory, so that training can test on it."""

    def __init__(self, dimensions: int, capacity: int, motion: MotionModel | None, barred: slice = slice(0)) -> None:
        self.age = 0  # steps since the hand was seen
        self.partner_age = 0
        self._step = -1
        self._size = 0.0
        self._filter = ContextFilter()
        self._own = Search(Memory(capacity, dimensions, PARTS * dimensions), _TOO_RECENT)
        self._motion, self._barred = motion, barred
        self._trained = Search(motion.memory) if motion else None

    @property
    def past(self) -> Array:
        """The last `HISTORY` positions (2, D, T) of the hand and its partner, at most."""
        memory = self._own.memory
        return memory.positions[..., max(memory.size - HISTORY, 0) : memory.size]

    @property
    def position(self) -> Array:
        """(D,) at the last sighting."""
        return self.past[0, :, -1 - self.age]

    def appraise(self, steps: Array) -> Appraisal:
        """The opinions on where the hand is `steps` (H,) after its last sighting."""
        own, past = self._own.memory, self.past
        query = Query.of(own, self.age, steps)
        habit = Habit.of(past[0], query.position)
        sighting, motion = self._step - self.age, self._motion
        voters = [Voters(own, *self._own.best(_VOTERS, sighting), same_place=True)]
        if motion and self._trained and motion.workspace.shares_unit_with(query.position, habit.range):
            rows, distances = self._trained.best(_VOTERS, sighting, self._barred)
            voters.append(Voters(motion.memory, rows, distances, bool(motion.workspace.places(query.position))))
            contexts = own.contexts(own.size - 1 - self.age - AUTOMATON_LAGS)
            blend, automaton = motion.blend, motion.back_off(contexts, steps)
        else:
            voters.append(voters[0]._replace(distances=np.full(_VOTERS, np.inf)))
            blend, automaton = OWN_PAST_BLEND, None

        guided = self.partner_age < self.age
        guidance = guided * np.exp(np.minimum(self.age - self.partner_age + 1 - steps, 0) / _GUIDANCE_MEMORY)
        coupling = learn_coupling(past) if guided else None
        guesses = guess(query, habit, self._size, automaton, coupling, guidance)
        opinions = Opinions(*map(np.concatenate, zip(vote(voters, query), guesses, strict=True)))
        experience = min(habit.sightings / _EXPERIENCED, 1.0)
        situation = Situation(steps, guidance, coupling.map if coupling else None, self._size, habit.range, experience)
        return Appraisal(Evidence.of(opinions, situation), opinions.scatters, habit.covariance, blend)

    def sight(self, position: Array) -> Array:
        """The context of the hand, which is seen at `position` (D,) at the coming step."""
        context = self._filter.update(position, self.age + 1)
        self._size += (math.sqrt(context.dot(context)) - self._size) / min(self._step + 2, _SIZE_MEMORY)
        return context

    def advance(self, positions: Pair, contexts: Pair) -> None:
        """Go on by one step."""
        if contexts[0] is None and self.age >= PATIENCE:
            return
        self._step += 1
        self.age = self.age + 1 if contexts[0] is None else 0
        self.partner_age = self.partner_age + 1 if contexts[1] is None else 0
        if self._own.memory.is_full:
            self._own.forget(self._own.memory.size // 8)
        self._own.memory.append(positions, contexts)
        if self._step % PERIOD or (self.age and self.partner_age):
            return
        self._own.update(self._step, contexts, self._size)
        if self._motion and self._trained:
            placed = [
                None if context is None or position is None else self._motion.workspace.with_place(context, position)
                for context, position in zip(contexts, positions, strict=True)
            ]
            self._trained.update(self._step, placed, self._size)


def follow(followers: Mapping[int, Follower], seen: Mapping[int, Array], partners: Mapping[int, int]) -> None:
    """Take every follower on by one step, at which the hands in `seen` were at those positions (D,)."""
    contexts = {id_: followers[id_].sight(position) for id_, position in seen.items()}
    for id_, follower in followers.items():
        pair = id_, partners.get(id_, -1)
        follower.advance([seen.get(each) for each in pair], [contexts.get(each) for each in pair])
