"""Finds a person's two hands in a map of evidence, as the far ends of their forearms.

Every place with some evidence is scored as a hand, for each way in which its forearm could point. The two hands are
then chosen together, so that they explain different pixels. Places are complex numbers u + iv, and lengths are in
face widths (about 15 cm), so nothing depends on the resolution or on how far away the person is.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array

SIDES = (-1, 1)
"""The arm on the left of the picture, and the one on its right."""

# The search grid.
_CELLS = 4  # in a face width
_PALM = 0.7  # the side of the square over which evidence is averaged
_FAINT, _FULL = 0.15, 0.7  # the share of a palm that must be skin to be tried, and that counts as whole
_MOST_PLACES, _SHORTLIST = 400, 40
_HEADINGS = np.exp(2j * np.pi * np.arange(16) / 16).astype(np.complex64)  # from the elbow to the hand
_ALONG = np.array([0.7, 1.25, 1.8, 2.3])  # where a forearm is sampled, back from the hand
_RIM = round(_ALONG[-1] * _CELLS)
_GAP = 0.2  # how much evidence may rise again along a forearm, as after a watch
_OFF_PICTURE, _ON_HEAD = 0.25, 0.4  # how much a forearm counts beyond the edge, and over the head
_FAN = np.maximum(0.3 - (_HEADINGS[:, None] * _HEADINGS.conj()).real, 0)  # the directions that are not behind a hand
_FAN /= _FAN.sum(axis=0)

# The body, about the tip of the nose, for the arm on the right of the picture.
_SHOULDER, _ELBOW, _UPPER_ARM = 1.2 + 1.5j, 1.6 + 3.4j, 2.2
_SLEEVED, _BARE = 1.2, 2.2  # from hand to elbow: unseen, a forearm may be foreshortened

# Rewards and costs, where a palm full of skin earns 1.
_DETAIL = 2.0  # fingers have edges, and hands move more than arms
_FOREARM = 1.1  # skin behind the hand
_BEYOND = 0.5  # skin that goes on in any other direction, as at an elbow
_RAISED = 0.1
_ELBOW_AWAY, _ELBOW_INWARD, _OVERREACH, _MOST_STRAIN = 0.03, 0.4, 0.15, 1.0
_OWN_SIDE = 0.03
_ON_FACE = 0.15
_STRAY, _MOST_STRAY, _SWING = 0.2, 0.4, 0.08  # from the expected place and heading
_SAME_PALM, _SAME_FOREARM, _ON_FOREARM = 1.2, 1.0, 0.8  # two hands that claim the same pixels
_APART = 0.45
_KEEP, _START = 0.6, 1.2  # what a hand must earn to be followed, and to be believed at first


class Expectation(NamedTuple):
    """Where a hand that is being tracked should be."""

    place: complex
    spread: float  # pixels
    heading: complex
    trust: float  # 1 for a hand seen on the last frame, and towards 0 for one long hidden


class Arm(NamedTuple):
    hand: complex
    heading: complex  # of length 1, from the elbow to the hand
    margin: float  # by which its score exceeds what was needed


class _Options(NamedTuple):
    """N ways to place one hand."""

    places: Array  # (N,) in face widths
    headings: Array  # (N,), or (N, headings) while each is still open; likewise the rest
    palms: Array
    forearms: Array
    scores: Array


def find_arms(
    skin: Array, detail: Array, width: float, head: complex | None, expected: Sequence[Expectation | None]
) -> list[Arm | None]:
    """The arm for each of `SIDES`, from (H, W) uint8 maps, for a person whose face is `width` pixels across."""
    grid = _coarse(skin, width)
    cells = np.flatnonzero(grid > 255 * _FAINT)
    if not len(cells):
        return [None, None]
    cover = np.minimum(grid * np.float32(1 / (255 * _FULL)), 1)
    palms = cover.take(cells)
    own = palms + _DETAIL * _coarse(detail, width).take(cells) / np.maximum(grid.take(cells), np.float32(255 * _FULL))
    if len(cells) > _MOST_PLACES:
        best = np.argpartition(-own, _MOST_PLACES)[:_MOST_PLACES]
        cells, palms, own = cells[best], palms[best], own[best]
    rows, columns = np.divmod(cells, grid.shape[1])
    places = ((columns + 1j * rows + 0.5 + 0.5j) / _CELLS - (0.5 + 0.5j) / width).astype(np.complex64)

    if head is not None:
        head /= width
        centre = round(head.real * _CELLS), round(head.imag * _CELLS)
        cover *= cv2.ellipse(np.ones_like(cover), centre, (_CELLS - 1, _CELLS + 1), 0, 0, 360, (_ON_HEAD,), cv2.FILLED)
    rays = _rays(cover, rows, columns)
    forearms = rays.mean(axis=0)
    shapes = own + _FOREARM * forearms * palms - _BEYOND * (_FAN.T @ (rays[1] + rays[2]))
    shapes -= _RAISED * _HEADINGS.imag[:, None]
    lengths = _SLEEVED + (_BARE - _SLEEVED) * rays[2]

    options = []
    for side, expectation in zip(SIDES, expected, strict=True):
        scores = shapes - _doubt(places, width, expectation)
        if head is not None:
            scores -= _strain(places - head, lengths, side, tracked=expectation.trust if expectation else 0.0)
        totals = scores.max(axis=0)
        kept = np.argsort(-totals)[: min(np.count_nonzero(totals > 0), _SHORTLIST)]
        turns = scores[:, kept].argmax(axis=0)
        options.append(_Options(places[kept], _HEADINGS[turns], palms[kept], forearms[turns, kept], totals[kept]))
    return [
        None if i is None else Arm(complex(each.places[i]) * width, complex(each.headings[i]), float(each.scores[i]))
        for i, each in zip(_best_pair(*options), options, strict=True)
    ]


def _coarse(image: Array, width: float) -> Array:
    side = round(_PALM * width) | 1
    return cv2.resize(cv2.blur(image, (side, side)), None, fx=_CELLS / width, fy=_CELLS / width)


@lru_cache(maxsize=64)
def _ray_offsets(stride: int) -> Array:
    steps = np.round(-_ALONG[:, None] * _CELLS * _HEADINGS)
    return (steps.imag * stride + steps.real).astype(np.intp)[..., None]


def _rays(cover: Array, rows: Array, columns: Array) -> Array:
    """(along, headings, N) skin behind each cell, for as long as it is unbroken."""
    padded = _OFF_PICTURE * cv2.copyMakeBorder(cover, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_REPLICATE)
    padded[_RIM:-_RIM, _RIM:-_RIM] = cover
    rays = padded.take(_ray_offsets(padded.shape[1]) + ((rows + _RIM) * padded.shape[1] + columns + _RIM))
    for nearer, further in zip(rays, rays[1:], strict=False):
        np.minimum(nearer + _GAP, further, out=further)
    return rays


def _doubt(places: Array, width: float, expected: Expectation | None) -> Array | float:
    """(headings, N) cost of believing in a hand at each place. It is bounded, so that a wrong track can recover."""
    if expected is None:
        return _START
    strays = np.abs(places - expected.place / width) * (width / expected.spread)
    swings = 1 - (_HEADINGS * expected.heading.conjugate()).real
    tracked = _KEEP + np.minimum(_STRAY * np.log1p(strays**2), _MOST_STRAY) + _SWING * swings[:, None]
    return _START + expected.trust * (tracked - _START)


def _strain(places: Array, lengths: Array, side: int, tracked: float) -> Array:
    """(headings, N) cost of the pose that puts this side's hand at each place, relative to the face."""
    outward, down = side * places.real, places.imag
    elbow_out = outward - lengths * (side * _HEADINGS.real[:, None])
    elbow_down = down - lengths * _HEADINGS.imag[:, None]
    upper_arms = cv2.magnitude(elbow_out - _SHOULDER.real, elbow_down - _SHOULDER.imag)
    strain = (
        _ELBOW_AWAY * ((elbow_out - _ELBOW.real) ** 2 + (elbow_down - _ELBOW.imag) ** 2)
        + _ELBOW_INWARD * np.maximum(1 - elbow_out, 0)
        + _OVERREACH * np.maximum(upper_arms - _UPPER_ARM, 0) ** 2
    )
    # A hand may move onto the head, but what first appears there is the head itself.
    on_head = np.minimum(np.maximum(4 - 3 * np.hypot(outward / 0.65, (down - 0.1) / 1.1), 0), 1)
    return np.minimum(strain, _MOST_STRAIN) + ((_ON_FACE + 2 * (1 - tracked)) * on_head - _OWN_SIDE * np.tanh(outward))


