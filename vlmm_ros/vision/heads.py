"""Keeps hold of faces between the searches for them, which are too dear for every frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vlmm_ros.arrays import Array
from vlmm_ros.vision import colour
from vlmm_ros.vision.background import Background
from vlmm_ros.vision.drawing import Oval, mean_about, ovals, pixel
from vlmm_ros.vision.egomotion import carried
from vlmm_ros.vision.faces import Face, find_faces
from vlmm_ros.vision.frame import Picture
from vlmm_ros.vision.skin import SkinModel

LIKELY, _SURE, _CERTAIN = 3.5, 4.0, 4.5
"""Scores of a face: that may be relied on; that may be a bystander's; that may be one where a hand was thought."""

WHOLE, CHEEKS = (0.65, 1.15), (0.35, 0.45)
"""Semi-axes about the nose, in face widths. The whole head includes the neck."""

_SOON, _OFTEN, _SELDOM = 0.245, 1.49, 3.99  # seconds between searches: at first, while in doubt, and when sure
_LIFE, _LONGEST_LIFE = 5.0, 30.0  # seconds that a head lasts unconfirmed for each time it was found, and at most
_DISTANT = 10.2  # pixels across; a smaller face is looked for in a larger copy of the picture
_SMALL = 13.0  # beside a face that is smaller than this, there may be distant ones
_ZOOM = 1.5
_PATCH = -0.7 - 1j, 0.7 + 1.1j  # the corners of what is followed, in face widths
_SKIN, _MOVING = 60, 50  # mean levels at which a face is still skin, and at which it lies on a moving arm
_MOST_HEADS = 8


@dataclass(eq=False)
class Head:
    """A face that is being followed."""

    place: complex  # the tip of the nose, u + iv
    width: float  # pixels
    score: float
    found_at: float
    life: float = _LIFE  # seconds from `found_at`
    obscured: bool = False  # a hand is near, and the face does not look as it did
    range: float = 0.0  # metres; 0 until depth has shown it

    def oval(self, semi_axes: tuple[float, float]) -> Oval:
        return pixel(self.place), pixel(complex(*semi_axes) * self.width)

    def is_near(self, places: Sequence[complex], widths: float) -> bool:
        return any(abs(place - self.place) < widths * self.width for place in places)


class Heads:
    """`heads` is every face in view, the surest first."""

    def __init__(self, model: SkinModel, shape: tuple[int, ...], several: bool) -> None:
        self.heads: list[Head] = []
        self._model, self._shape = model, shape
        self._rival = LIKELY if several else _SURE  # the score at which a face may stand beside another
        self._searched_at = -math.inf
        self._wait = 0.0

    def mask(self, semi_axes: tuple[float, float] = WHOLE) -> Array:
        """(H, W) uint8, 255 on an oval about each face. It is shared: do not draw on it."""
        return ovals(self._shape, tuple(head.oval(semi_axes) for head in self.heads))

    def hurry(self) -> None:
        """Something suggests a face that is not known: search soon."""
        self._wait = min(self._wait, _SOON)

    def follow(self, background: Background, luma: Array, turn: Array | None, hands: Sequence[complex]) -> None:
        """Move each head, and its patch of the background, with the camera's turn and then with its own motion."""
        for head in self.heads:
            if turn is not None:
                head.place = carried(turn, head.place)
            low, high = (head.place + corner * head.width for corner in _PATCH)
            step = background.follow(luma, low, high, reach=max(2, round(head.width / 4)))
            if step is not None:
                head.place += step
            elif not head.is_near(hands, 2.0):
                head.life = min(head.life, self._searched_at + _OFTEN - head.found_at)
                self.hurry()

    def search(self, t: float, picture: Picture, yuv: Array, moving: Array, hands: Sequence[complex]) -> bool:
        """Look for faces if it is time to, and say whether there is a new one. `moving` (H, W) is skin that moves."""
        if t < self._searched_at + self._wait:
            return False
        skin = self._model.probability(yuv)
        self.heads = [
            head
            for head in self.heads
            if mean_about(skin, head.place, 0.6 * head.width) > _SKIN
            and (t < head.found_at + head.life or head.is_near(hands, 1.0))
        ]
        known, faces = set(self.heads), find_faces(yuv, skin, narrowest=_DISTANT)
        widths = [head.width for head in known] + [face.width for face in faces if face.score >= LIKELY]
        if min(widths, default=0.0) < _SMALL:
            faces = sorted(faces + self._look_closer(picture), key=lambda face: -face.score)
        for face in faces:
            self._take(Head(complex(face.u, face.v), face.width, face.score, t), moving)
        self.heads = sorted(self.heads, key=lambda head: -head.score)[:_MOST_HEADS]

        shortest, longest = (_OFTEN, _SELDOM) if any(head.found_at == t for head in self.heads) else (_SOON, _OFTEN)
        self._searched_at, self._wait = t, min(max(3 * self._wait, shortest), longest)
        return not known.issuperset(self.heads)

    def _look_closer(self, picture: Picture) -> list[Face]:
        yuv = colour.log_yuv(picture.bgr((round(_ZOOM * self._shape[1]), round(_ZOOM * self._shape[0]))))
        faces = find_faces(yuv, self._model.probability(yuv), widest=_ZOOM * _DISTANT)
        return [Face(face.u / _ZOOM, face.v / _ZOOM, face.width / _ZOOM, face.score) for face in faces]

    def _take(self, found: Head, moving: Array) -> None:
        if head := next((head for head in self.heads if head.is_near([found.place], 1.2)), None):
            if found.score > head.score - 1:  # a much worse match is a part of the face, or a hand over it
                head.place, head.found_at, head.life = (
                    found.place,
                    found.found_at,
                    min(head.life + _LIFE, _LONGEST_LIFE),
                )
                head.width, head.score = (head.width + found.width) / 2, (head.score + found.score) / 2
            return
        # A doubtful face is believed only for want of a better one, and never on what may be a fist.
        needed = min(self._rival, max((head.score for head in self.heads), default=0.0) + 0.3)
        if mean_about(moving, found.place, 1.5 * found.width) > _MOVING:
            needed = _CERTAIN if self.heads or found.width < _SMALL else LIKELY
        if found.score >= needed:
            self.heads = [*(head for head in self.heads if head.score >= self._rival), found]
