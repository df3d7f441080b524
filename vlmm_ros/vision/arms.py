"""Finds a person's two hands in maps of evidence, as the far ends of their forearms.

Every place with some evidence is scored as a hand, for each way in which its forearm could point. Places are complex
numbers u + iv, and lengths are in face widths, so nothing depends on the resolution or on how far away the person is.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.pairing import Options, are_clear, best_pair
from vlmm_ros.vision.posture import CELLS, HEADINGS, strain

_PALM = 0.7  # the side of the square over which evidence is averaged
_FAINT, _FULL = 0.15, 0.7  # the share of a palm that must be skin to be tried, and that counts as whole
_MOST_PLACES, _SHORTLIST = 200, 24
_ALONG = (0.7, 1.25, 1.8, 2.3)  # where a forearm is sampled, back from the hand
_RIM = round(_ALONG[-1] * CELLS)
_GAP = 0.2  # how much evidence may rise again along a forearm, as after a watch
_OFF_PICTURE, _OVER_HEAD = 0.1, 0.4  # how much a forearm counts beyond the edge, and over the head

# Rewards and costs, where a palm full of skin earns 1.
_DETAIL = 3.0  # fingers have edges, and hands move more than arms
_FOREARM = 1.1  # skin behind the hand
_BEYOND = 0.3  # skin that goes on in another direction, as at an elbow
_MORE_DETAIL = 1.5  # with no head to go by, detail must tell a hand from an elbow,
_OUTWARD = 0.6  # and so must a forearm that points away from the middle of the skin
_RAISED, _RAISED_WITHOUT_HEAD = 0.05, 0.3
_ON_FACE, _BORN_ON_FACE = 0.15, 2.0  # a hand may move onto the head, but what first appears there is the head
_STRAY, _MOST_STRAY, _SWING = 0.2, 0.65, 0.08  # from the expected place and heading; bounded, so a track can recover
_KEEP, _START = 0.5, 1.4  # what a hand must earn to be followed, and to be believed at first

_NOT_BEHIND = np.maximum(0.3 - (HEADINGS[:, None] * HEADINGS.conj()).real, 0)  # (headings, rays)
_NOT_BEHIND /= _NOT_BEHIND.sum(axis=1, keepdims=True)


class Expectation(NamedTuple):
    """Where a hand that is being tracked should be."""

    place: complex
    spread: float  # pixels
    heading: complex
    trust: float  # 1 for a hand seen on the last frame, and towards 0 for one long hidden


NO_HAND = Expectation(0j, 1.0, 0j, 0.0)


class Arm(NamedTuple):
    """A hand and its forearm, in pixels."""

    hand: complex
    heading: complex  # of length 1, from the elbow to the hand
    width: float  # of its owner's face
    margin: float = 0.0  # by which its score exceeds what was needed
    bare: float = 0.0  # the share of the forearm that shows skin


def find_arms(
    evidence: Array, width: float, nose: complex | None, expected: Sequence[Expectation], passing: bool = False
) -> list[Arm | None]:
    """The arm on the left of the picture and that on the right, of a person whose face is `width` pixels across.

    `evidence` (2, H, W) uint8 is the probability of skin, and the detail on that skin. Without a `nose`, the order of
    the two means nothing. `passing` says that the hands are about to overlap.
    """
    cover, own = _palms(evidence, width)
    cells = _places_to_try(cover, own, trim=nose is None)
    if not len(cells):
        return [None, None]
    rows, columns = np.divmod(cells, cover.shape[1])
    places = (columns + 1j * rows) / CELLS + (0.5 + 0.5j) * (1 / CELLS - 1 / width)
    palms, own = cover.take(cells), own.take(cells)

    place, spread, heading, trust = np.array(expected).T[..., None]
    trust = trust.real
    strays = np.minimum(_STRAY * np.log1p((np.abs(places * width - place) / spread.real) ** 2), _MOST_STRAY)
    novelties = np.maximum(1 - trust, strays * (2 / _MOST_STRAY) - 1)
    totals = own - _START - trust * (strays + (_KEEP - _START))  # (2, N)
    turning = _SWING * trust * (1 - (HEADINGS * heading.conj()).real)  # (2, headings)

    if nose is None:
        rays = _rays(cover, rows, columns, off_picture=1.0)
        totals += _MORE_DETAIL * (own - palms - 1)
        outward = _OUTWARD * np.tanh(2 * (places.real - palms.dot(places.real) / palms.sum()))
        costs = (turning + _RAISED_WITHOUT_HEAD * HEADINGS.imag)[..., None] + np.outer(HEADINGS.real, outward)
    else:
        column, row = int((nose.real + 0.5) / width * CELLS), int((nose.imag + 0.5) / width * CELLS)
        rays = _rays(cover * _shade(cover.shape, column, row), rows, columns, _OFF_PICTURE)
        costs, on_head = strain(rows - row, columns - column, bare=rays[2])
        costs += (turning + _RAISED * HEADINGS.imag).astype(np.float32)[..., None]
        totals -= (_ON_FACE + _BORN_ON_FACE * novelties) * on_head
    forearms = rays.sum(axis=0) / len(rays)
    scores = _FOREARM * palms * forearms - _BEYOND * (_NOT_BEHIND @ (rays[1] + rays[2])) - costs  # (2, headings, N)
    totals += scores.max(axis=1)

    return _Candidates(places, own, forearms, scores, totals, novelties).best(width, passing)


class _Candidates(NamedTuple):
    """N places, as the hand on either side."""

    places: Array  # (N,)
    palms: Array  # (N,)
    forearms: Array  # (headings, N)
    scores: Array  # (2, headings, N)
    totals: Array  # (2, N) at the best heading, less what is needed
    novelties: Array  # (2, N)

    def best(self, width: float, passing: bool) -> list[Arm | None]:
        one, other = arms = [self._arm(side, i, width) for side, i in enumerate(self.totals.argmax(axis=1).tolist())]
        if not (one and other) or are_clear((other.hand - one.hand) / width, one.heading, other.heading):
            return arms
        lists = [(-total).argsort()[: min(np.count_nonzero(total > 0), _SHORTLIST)] for total in self.totals]
        chosen = best_pair(self._options(0, lists[0]), self._options(1, lists[1]), passing)
        return [None if i is None else self._arm(side, lists[side][i], width) for side, i in enumerate(chosen)]

    def _arm(self, side: int, i: int, width: float) -> Arm | None:
        if (margin := self.totals.item(side, i)) <= 0:
            return None
        heading = self.scores[side, :, i].argmax()
        return Arm(self.places.item(i) * width, HEADINGS.item(heading), width, margin, self.forearms.item(heading, i))

    def _options(self, side: int, kept: Array) -> Options:
        headings = self.scores[side].take(kept, axis=1).argmax(axis=0)
        places, palms, forearms = self.places[kept], self.palms[kept], self.forearms[headings, kept]
        return Options(places, HEADINGS[headings], self.totals[side, kept], palms, forearms, self.novelties[side, kept])


def _palms(evidence: Array, width: float) -> tuple[Array, Array]:
    """For a palm on each cell of the search grid: how much of it is skin, and what it earns by itself."""
    down, across = (_averages(side, round(width, 1)) for side in evidence.shape[1:])
    skin, detail = down @ evidence.astype(np.float32) @ across.T * np.float32(1 / (255 * _FULL))
    cover = np.minimum(skin, 1)
    return cover, cover + _DETAIL * detail / np.maximum(skin, 1)


@lru_cache(maxsize=256)
def _averages(pixels: int, width: float) -> Array:
    """(cells, pixels) weights that average a palm's length about each cell, to a fraction of a pixel."""
    centres = (np.arange(max(round(pixels * CELLS / width), 1)) + 0.5) * width / CELLS - 0.5
    weights = np.clip((_PALM * width + 1) / 2 - np.abs(np.arange(pixels) - centres[:, None]), 0, 1)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _places_to_try(cover: Array, own: Array, trim: bool) -> Array:
    """Flat indices of cells. `trim` leaves out the rim, where an arm's end cannot be told from its way in."""
    tried = cover > _FAINT / _FULL
    if trim:
        tried[:2] = tried[-2:] = tried[:, :2] = tried[:, -2:] = False
    cells = tried.ravel().nonzero()[0]
    if len(cells) > _MOST_PLACES:
        return cells[np.argpartition(own.take(cells), -_MOST_PLACES)[-_MOST_PLACES:]]
    return cells


@lru_cache(maxsize=16)
def _shade(shape: tuple[int, int], column: int, row: int) -> Array:
    """How much a forearm counts on each cell, about a nose on this one."""
    return cv2.ellipse(np.ones(shape, np.float32), (column, row), (CELLS - 1, CELLS + 1), 0, 0, 360, (_OVER_HEAD,), -1)


def _rays(cover: Array, rows: Array, columns: Array, off_picture: float) -> Array:
    """(along, headings, N) skin behind each cell, for as long as it is unbroken."""
    padded = off_picture * cv2.copyMakeBorder(cover, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_REPLICATE)
    padded[_RIM:-_RIM, _RIM:-_RIM] = cover
    rays = padded.take(_ray_offsets(padded.shape[1]) + (rows * padded.shape[1] + columns))
    for further in range(1, len(rays)):
        np.minimum(rays[further - 1] + _GAP, rays[further], out=rays[further])
    return rays


@lru_cache(maxsize=64)
def _ray_offsets(stride: int) -> Array:
    steps = np.round(-np.outer(_ALONG, HEADINGS) * CELLS) + complex(_RIM, _RIM)
    return (steps.imag * stride + steps.real).astype(np.intp)[..., None]
