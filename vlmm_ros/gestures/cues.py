"""Light models that follow a stream step by step, to find where a gesture may begin and end.

A shape needs both ends of a movement. A cue needs neither: it is a left-to-right chain over each hand's recent
displacements, with one diagonal Gaussian a state. What a cue finds is then judged by the `Repertoire`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError
from vlmm_ros.gestures import features
from vlmm_ros.gestures.outputs import spread
from vlmm_ros.gestures.templates import Lesson, Template

STRIDE = 2
"""Steps of a path to one step of a cue."""

LAGS = np.array([0, 2, 6, 14])
"""Steps back to the positions that a hand's displacements are measured between."""

POWER = 0.55  # by which displacements are compressed
DWELL = 3.4  # steps of a cue that a state lasts, when the hands move at their usual speed
BRIEF = 1.5  # or as few as this, where that is needed to give a short gesture eight states
BORROWED = 10.0  # steps' worth of the variance of all states in each
FLOOR = 0.07  # share of the background's variance that every state gets
SIZE = 0.15  # variance of the factor by which a larger or faster performance scales a state's mean
SCALE = 4.2  # independent numbers that one hand's features are worth
BONUS = 0.5  # nats a step in a gesture's favour: a proposal costs little, and a miss is final
WORST = -8.0  # nats that one hand can lose in one step
STILL = 0.15  # share of the usual speed below which a hand gives no evidence for a gesture
BRISK = 1.5  # and above which it gives no more
AGAINST = 0.3  # weight that a still hand's evidence against a gesture keeps


@dataclass(frozen=True)
class Cues:
    """C chains with M states in all. A one-handed template has a chain for each hand, and for its mirror image."""

    templates: tuple[Template, ...]  # (C,)
    lengths: Array  # (C,) states
    uses: Array  # (C, 2) whether a chain watches each hand
    weights: Array  # (2, M, terms): each hand's log likelihood ratio as a linear function of its `_terms`
    speed: float  # a hand's usual distance a step

    def __post_init__(self) -> None:
        sizes = require_shapes(self, lengths="C", uses="C 2", weights="2 M F")
        if not (
            self.lengths.dtype.kind == "i"
            and self.uses.dtype.kind == "b"
            and self.uses.sum(1).tolist() == [template.hands for template in self.templates]
            and all(0 < length <= sizes["M"] for length in self.lengths.tolist())
            and 0 < self.lengths.sum() == sizes["M"]
            and np.isfinite(self.weights).all()
            and self.speed > 0
        ):
            raise InputError("Cues has chains and states that do not belong together")

    @property
    def axes(self) -> float:
        return self.weights.shape[2] / (3 * (len(LAGS) - 1))

    def evidence(self, path: Array) -> Array:
        """(M,) log likelihood ratios of the last step of a (T, 2, D) path, weighted by how briskly each hand moves."""
        moves = _displacements(path.take(self._rows, axis=0))
        ratios = np.maximum(self.weights @ _terms(_features(moves))[..., None], WORST)[..., 0]
        briskness = np.fmin(np.fmax(_speed(moves) / self.speed - STILL, 0.0), BRISK)[:, None] ** 0.5
        weighted = np.minimum(ratios * briskness, ratios * np.maximum(briskness, AGAINST))
        return weighted[0] + weighted[1]

    @cached_property
    def _rows(self) -> Array:
        return _around(np.array(-1))


