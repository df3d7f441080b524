"""Trains the models of a set of lessons, and fits them again without some examples for cross-validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.gestures import features, outputs
from vlmm_ros.gestures.chains import Chains, state_counts, train_chains
from vlmm_ros.gestures.repertoire import Repertoire
from vlmm_ros.gestures.templates import Lesson
from vlmm_ros.markov.bank import Bank
from vlmm_ros.markov.gaussians import Gaussians

FOLDS = 5
"""With five examples of a gesture, each is held out alone."""


class Learned(NamedTuple):
    """What one lesson yields before it meets the others."""

    lesson: Lesson
    chains: Chains
    sums: list[Array]  # for each hand, the (examples, K, moments) statistics of its Gaussians


def background_of(lessons: Sequence[Lesson]) -> Gaussians:
    """One broad Gaussian for any frame of a hand in the whole gestures among `lessons`."""
    movements = [clip.movement for template, clips in lessons if template.whole for clip in clips]
    variances = outputs.spread(np.array([features.shape(each) for each in movements]), movements[0].shape[2])
    return Gaussians(np.zeros((1, len(variances))), np.diag(variances)[None])


def learn(lesson: Lesson, background: Gaussians) -> Learned:
    """Train the lesson's VLMM or coupled HMM."""
    movements = [clip.movement for clip in lesson.clips]
    shapes = np.array([features.shape(each) for each in movements])
    chains = train_chains(shapes, state_counts(movements), background.covariances[0].diagonal())
    return Learned(lesson, chains, outputs.statistics(shapes, chains.weights))


def assemble(learned: Sequence[Learned], background: Gaussians, held_out: int | None = None) -> Repertoire:
    """The repertoire of lessons with the same number of hands, perhaps without the examples of the fold `held_out`.

    A fold keeps the alignment and transitions of all examples, which makes it cheap and a little optimistic.
    """
    sums = [[chain[~in_fold(len(chain), held_out)].sum(0) for chain in each.sums] for each in learned]
    fitted = outputs.fit_outputs(sums, background.covariances[0].diagonal())
    bank = Bank.of([each.chains.graph for each in learned], fitted)
    automata = tuple(each.chains.automaton for each in learned if each.chains.automaton)
    return Repertoire(tuple(each.lesson.template for each in learned), bank, background, automata, np.zeros(len(bank)))


def in_fold(examples: int, fold: int | None) -> Array:
    """Which of a gesture's examples belong to the fold. A lone example is in none, for nothing would be left."""
    return (np.arange(examples) % FOLDS == fold) & (examples > 1)
