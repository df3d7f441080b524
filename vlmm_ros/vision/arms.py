"""Finds a person's two hands in maps of evidence, as the far ends of their forearms.

Every place with some evidence is scored as a hand, for each way in which its forearm could point. The two hands are
then chosen together, so that they explain different pixels. Places are complex numbers u + iv, and lengths are in
face widths, so nothing depends on the resolution or on how far away the person is.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.heads import Head
from vlmm_ros.vision.posture import CELLS, HEADINGS, SPAN, strains

_PALM = 0.7  # the side of the square over which evidence is averaged
_FAINT, _FULL = 0.15, 0.7  # the share of a palm that must be skin to be tried, and that counts as whole
_MOST_PLACES, _SHORTLIST = 200, 24
_ALONG = (0.7, 1.25, 1.8, 2.3)  # where a forearm is sampled, back from the hand
_RIM = round(_ALONG[-1] * CELLS)
_GAP = 0.2  # how much evidence may rise again along a forearm, as after a watch
_OFF_PICTURE, _OVER_HEAD = 0.1, 0.4  # how much a forearm counts beyond the edge, and over the head
_UNSEEN_ON_FACE = 0.25  # skin in front of skin hardly shows, so a hand known to be there is granted this much

# Rewards and costs, where a palm full of skin earns 1.
_DETAIL = 3.0  # fingers have edges, and hands move more than arms
_FOREARM = 1.1  # skin behind the hand
_BEYOND, _AHEAD = 0.3, 0.0  # skin that goes on in another direction, as at an elbow, and straight on
_AHEAD_WITHOUT_HEAD = 2.0  # with no body to go by, a hand is known only by being an end
_RAISED = 0.05
_ON_FACE, _BORN_ON_FACE = 0.15, 2.0  # a hand may move onto the head, but what first appears there is the head
_STRAY, _MOST_STRAY, _SWING = 0.2, 0.65, 0.08  # from the expected place and heading; bounded, so a track can recover
_KEEP, _START = 0.5, 1.4  # what a hand must earn to be followed, and to be believed at first
_SAME_PALM, _ON_FOREARM, _SAME_FOREARM = 1.0, 2.0, 1.0  # two hands that claim the same pixels
_NEWCOMER = 4.0  # the factor on those unless both are being followed: a new hand needs pixels of its own
_APART = 0.45  # the distance at which two claims stop being the same


class Expectation(NamedTuple):
    """Where a hand that is being tracked should be."""

    place: complex
    spread: float  # pixels
    heading: complex
    trust: float  # 1 for a hand seen on the last frame, and towards 0 for one long hidden
    velocity: complex  # pixels a second


NO_HAND = Expectation(0j, 1.0, 0j, 0.0, 0j)


class Arm(NamedTuple):
    hand: complex
    heading: complex  # of length 1, from the elbow to the hand
    margin: float  # by which its score exceeds what was needed


class _Options(NamedTuple):
    """The N best ways to place one hand, best first. Each is (N,)."""

    places: Array
    headings: Array
    palms: Array  # from 0 to 1
    forearms: Array
    scores: Array
    novelty: Array


def find_arms(evidence: Array, width: float, head_: Head | None, expected: Sequence[Expectation]) -> list[Arm | None]:
    """The arm on the left of the picture and that on the right, of a person whose face is `width` pixels across.

    `evidence` (H, W, 2) uint8 is the probability of skin, and the detail on that skin.
    """
    side = round(_PALM * width) | 1
    coarse = cv2.resize(cv2.blur(evidence, (side, side)), None, fx=CELLS / width, fy=CELLS / width)
    cover, detail = cv2.split(coarse * np.float32(1 / (255 * _FULL)))
    head = head_.place if head_ else None
    if head_ is not None:
        nose = int((head.real + 0.5) / width * CELLS), int((head.imag + 0.5) / width * CELLS)
    own = detail * _DETAIL / np.maximum(cover, 1)
    cover = np.minimum(cover, 1)
    own += cover
    tried = cover > _FAINT / _FULL
    if head is None:
        tried[:2] = tried[-2:] = tried[:, :2] = tried[:, -2:] = False
    cells = np.flatnonzero(tried)
    if not len(cells):
        return [None, None]
    if len(cells) > _MOST_PLACES:
        cells = cells[np.argpartition(own.take(cells), -_MOST_PLACES)[-_MOST_PLACES:]]
    rows, columns = np.divmod(cells, cover.shape[1])
    places = (columns + 1j * rows) / CELLS + (0.5 + 0.5j) * (1 / CELLS - 1 / width)
    palms = cover.take(cells)

    if head is not None:
        cover *= 1 - _oval(cover, nose, 0.7, 1.3, 1 - _OVER_HEAD)
    rays = _rays(cover, rows, columns, 1.0 if head is None else _OFF_PICTURE)
    forearms = rays.sum(axis=0) / len(rays)
    shapes = _FOREARM * palms * forearms - _spill(0.0) @ (rays[1] + rays[2])
    place, spread, heading, trust, _ = np.array(expected).T[..., None]
    trust = trust.real
    turning = _SWING * trust * (1 - (HEADINGS * heading.conj()).real) + (_RAISED if head else _UP) * HEADINGS.imag
    scores = shapes - turning.astype(np.float32)[..., None]  # (2, headings, N)
    strays = np.minimum(_STRAY * np.log1p((np.abs(places * width - place) / spread.real) ** 2), _MOST_STRAY)
    totals = own.take(cells) - _START - trust * (strays + (_KEEP - _START))  # (2, N)
    totals -= (_THROUGH if head else _THROUGH2) * np.minimum(rays[1, :8], rays[1, 8:]).max(axis=0)
    novelty = np.maximum(1 - trust, 2 * strays / _MOST_STRAY - 1)
    if head is not None:
        strain, index = strains(), _about(rows, nose[1]) * (2 * SPAN + 1) + _about(columns, nose[0])
        scores -= strain.sleeved.take(index, axis=2) + rays[2] * strain.bare.take(index, axis=2)
        totals -= (
            _ON_FACE + _BORN_ON_FACE * np.maximum(1 - trust, 2 * strays / _MOST_STRAY - 1)
        ) * strain.on_head.take(index)
    totals += scores.max(axis=1)

    options = []
    for score, total, novel in zip(scores, totals, novelty, strict=True):
        kept = (-total).argsort()[: min(np.count_nonzero(total > 0), _SHORTLIST)]
        turns = score.take(kept, axis=1).argmax(axis=0)
        options.append(
            _Options(places[kept], HEADINGS[turns], palms[kept], forearms[turns, kept], total[kept], novel[kept])
        )
    return [
        None if i is None else Arm(each.places.item(i) * width, each.headings.item(i), each.scores.item(i))
        for i, each in zip(
            _best_pair(
                options[0],
                options[1],
                _WAIVE
                if min(e.trust for e in expected) > 0.9
                and abs(expected[0].place - expected[1].place) < _MEET * width
                and abs(expected[0].velocity - expected[1].velocity) > _PASSING * width
                else 1.0,
            ),
            options,
            strict=True,
        )
    ]


def _oval(grid: Array, centre: tuple[int, int], across: float, down: float, value: float) -> Array:
    axes = round(across * CELLS), round(down * CELLS)
    return cv2.ellipse(np.zeros(grid.shape, np.float32), centre, axes, 0, 0, 360, (value,), cv2.FILLED)


def _about(cells: Array, centre: int) -> Array:
    return np.minimum(np.maximum(cells + (SPAN - centre), 0), 2 * SPAN)


@lru_cache(maxsize=64)
def _ray_offsets(stride: int) -> Array:
    steps = np.round(-np.outer(_ALONG, HEADINGS) * CELLS) + complex(_RIM, _RIM)
    return (steps.imag * stride + steps.real).astype(np.intp)[..., None]


def _rays(cover: Array, rows: Array, columns: Array, off_picture: float) -> Array:
    """(along, headings, N) skin behind each cell, for as long as it is unbroken."""
    padded = off_picture * cv2.copyMakeBorder(cover, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_REPLICATE)
    padded[_RIM:-_RIM, _RIM:-_RIM] = cover
    rays = padded.take(_ray_offsets(padded.shape[1]) + (rows * padded.shape[1] + columns))
    for further in range(1, len(rays)):
        np.minimum(rays[further - 1] + _GAP, rays[further], out=rays[further])
    return rays


@lru_cache
def _spill(ahead: float) -> Array:
    """(headings, rays) cost of skin along each ray that is not the forearm's."""
    alignment = (HEADINGS[:, None] * HEADINGS.conj()).real
    fan = np.maximum(0.3 - alignment, 0)
    return (_BEYOND * fan / fan.sum(axis=1) + ahead / 2 * (alignment < -0.5) / 3).astype(np.float32)


