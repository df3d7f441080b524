"""The backdrop, with furniture in the colours of skin, and the pillar in front."""

from dataclasses import dataclass

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.simulation.sprites import Canvas, Sprite, mottle, tint
from vlmm_ros.vision.frame import Intrinsics

PILLAR_RANGE = 0.7
PILLAR_SPAN = (-0.385, -0.222)
"""Metres from the camera at rest to the pillar, and to its two edges along x."""

_WALL_RANGE, _FURNITURE_RANGE, _TABLE_RANGE = 3.0, 2.6, 1.32
_PINE, _CLAY, _WALNUT, _GREY = (120, 170, 214), (98, 122, 184), (54, 74, 114), (150, 142, 136)


@dataclass(frozen=True)
class Room:
    """Where the scene is set."""

    pillar: bool = False
    skin_coloured: bool = True  # furniture of wood and clay; otherwise it is grey
    table_top: bool = False  # looking down at a table, with only arms in view
    backlit: bool = False  # the room is bright and the people are dim


def backdrop(room: Room, lens: Intrinsics, rng: np.random.Generator) -> Canvas:
    """All that is behind the people, as far as `lens` sees."""
    shape = lens.height, lens.width
    canvas = Canvas(lens, np.zeros((*shape, 4), np.uint8), np.zeros(shape, np.uint16))
    layers = [(_table, _TABLE_RANGE)] if room.table_top else [(_wall, _WALL_RANGE), (_furniture, _FURNITURE_RANGE)]
    for paint, distance in layers:
        x, y = (np.array(lens[:2]) / 2 + 2) / lens.fx * distance
        sprite = Sprite((-x, -y), (x, y), lens.fx / distance)
        paint(sprite, room, rng)
        canvas.place(sprite, np.array([0, 0, distance]), np.array([0, 1, distance]))
    cv2.convertScaleAbs(canvas.colour, canvas.colour, 1.35 if room.backlit else 1.0)
    return canvas


def pillar(lens: Intrinsics, rng: np.random.Generator) -> Sprite:
    """A concrete column, to be placed at `PILLAR_RANGE` with its axis on the camera's."""
    y = (lens.height / 2 + 2) / lens.fx * PILLAR_RANGE
    sprite = Sprite((PILLAR_SPAN[0], -y), (PILLAR_SPAN[1], y), lens.fx / PILLAR_RANGE)
    sprite.pixels[:] = (172, 166, 160, 255)
    around = np.sin(np.linspace(0.5, 2.9, sprite.pixels.shape[1]))
    sprite.light(0.55 + 0.45 * around + _grain(sprite, 0.004, 0.004, rng) + _grain(sprite, 0.03, 0.1, rng))
    return sprite


def _grain(sprite: Sprite, width: float, height: float, rng: np.random.Generator) -> Array:
    """Faint texture whose features have the given size in metres."""
    return 0.02 * mottle(sprite.pixels.shape, (max(1, width * sprite.scale), max(1, height * sprite.scale)), rng)


def _wall(sprite: Sprite, room: Room, rng: np.random.Generator) -> None:
    sprite.pixels[:] = (190, 192, 184, 255)
    sprite.box((-20, 1.25), (20, 20), (104, 98, 92))
    sprite.box((-20, 1.17), (20, 1.25), (222, 224, 224))
    for x in (-4.3, -1.05, 2.9):  # windows, the outer two for a camera that pans
        sprite.box((x, -1.2), (x + 0.9, -0.15), (232, 234, 234))
        for left, top in ((0.04, -1.16), (0.47, -1.16), (0.04, -0.655), (0.47, -0.655)):
            sprite.box((x + left, top), (x + left + 0.39, top + 0.465), (238, 212, 176))
    for x in (-2.9, 0.85):  # pictures
        sprite.box((x, -1.15), (x + 0.7, -0.65), (50, 48, 46))
        sprite.box((x + 0.03, -1.12), (x + 0.67, -0.68), (206, 190, 160))
        sprite.polygon(
            [(x + 0.03, -0.68), (x + 0.25, -1.0), (x + 0.42, -0.8), (x + 0.67, -0.92), (x + 0.67, -0.68)], (92, 118, 72)
        )
    sprite.light(1 + _grain(sprite, 0.02, 0.02, rng) / 2 + 1.5 * _grain(sprite, 0.9, 0.9, rng))


def _furniture(sprite: Sprite, room: Room, rng: np.random.Generator) -> None:
    pine, clay, walnut = (_PINE, _CLAY, _WALNUT) if room.skin_coloured else (_GREY, tint(_GREY, 0.8), tint(_GREY, 0.5))
    for x in (-1.0, 2.1):  # chests of drawers, each with a pot the size of a hand
        sprite.box((x, 0.3), (x + 0.85, 1.2), pine)
        for y in (0.35, 0.63, 0.91):
            sprite.box((x + 0.04, y), (x + 0.81, y + 0.24), tint(pine, 0.92))
            sprite.ellipse((x + 0.425, y + 0.12), (0.02, 0.02), (60, 60, 60))
        for lean in np.linspace(-0.16, 0.16, 5):
            sprite.limb((x + 0.32, 0.1), (x + 0.32 + lean, -0.25 + abs(lean)), (0.008, 0.025), (62, 116, 58))
        sprite.polygon([(x + 0.21, 0.06), (x + 0.43, 0.06), (x + 0.39, 0.3), (x + 0.25, 0.3)], clay)
    for x in (-2.6, 0.9):  # bookcases
        sprite.box((x, -0.45), (x + 0.7, 1.2), walnut)
        for y in np.arange(-0.1, 1.2, 0.4):
            sprite.box((x + 0.04, y - 0.31), (x + 0.66, y), tint(walnut, 0.6))
            for left in x + 0.05 + 0.055 * np.arange(rng.integers(5, 11)):
                cover = rng.uniform((90, 70, 40), (190, 160, 100))
                sprite.box((left, y - rng.uniform(0.18, 0.28)), (left + 0.045, y), cover)
    sprite.light(1 + 2 * _grain(sprite, 0.25, 0.012, rng))


def _table(sprite: Sprite, room: Room, rng: np.random.Generator) -> None:
    sprite.pixels[:] = (*(_PINE if room.skin_coloured else _GREY), 255)
    sprite.light(1 + 2.5 * _grain(sprite, 0.3, 0.008, rng))
    sprite.box((-0.45, -0.3), (0.62, 0.45), (84, 104, 58))  # a cutting mat
    sprite.polygon([(-0.75, -0.5), (-0.55, -0.54), (-0.5, -0.26), (-0.7, -0.22)], (232, 234, 234))
    sprite.ellipse((0.55, -0.45), (0.05, 0.05), (170, 110, 50))
    sprite.light(1 + _grain(sprite, 0.01, 0.01, rng))
