"""What a person looks like, and how their arms follow their hands."""

from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.simulation.acts import SIDES, Act
from vlmm_ros.simulation.room import Room
from vlmm_ros.simulation.sprites import Canvas, Colour, Sprite, tint

SKIN_TONES = {
    "very_dark": (36, 46, 72),
    "dark": (50, 68, 106),
    "brown": (72, 99, 146),
    "olive": (104, 136, 184),
    "light": (142, 168, 218),
    "very_light": (180, 197, 238),
}
"""Blue, green and red, as a camera might render skin in white light."""

_UPPER_ARM, _FOREARM, _WRIST_TO_HAND = 0.30, 0.26, 0.08  # m; a hand's position is its outline's centre
_HAIR, _TROUSERS = (26, 28, 34), (62, 52, 48)
_DOWN = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True)
class Person:
    """Someone who faces the camera and performs `script`."""

    script: tuple[Act, ...]
    skin: str = "olive"
    sleeves: bool = True  # to the wrist; otherwise the arms are bare from above the elbow
    shirt: tuple[int, int, int] = (128, 88, 46)
    sides: tuple[str, ...] = SIDES  # the hands that are in sight; any other is behind the back
    place: tuple[float, float, float] = (0.12, 0.0, 1.3)  # m; between the shoulders, from the camera at rest

    def __post_init__(self) -> None:
        if self.skin not in SKIN_TONES:
            raise InputError(f"skin must be one of {', '.join(SKIN_TONES)}, not {self.skin!r}")


class Figure:
    """A person's sprites."""

    def __init__(self, person: Person, room: Room, focal: float, rng: np.random.Generator) -> None:
        scale, brightness = focal / person.place[2], 0.6 if room.backlit else 1.0
        skin, shirt = tint(SKIN_TONES[person.skin], brightness), tint(person.shirt, brightness)
        self._sides = person.sides
        self._outward = np.array([-1, 1] if room.table_top else [1, -1])  # along x, for the left and the right arm
        self._torso, self._head = _torso(skin, shirt, scale, rng), _head(skin, scale, rng)
        self._upper_arm = _arm(_UPPER_ARM, (0.052, 0.043), skin, shirt, 1.0 if person.sleeves else 0.5, scale, rng)
        self._forearm = _arm(_FOREARM, (0.042, 0.029), skin, shirt, float(person.sleeves), scale, rng)
        self._hands = [_hand(skin, thumb, 1.5 * scale, rng) for thumb in self._outward]

    def draw_body(self, canvas: Canvas, chest: Array) -> None:
        canvas.place(self._torso, chest, chest + _DOWN)
        canvas.place(self._head, chest - (0, 0.2, 0.04), chest - (0, 0.2, 0.04) + _DOWN)

    def draw_arms(self, canvas: Canvas, chest: Array, hands: Array, earlier: Array) -> None:
        """`hands` (2, 3) are the left and right, and `earlier` is where they were when the shutter opened."""
        shoulders = chest + np.array([(0.17 * outward, 0.04, -0.02) for outward in self._outward])
        elbows = list(map(_elbow, shoulders, hands, self._outward))
        for shoulder, elbow in zip(shoulders, elbows, strict=True):
            canvas.place(self._upper_arm, shoulder, elbow)
        for i in np.argsort(-hands[:, 2]):
            if SIDES[i] in self._sides:
                # The wrist bends so that the camera sees the hand flat on, in line with the forearm's image.
                pointing = np.append(hands[i, :2] - elbows[i][:2] * hands[i, 2] / elbows[i][2], 0)
                wrist = hands[i] - _WRIST_TO_HAND * pointing / np.linalg.norm(pointing)
                canvas.place(self._forearm, elbows[i], wrist)
                canvas.place(self._hands[i], wrist, hands[i], canvas.pixel(hands[i]) - canvas.pixel(earlier[i]))


def _elbow(shoulder: Array, hand: Array, outward: float) -> Array:
    """Of all the places that the bones allow, the one farthest down and out. An arm that is too short stretches."""
    reach, lower_arm = np.linalg.norm(hand - shoulder), _FOREARM + _WRIST_TO_HAND
    axis = (hand - shoulder) / reach
    along = (reach**2 + _UPPER_ARM**2 - lower_arm**2) / (2 * reach)
    sag = np.array([0.6 * outward, 1.0, 0.6])
    sag -= (sag @ axis) * axis
    return shoulder + along * axis + np.sqrt(max(_UPPER_ARM**2 - along**2, 0) / (sag @ sag)) * sag