def _best_pair(one: _Options, other: _Options, waive) -> tuple[int | None, int | None]:
    """The option for each hand, or None, with the best total once what they share has been taken off."""
    if not len(one.scores) or not len(other.scores):
        return (0 if len(one.scores) else None), (0 if len(other.scores) else None)
    gap, headings = other.places.item(0) - one.places.item(0), (one.headings.item(0), other.headings.item(0))
    if (
        min(
            abs(_beside(gap, headings[0])),
            abs(_beside(-gap, headings[1])),
            abs(gap + _ALONG[1] * (headings[0] - headings[1])),
        )
        > 2.5 * _APART
    ):
        return 0, 0

    gaps, heading = other.places - one.places[:, None], one.headings[:, None]
    ahead = np.array([gaps * heading.conj(), -gaps * other.headings.conj()])
    on_forearm = np.abs(ahead - np.minimum(np.maximum(ahead.real, -_REACH), -1.0))
    apart = np.array([np.abs(gaps), *on_forearm, np.abs(gaps + _ALONG[1] * (heading - other.headings))], np.float32)
    same_palm, on_one, on_other, same_forearm = np.exp(np.maximum(apart * apart * (-0.5 / _APART**2), -20))
    shared = np.maximum(
        waive * _SAME_PALM * same_palm * np.minimum(one.palms[:, None], other.palms),
        _ON_FOREARM * np.maximum(on_one * one.forearms[:, None] ** 2, on_other * other.forearms**2),
    )
    shared += _SAME_FOREARM * same_forearm * np.minimum(one.forearms[:, None], other.forearms)
    strictness = 1 + (_NEWCOMER - 1) * np.maximum(one.novelty[:, None], other.novelty)
    totals = one.scores[:, None] + other.scores - strictness * shared
    i, j = divmod(int(totals.argmax()), len(other.scores))
    if totals[i, j] > max(one.scores[0], other.scores[0]):
        return i, j
    return (0, None) if one.scores[0] > other.scores[0] else (None, 0)


_REACH = 2.5
_WAIVE, _MEET = 0.2, 0.9
_PASSING = 2.5
_UP = 0.3
_THROUGH, _THROUGH2 = 0.0, 2.0


def _beside(gap: complex, heading: complex) -> complex:
    """From the nearest point of an arm to a place `gap` from its hand."""
    ahead = gap * heading.conjugate()
    return ahead - min(max(ahead.real, -_REACH), 0)
