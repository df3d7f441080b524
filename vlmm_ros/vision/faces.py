"""Finds upright faces, which give the size, the colour and the sides of a person.

Nothing here is trained. A head is an oval of edges, unlike its surroundings in colour, with eyes and a mouth darker
than the cheeks and nose.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vlmm_ros.arrays import Array

_WIDTH = 8  # pixels across a face where it is examined, and so across the smallest that is found
_LEAST_SCORE = 3.0  # faces score from here to about 5.5; furniture and hands sometimes pass it, and seldom 4
_STEP = 1.22  # between the sizes that are tried
_WIDEST = 0.5  # of the picture's shorter side
_SHORTLIST = 24
_RIM = 9  # pixels from a face's centre to the edge of what is examined
_MIDDLE = slice(_RIM - 3, _RIM + 4)  # from brow to chin, and from cheek to cheek
_EDGE_NOISE, _SHADE_NOISE = 120.0, 4.0  # squared levels below which a gradient or a pattern means little
_COLOUR_SPREAD = np.array([35, 16, 16], np.float32)  # levels of Y, U and V within one face

# Everything below is drawn in face widths, about the tip of the nose.
_Y, _X = np.mgrid[-_RIM : _RIM + 1, -_RIM : _RIM + 1] / _WIDTH
_OVAL = np.hypot(_X / 0.5, (_Y + 0.12) / 0.68)
_BEARING = np.degrees(np.arctan2(_X, -(_Y + 0.12)))
_NORMAL = np.exp(2j * np.arctan2((_Y + 0.12) / 0.68**2, _X / 0.5**2))  # doubled angles ignore an edge's sign


def _spot(x: float, y: float, across: float, down: float) -> Array:
    return np.exp(-0.5 * (((np.abs(_X) - x) / across) ** 2 + ((_Y - y) / down) ** 2))


def _shading() -> Array:
    eyes, mouth = _spot(0.22, -0.23, 0.13, 0.09), _spot(0, 0.25, 0.16, 0.06)
    nose, cheeks = _spot(0, -0.15, 0.06, 0.2), _spot(0.22, 0.03, 0.14, 0.08)
    pattern = (0.5 * (nose + cheeks - mouth) - eyes)[_MIDDLE, _MIDDLE]
    return ((pattern - pattern.mean()) / (pattern.std() * pattern.size)).astype(np.float32)


def _share(region: Array) -> Array:
    return region / region.sum()


_SHADING = _shading()
# The neck breaks the outline below. Slanting parts count double, as rooms are full of level and upright edges.
_ARCS = {-135: 2, -90: 1, -45: 2, 0: 1, 45: 2, 90: 1, 135: 2}
_ARC_AREAS = np.stack([_share((abs(_OVAL - 1.15) < 0.35) & (abs(_BEARING - at) < 23)).ravel() for at in _ARCS], 1)
_ARC_WEIGHTS = _share(np.array(list(_ARCS.values())))
_ARC_POINTS = [divmod(int(np.argmin(abs(_OVAL - 1.15) + abs(_BEARING - at) / 45)), len(_X)) for at in _ARCS]
_CHEEKS = ((_OVAL < 0.75) & (_Y > -0.15)).ravel()
_INSIDE = _share(_OVAL < 0.85).ravel()
_AROUND = np.stack([_share((abs(_OVAL - 1.47) < 0.23) & (abs(_BEARING - at) < 40)).ravel() for at in (-100, 0, 100)], 1)


class Face(NamedTuple):
    """The tip of the nose and the width from ear to ear, in pixels."""

    u: float
    v: float
    width: float
    score: float


def find_faces(yuv: Array, skin: Array, narrowest: float = _WIDTH, widest: float = math.inf) -> list[Face]:
    """The faces in (3, H, W) planes, best first. `skin` (H, W) uint8 is each pixel's probability of being skin."""
    image, (height, width), scale = cv2.merge([*yuv, skin]), skin.shape, narrowest / _WIDTH
    shortlist = []
    while _WIDTH * scale <= min(_WIDEST * height, _WIDEST * width, widest):
        image = cv2.resize(image, (round(width / scale), round(height / scale)))
        padded = cv2.copyMakeBorder(image, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_REPLICATE)
        for row, column, rough in _likely_places(image):
            face = Face((column + 0.5) * scale - 0.5, (row + 0.5) * scale - 0.5, _WIDTH * scale, rough)
            shortlist.append((face, padded[row : row + len(_X), column : column + len(_X)]))
        scale *= _STEP
    if not shortlist:
        return []
    candidates, patches = zip(*sorted(shortlist, key=lambda each: -each[0].score)[:_SHORTLIST], strict=True)
    # A face low in the picture would leave no room for hands; fists and furniture are found there.
    scores = _examine(np.stack(patches)) - [3 * max(face.v / height - 0.55, 0) for face in candidates]
    faces: list[Face] = []
    for index in np.argsort(-scores):
        if scores[index] >= _LEAST_SCORE and not any(_overlap(candidates[index], other) for other in faces):
            faces.append(_consensus(candidates[index], candidates, scores))
    return faces


def _overlap(one: Face, other: Face) -> bool:
    return math.hypot(one.u - other.u, one.v - other.v) < 0.6 * (one.width + other.width)