def _torso(skin: Colour, shirt: Colour, scale: float, rng: np.random.Generator) -> Sprite:
    sprite = Sprite((-0.22, -0.15), (0.22, 1.45), scale)
    for side in (-1, 1):
        sprite.limb((side * 0.085, 0.58), (side * 0.1, 1.38), (0.095, 0.055), _TROUSERS)
    sprite.box((-0.048, -0.14), (0.048, 0), tint(skin, 0.9))
    half = np.array([(0.055, -0.055), (0.17, -0.02), (0.205, 0.04), (0.18, 0.18), (0.165, 0.38), (0.185, 0.56)])
    sprite.polygon(np.concatenate([half, half[::-1] * (-1, 1)]), shirt)
    sprite.ellipse((0, -0.057), (0.05, 0.04), tint(skin, 0.85), (0, 180))
    for y in np.arange(0.03, 0.55, 0.09):
        sprite.ellipse((0, y), (0.005, 0.005), tint(shirt, 1.5))
    sprite.round_off(0.07, 0.035, rng)
    return sprite


def _head(skin: Colour, scale: float, rng: np.random.Generator) -> Sprite:
    sprite = Sprite((-0.1, -0.14), (0.1, 0.125), scale)
    sprite.ellipse((0, -0.035), (0.089, 0.095), _HAIR)
    for side in (-1, 1):
        sprite.ellipse((side * 0.078, 0.012), (0.012, 0.026), tint(skin, (0.92, 0.92, 1.0)))
    sprite.ellipse((0, 0.005), (0.075, 0.11), skin)
    sprite.ellipse((0.004, -0.058), (0.078, 0.06), _HAIR, (168, 360))
    for side in (-1, 1):
        x = side * 0.031
        sprite.ellipse((x, -0.007), (0.02, 0.012), tint(skin, 0.86))
        sprite.ellipse((x, -0.005), (0.013, 0.005), (205, 208, 212))
        sprite.ellipse((x, -0.005), (0.005, 0.005), (30, 34, 44))
        sprite.limb((side * 0.016, -0.026), (side * 0.048, -0.025), (0.002, 0.001), _HAIR)
    sprite.limb((0.005, 0.0), (0.007, 0.03), (0.002, 0.005), tint(skin, 0.9))
    sprite.ellipse((0, 0.037), (0.015, 0.004), tint(skin, 0.72))
    sprite.ellipse((0, 0.062), (0.025, 0.011), tint(skin, (0.74, 0.66, 0.86)), (0, 180))
    sprite.round_off(0.045, 0.015, rng)
    return sprite


def _arm(
    length: float,
    radii: tuple[float, float],
    skin: Colour,
    shirt: Colour,
    clad: float,
    scale: float,
    rng: np.random.Generator,
) -> Sprite:
    """Half an arm, of which the share `clad` is in a sleeve."""
    sprite = Sprite((-0.06, -0.06), (0.06, length + 0.05), scale, length)
    sprite.limb((0, 0), (0, length), radii, skin)
    if clad:
        sprite.limb((0, 0), (0, clad * length), (radii[0] + 0.003, np.interp(clad, (0, 1), radii) + 0.003), shirt)
    sprite.round_off(0.035, 0.035 if clad == 1 else 0.015, rng)
    return sprite


def _hand(skin: Colour, thumb: int, scale: float, rng: np.random.Generator) -> Sprite:
    """An open hand from the wrist down, with its thumb on the side `thumb`, and a margin for motion blur."""
    sprite = Sprite((-0.09, -0.035), (0.09, 0.2), scale, _WRIST_TO_HAND)
    sprite.limb((0, 0.015), (0, 0.06), (0.026, 0.04), skin)
    for x, tip in ((0.029, 0.163), (0.009, 0.174), (-0.011, 0.166), (-0.03, 0.145)):
        sprite.limb((thumb * x, 0.07), (thumb * 1.3 * x, tip), (0.01, 0.0075), skin)
    sprite.limb((thumb * 0.02, 0.035), (thumb * 0.064, 0.092), (0.015, 0.008), skin)
    # Palms hold little pigment, so they differ less between people than faces do.
    sprite.ellipse((0, 0.058), (0.028, 0.032), 0.9 * np.array(skin) + 0.1 * np.array(SKIN_TONES["light"]))
    sprite.round_off(0.008, 0.025, rng)
    return sprite
