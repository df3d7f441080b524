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
from vlmm_ros.vision.pairing import Options, best_pair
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
_THROUGH = 2.0  # skin on two opposite sides; with no body to go by, a hand is known only by being an end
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

    `evidence` (H, W, 2) uint8 is the probability of skin, and the detail on that skin. Without a `nose`, the order of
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
        totals -= _THROUGH * rays[1].reshape(2, -1, len(cells)).min(axis=0).max(axis=0)
        costs = (turning + _RAISED_WITHOUT_HEAD * HEADINGS.imag)[..., None]
    else:
        column, row = int((nose.real + 0.5) / width * CELLS), int((nose.imag + 0.5) / width * CELLS)
        shade = cv2.ellipse(np.ones_like(cover), (column, row), (CELLS - 1, CELLS + 1), 0, 0, 360, (_OVER_HEAD,), -1)
        rays = _rays(cover * shade, rows, columns, _OFF_PICTURE)
        costs, on_head = strain(rows - row, columns - column, bare=rays[2])
        costs += (turning + _RAISED * HEADINGS.imag).astype(np.float32)[..., None]
        totals -= (_ON_FACE + _BORN_ON_FACE * novelties) * on_head
    forearms = rays.sum(axis=0) / len(rays)
    scores = _FOREARM * palms * forearms - _BEYOND * (_NOT_BEHIND @ (rays[1] + rays[2])) - costs  # (2, headings, N)
    totals += scores.max(axis=1)

    options = []
    for score, total, novelty in zip(scores, totals, novelties, strict=True):
        kept = (-total).argsort()[: min(np.count_nonzero(total > 0), _SHORTLIST)]
        best = score.take(kept, axis=1).argmax(axis=0)
        options.append(
            Options(places[kept], HEADINGS[best], total[kept], own[kept], forearms[best, kept], novelty[kept])
        )
    chosen = best_pair(options[0], options[1], passing)
    return [None if i is None else _arm(each, i, width) for i, each in zip(chosen, options, strict=True)]


def _arm(options: Options, i: int, width: float) -> Arm:
    place, heading, score, _, forearm, _ = (each.item(i) for each in options)
    return Arm(place * width, heading, width, score, forearm)


def _palms(evidence: Array, width: float) -> tuple[Array, Array]:
    """For a palm on each cell of the search grid: how much of it is skin, and what it earns by itself."""
    side = round(_PALM * width) | 1
    coarse = cv2.resize(cv2.blur(evidence, (side, side)), None, fx=CELLS / width, fy=CELLS / width)
    skin, detail = cv2.split(coarse * np.float32(1 / (255 * _FULL)))
    cover = np.minimum(skin, 1)
    return cover, cover + _DETAIL * detail / np.maximum(skin, 1)


def _places_to_try(cover: Array, own: Array, trim: bool) -> Array:
    """Flat indices of cells. `trim` leaves out the rim, where an arm's end cannot be told from its way in."""
    tried = cover > _FAINT / _FULL
    if trim:
        tried[:2] = tried[-2:] = tried[:, :2] = tried[:, -2:] = False
    cells = tried.ravel().nonzero()[0]
    if len(cells) > _MOST_PLACES:
        return cells[np.argpartition(own.take(cells), -_MOST_PLACES)[-_MOST_PLACES:]]
    return cells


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