def train_cues(lessons: Sequence[Lesson], progress: Sequence[Array], mirror: Array) -> Cues:
    """`progress` holds each lesson's `Chains.progress`, by which the steps of its examples are shared among states."""
    moves = [[_moves(*clip) for clip in lesson.clips] for lesson in lessons]
    whole = [each for lesson, group in zip(lessons, moves, strict=True) if lesson.template.whole for each in group]
    everything = np.concatenate([each.reshape(-1, *each.shape[2:]) for each in whole])
    background = spread(_features(everything), len(mirror))
    speed = float(np.nan_to_num(_speed(everything)).mean()) + 1e-6

    chains = [_states(*parts) for parts in zip(lessons, moves, progress, strict=True)]
    pooled = np.sum([scatter.sum((0, 1)) for *_, scatter in chains], 0) / sum(n.sum() for n, *_ in chains)
    flip = np.tile(mirror, len(LAGS) - 1)
    templates, uses, weights = [], [], []
    for (template, _), (n, means, scatter) in zip(lessons, chains, strict=True):
        variances = (scatter + BORROWED * pooled) / (n + BORROWED) + FLOOR * background + SIZE * means**2
        placings = [([0, 1], means)] if template.hands == 2 else [([0], means), ([1], means)]
        for hands, centres in placings + [([1 - template.side], means * flip)] * template.mirrored:
            both = np.zeros((2, means.shape[1], 3 * len(background)))
            both[hands] = _coefficients(centres, variances, background)
            templates.append(template)
            uses.append(np.isin([0, 1], hands))
            weights.append(both)
    lengths = np.array([each.shape[1] for each in weights])
    return Cues(tuple(templates), lengths, np.array(uses), np.concatenate(weights, axis=1), speed)


def _states(lesson: Lesson, moves: Sequence[Array], progress: Array) -> tuple[Array, Array, Array]:
    """The (H, K, F) counts, means and summed squared deviations of a chain's states."""
    paces = [np.nan_to_num(_speed(each)).sum(1) + 1e-9 for each in moves]
    steps = np.median([((pace / pace.mean()) ** 0.6).sum() for pace in paces])
    count = int(np.clip(max(steps / DWELL, min(steps / BRIEF, 8 * STRIDE)) / STRIDE, 4, 48))
    phases = [
        np.interp(np.arange(len(clip.movement)), features.frame_steps(clip.movement), own)
        for clip, own in zip(lesson.clips, progress, strict=True)
    ]
    distances = np.concatenate(phases) * count - 0.5 - np.arange(count)[:, None]
    shares = np.exp(-4 * distances**2) + 1e-9
    terms = _terms(_features(np.concatenate(moves))).swapaxes(0, 1)
    n, sums, squares = np.split(shares / shares.sum(0) @ terms / STRIDE, 3, axis=-1)
    means = sums / (n + 1e-6)
    return n + 1e-6, means, np.maximum(squares - n * means**2, 0.0)


def _coefficients(means: Array, variances: Array, background: Array) -> Array:
    constant = -0.5 * (means**2 / variances + np.log(variances / background)) + BONUS / SCALE
    quadratic = 0.5 / background - 0.5 / variances
    return np.concatenate([constant, means / variances, quadratic], axis=-1) * SCALE / len(background)


def _moves(path: Array, span: slice) -> Array:
    """(T, H, lags, D) displacements at the steps `span`, as if the hands had stood still before the path began."""
    return _displacements(path.take(_around(np.arange(len(path))[span]), axis=0, mode="clip"))


def _around(steps: Array) -> Array:
    """(2, ..., lags) steps: two neighbours at each lag, whose mean is steadier than either."""
    return np.array([steps[..., None] - LAGS, steps[..., None] - LAGS - 1])


def _displacements(positions: Array) -> Array:
    """(..., H, lags, D) from the positions at `_around`."""
    steady = (positions[0] + positions[1]).swapaxes(-2, -3)
    return (steady[..., :1, :] - steady[..., 1:, :]) / 2


def _speed(moves: Array) -> Array:
    return np.sqrt((moves[..., 0, :] ** 2).sum(-1)) / LAGS[1]


def _features(moves: Array) -> Array:
    return features.compressed(moves, POWER).reshape(*moves.shape[:-2], -1)


def _terms(values: Array) -> Array:
    """1, x and x squared for each of (..., F) features, or three zeros for one that is missing."""
    seen = values == values
    values = np.where(seen, values, 0.0)
    return np.concatenate([seen, values, values * values], axis=-1)