def _consensus(best: Face, candidates: Sequence[Face], scores: Array) -> Face:
    """A face is found at several sizes, since skin, hair and skull each have an outline: their weighted mean."""
    u, v, width, _ = np.transpose(candidates)
    same = np.hypot(u - best.u, v - best.v) < 0.3 * np.maximum(width, best.width)
    weights = np.exp(scores[same]) * width[same]
    mean_u, mean_v, mean_width = np.average(np.c_[u, v, width][same], 0, weights).tolist()
    return Face(mean_u, mean_v, mean_width, float(scores[same].max()))


def _likely_places(image: Array) -> list[tuple[int, int, float]]:
    """The row, column and rough score of what may be faces `_WIDTH` across, from a few filters."""
    luma, _, redness, skin = cv2.split(image)
    shade = luma.astype(np.float32)
    variance = cv2.blur(shade * shade, _SHADING.shape) - cv2.blur(shade, _SHADING.shape) ** 2
    score = cv2.filter2D(shade, -1, _SHADING) / np.sqrt(variance + _SHADE_NOISE)
    upright, slanting = (
        cv2.copyMakeBorder(cv2.blur(part, (3, 3)), _RIM, _RIM, _RIM, _RIM, cv2.BORDER_CONSTANT)
        for part in _edge_directions(luma, redness)
    )
    for at, weight, (row, column) in zip(_ARCS, _ARC_WEIGHTS, _ARC_POINTS, strict=True):
        part, sign = (slanting, _NORMAL[row, column].imag) if at % 90 else (upright, _NORMAL[row, column].real)
        shifted = part[row : row + luma.shape[0], column : column + luma.shape[1]]
        cv2.scaleAdd(shifted, math.copysign(3 * weight, sign), score, score)
    peaks = np.flatnonzero(
        (score > 1.0) & (score == cv2.dilate(score, np.ones((3, 3)))) & (cv2.blur(skin, (5, 5)) > 100)
    )
    return [(peak // luma.shape[1], peak % luma.shape[1], score.item(peak)) for peak in peaks.tolist()]


def _examine(patches: Array) -> Array:
    """The score of each of (N, side, side, 4) patches of Y, U, V and skin."""
    count, planes = len(patches), cv2.split(patches.reshape(-1, *patches.shape[2:]))
    upright, slanting = (part.reshape(count, -1) for part in _edge_directions(*planes[:3]))
    arcs = (upright * _NORMAL.real.ravel() + slanting * _NORMAL.imag.ravel()) @ _ARC_AREAS
    outline = 2.5 * arcs @ _ARC_WEIGHTS + 0.5 * arcs.min(axis=1)

    colours = np.array(planes, np.float32).reshape(4, count, -1)
    cheek = colours[..., _CHEEKS].mean(axis=2, keepdims=True)
    alike = 1 / (1 + (((colours[:3] - cheek[:3]) / _COLOUR_SPREAD[:, None, None]) ** 2).sum(axis=0))
    around = alike @ _AROUND
    stands_out = alike @ _INSIDE - around.mean(axis=1) - 0.5 * around.max(axis=1)

    level_edges = -upright.reshape(patches.shape[:3])[:, _MIDDLE, _MIDDLE].mean(axis=(1, 2))
    features = _features(colours[0].reshape(patches.shape[:3])[:, _MIDDLE, _MIDDLE])
    return outline + stands_out + features + 0.7 * level_edges + 0.5 * cheek[3, :, 0] / 255


def _features(luma: Array) -> Array:
    """How much (N, 7, 7) patches, from brow to chin, show two eyes, a nose and a mouth."""
    luma = luma - luma.mean(axis=(1, 2), keepdims=True)
    variance = (luma**2).mean(axis=(1, 2)) + _SHADE_NOISE
    shading = (luma * _SHADING).sum(axis=(1, 2)) / np.sqrt(variance)
    symmetry = (luma * luma[..., ::-1]).mean(axis=(1, 2)) / variance
    sides = (luma[..., [1, 4]] + luma[..., [2, 5]]) / 2
    eyes = (sides[:, 3] - sides[:, 1:3].min(axis=1)).min(axis=1)
    bridge = (luma[:, 1:3, 3:4] - luma[:, 1:3, [1, 5]]).mean(axis=1).min(axis=1)
    middle = luma[..., 2:5].mean(axis=2)
    mouth = (middle[:, 3] + middle[:, 6]) / 2 - middle[:, 4:6].min(axis=1)
    return 1.5 * shading + 0.3 * symmetry + np.tanh(np.c_[eyes, bridge, mouth] / 5) @ (0.5, 0.3, 0.3)


def _edge_directions(*planes: Array) -> tuple[Array, Array]:
    """The cosine and sine of twice the angle of the colour gradient, which fade where there is no clear edge."""
    upright, slanting = np.zeros((2, *planes[0].shape), np.float32)
    for plane in planes:
        across, down = (cv2.Sobel(plane, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
        upright += (across + down) * (across - down)
        slanting += 2 * across * down
    length = cv2.magnitude(upright, slanting) + _EDGE_NOISE
    return upright / length, slanting / length