def _best_pair(one: _Options, other: _Options) -> tuple[int | None, int | None]:
    """The option for each hand, or None, with the best total once what they share has been taken off."""
    totals = np.zeros((len(one.scores) + 1, len(other.scores) + 1), np.float32)
    totals[:-1] += one.scores[:, None]
    totals[:, :-1] += other.scores
    if len(one.scores) and len(other.scores):
        gaps, headings = other.places - one.places[:, None], one.headings[:, None]
        on_forearm = np.maximum(_on_forearm(gaps * headings.conj()), _on_forearm(-gaps * other.headings.conj()))
        palms = np.maximum(_SAME_PALM * _close(gaps), _ON_FOREARM * on_forearm)
        forearms = _SAME_FOREARM * _close(gaps - _ALONG[1].item() * (other.headings - headings))
        totals[:-1, :-1] -= palms * np.minimum(one.palms[:, None], other.palms)
        totals[:-1, :-1] -= forearms * np.minimum(one.forearms[:, None], other.forearms)
    i, j = divmod(int(totals.argmax()), totals.shape[1])
    return (i if i < len(one.scores) else None), (j if j < len(other.scores) else None)


def _close(gaps: Array) -> Array:
    return np.exp(np.maximum(np.abs(gaps) ** 2 * (-0.5 / _APART**2), -20))


def _on_forearm(places: Array) -> Array:
    """For places relative to a hand that points along the real axis."""
    return _close(places - np.minimum(np.maximum(places.real, -2.5), -1.0))
