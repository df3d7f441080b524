"""Keeps hold of faces between the searches for them, which are too dear for every frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour
from vlmm_ros.vision.background import SAME_PATCH, Background
from vlmm_ros.vision.faces import Face, find_faces
from vlmm_ros.vision.frame import Picture
from vlmm_ros.vision.skin import SkinModel

_SURE = 4.0  # the score of a face that needs no benefit of the doubt
_LIKELY = 3.5  # the score at which what was taken for a hand is a face after all
_SOON, _OFTEN, _SELDOM = 0.25, 1.5, 4.0  # seconds between searches: at first, while in doubt, and when sure
_LIFE, _LONGEST_LIFE = 5.0, 30.0  # seconds that a head lasts unconfirmed for each time it was found, and at most
_ZOOM = 1.5  # of the closer look for a distant face
_DISTANT = 12.0  # pixels across a face that needs it
_CLEAR = 0.9  # the correlation with its usual look above which nothing is in front of a face
_MOST_HEADS = 8


@dataclass(eq=False)
class Head:
    """A face that is being followed. Pixels are complex numbers u + iv."""

    place: complex  # the tip of the nose
    width: float  # pixels
    score: float
    found_at: float
    life: float = _LIFE  # seconds
    obscured: bool = False
    range: float = 0.0  # metres; 0 until depth has shown it

    def draw(self, image: Array, across: float, down: float, value: float) -> Array:
        """Fill the oval about the face that has these semi-axes in face widths."""
        centre = round(self.place.real), round(self.place.imag)
        axes = round(across * self.width), round(down * self.width)
        return cv2.ellipse(image, centre, axes, 0, 0, 360, (value,), cv2.FILLED)

    def mean(self, image: Array, widths: float = 0.6) -> float:
        """Of an (H, W) image over the cheeks."""
        side = math.ceil(widths * self.width)
        return cv2.mean(cv2.getRectSubPix(image, (side, side), (self.place.real, self.place.imag)))[0]

    def is_near(self, places: Sequence[complex], widths: float) -> bool:
        return any(abs(place - self.place) < widths * self.width for place in places)


class Heads:
    """`heads` is every face in view, the surest first."""

    def __init__(self, model: SkinModel) -> None:
        self.heads: list[Head] = []
        self._model = model
        self._searched_at = -math.inf
        self._wait = 0.0

    def hurry(self) -> None:
        """Something suggests a face that is not known: search soon."""
        self._wait = min(self._wait, _SOON)

    def follow(self, background: Background, yuv: Array, hands: Sequence[complex]) -> None:
        """Move each head, and its patch of the background, to where it is in this frame."""
        for head in self.heads:
            low, high = (head.place + corner * head.width for corner in (-0.7 - 1j, 0.7 + 1.1j))
            step, match = background.follow(yuv[0], low, high, reach=max(2, round(head.width / 5)))
            head.place += step
            if match < SAME_PATCH and not head.is_near(hands, 2.0):
                head.life = min(head.life, _OFTEN + self._searched_at - head.found_at)
                self.hurry()

    def search(
        self, t: float, picture: Picture, yuv: Array, cells: Array, hands: Sequence[complex], moving: Array
    ) -> bool:
        """Look for faces if it is time to. True if there is a new one."""
        if t < self._searched_at + self._wait:
            return False
        skin = self._model.table.take(cells)
        self.heads = [head for head in self.heads if head.mean(skin) > 60]
        faces = find_faces(yuv, skin, narrowest=_DISTANT * 0.85)
        if (
            not (faces and faces[0].score > _LIKELY)
            and all(head.width < _DISTANT for head in self.heads)
            or any(head.width < _DISTANT for head in self.heads)
        ):
            faces = sorted(
                faces + self._look_closer(picture, (yuv.shape[2], yuv.shape[1])), key=lambda face: -face.score
            )
        self.heads = [head for head in self.heads if t < head.found_at + head.life or head.is_near(hands, 1.0)]
        known = set(self.heads)
        for face in faces:
            self._take(t, face, moving)
        self.heads = sorted(self.heads, key=lambda head: -head.score)[:_MOST_HEADS]

        sure = bool(self.heads) and all(head.found_at == t for head in self.heads)
        self._searched_at, self._wait = (
            t,
            min(max(3 * self._wait, _OFTEN if sure else _SOON), _SELDOM if sure else _OFTEN),
        )
        return not known.issuperset(self.heads)

    def _look_closer(self, picture: Picture, size: tuple[int, int]) -> list[Face]:
        yuv = colour.log_yuv(picture.bgr((round(_ZOOM * size[0]), round(_ZOOM * size[1]))))
        faces = find_faces(yuv, self._model.table.take(colour.cells(yuv)), widest=_ZOOM * _DISTANT * 0.85)
        return [Face(face.u / _ZOOM, face.v / _ZOOM, face.width / _ZOOM, face.score) for face in faces]

    def _take(self, t: float, face: Face, moving: Array) -> None:
        found = Head(complex(face.u, face.v), face.width, face.score, t)
        if head := next((head for head in self.heads if head.is_near([found.place], 1.2)), None):
            if found.score > head.score - 1:  # a much worse match is a part of the face, or a hand over it
                head.place, head.found_at, head.life = found.place, t, min(head.life + _LIFE, _LONGEST_LIFE)
                head.width, head.score = (head.width + found.width) / 2, (head.score + found.score) / 2
            return
        rivals = max((head.score for head in self.heads), default=0.0)
        if found.mean(moving, 1.5) > 50 and found.score < (
            _SURE + 0.5 if self.heads or found.width < _DISTANT else _LIKELY
        ):
            return
        if found.score >= min(_SURE, rivals + 0.3):
            self.heads = [*(head for head in self.heads if head.score >= _SURE), found]
