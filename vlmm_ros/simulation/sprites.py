"""Flat, shaded shapes that are painted once and then placed in each frame, which is what makes frames cheap."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.frame import Intrinsics

Colour = Sequence[float] | Array  # blue, green, red
Point = tuple[float, float]

_END_ON = 20.0  # px; a limb that looks shorter points at the camera, and its range would change without bound


def tint(colour: Colour, gain: float | Colour) -> Array:
    return np.clip(np.multiply(colour, gain), 0, 255)


def mottle(shape: tuple[int, ...], cell: Point, rng: np.random.Generator) -> Array:
    """(height, width) smooth noise of about unit size, whose features are `cell` pixels wide and high."""
    coarse = rng.standard_normal((int(shape[0] / cell[1]) + 2, int(shape[1] / cell[0]) + 2), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


class Sprite:
    """A transparent sheet that is painted in metres, y down. Its axis runs from (0, 0) to (0, `length`)."""

    def __init__(self, corner: Point, opposite: Point, pixels_per_metre: float, length: float = 1.0) -> None:
        self.corner, self.scale, self.length = corner, pixels_per_metre, length
        width, height = np.ceil(np.subtract(opposite, corner) * pixels_per_metre).astype(int)
        self.pixels = np.zeros((height, width, 4), np.uint8)

    def polygon(self, points: Sequence[Point] | Array, colour: Colour) -> None:
        sixteenths = np.rint(16 * self.scale * (np.array(points) - self.corner)).astype(np.int32)
        cv2.fillPoly(self.pixels, [sixteenths], (*map(float, colour), 255), shift=4)

    def box(self, corner: Point, opposite: Point, colour: Colour) -> None:
        self.polygon([corner, (opposite[0], corner[1]), opposite, (corner[0], opposite[1])], colour)

    def ellipse(self, centre: Point, axes: Point, colour: Colour, degrees: Point = (0, 360)) -> None:
        angles = np.radians(np.linspace(*degrees, 32))
        self.polygon(np.stack([np.cos(angles), np.sin(angles)], axis=1) * axes + centre, colour)

    def limb(self, start: Point, end: Point, radii: Point, colour: Colour) -> None:
        """A tapering bar with round ends."""
        along = np.subtract(end, start)
        across = np.array([-along[1], along[0]]) / np.hypot(*along)
        first, last = radii
        self.polygon([start + first * across, end + last * across, end - last * across, start - first * across], colour)
        self.ellipse(start, (first, first), colour)
        self.ellipse(end, (last, last), colour)

    def light(self, gain: Array) -> None:
        """Multiply the colours by `gain` (height, width)."""
        self.pixels[..., :3] = np.clip(self.pixels[..., :3] * gain[..., None], 0, 255)

    def round_off(self, radius: float, grain: float, rng: np.random.Generator) -> None:
        """Shade the outline as if it curved away over `radius`, lit from the upper left, and texture the surface."""
        inside = cv2.distanceTransform(self.pixels[..., 3], cv2.DIST_L2, 3) / (radius * self.scale)
        height = np.sqrt(1 - (1 - np.minimum(inside, 1)) ** 2)
        slope = np.clip(sum(np.gradient(height)) * radius * self.scale, -1, 1)
        cell = max(1.0, 0.018 * self.scale)
        self.light(0.76 + 0.24 * height + 0.06 * slope + grain * mottle(height.shape, (cell, cell), rng))


@dataclass(frozen=True)
class Canvas:
    """A picture in the making, and its range if that is wanted."""

    intrinsics: Intrinsics
    colour: Array  # (height, width, 4) uint8; the fourth channel only spares each sprite a conversion
    millimetres: Array | None  # (height, width) uint16

    def copy(self, with_range: bool) -> "Canvas":
        ranges = self.millimetres.copy() if with_range and self.millimetres is not None else None
        return Canvas(self.intrinsics, self.colour.copy(), ranges)

    def pixel(self, point: Array) -> complex:
        """u + iv for a point (3,) in the optical frame. Plain complex numbers are far quicker than tiny arrays."""
        x, y, z = point.tolist()
        lens = self.intrinsics
        return complex(lens.fx * x / z + lens.cx, lens.fy * y / z + lens.cy)

    def place(self, sprite: Sprite, start: Array, end: Array, smear: complex = 0) -> None:
        """Paint `sprite` over what is there, with its axis from `start` to `end` (3,), blurred over `smear` pixels."""
        origin, near, far = self.pixel(start), float(start[2]), float(end[2])
        axis = self.pixel(end) - origin or 1j
        # What a pixel to the right and a pixel down on the sprite become. Only its length is foreshortened.
        right = -1j * axis / abs(axis) * self.intrinsics.fx * 2 / (near + far) / sprite.scale
        down = axis / sprite.length / sprite.scale
        first = origin + sprite.scale * (sprite.corner[0] * right + sprite.corner[1] * down)

        rows, columns = sprite.pixels.shape[:2]
        corners = [first + column * right + row * down for column in (0, columns) for row in (0, rows)]
        us, vs = [int(each.real) for each in corners], [int(each.imag) for each in corners]
        left, top = max(min(us), 0), max(min(vs), 0)
        size = min(max(us), self.intrinsics.width) - left, min(max(vs), self.intrinsics.height) - top
        if min(size) <= 0:
            return
        transform = np.array([[right.real, down.real, first.real - left], [right.imag, down.imag, first.imag - top]])
        patch = cv2.warpAffine(sprite.pixels, transform, size, flags=cv2.INTER_NEAREST)
        region, covered = np.s_[top : top + size[1], left : left + size[0]], cv2.extractChannel(patch, 3)
        if max(blur := (int(abs(smear.real)) or 1, int(abs(smear.imag)) or 1)) > 1:
            patch = cv2.blur(patch, blur)
            clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(patch, 3)), cv2.COLOR_GRAY2BGRA)
            cv2.add(patch, cv2.multiply(self.colour[region], clear, scale=1 / 255), self.colour[region])
        else:
            cv2.copyTo(patch, covered, self.colour[region])
        if self.millimetres is not None:
            slope = 1000 * (far - near) * axis / max(abs(axis), _END_ON) ** 2
            by_row = 1000 * near + slope.imag * (np.arange(size[1]) + (top - origin.imag))
            by_column = slope.real * (np.arange(size[0]) + (left - origin.real))
            ramp = by_row.astype(np.int16)[:, None] + by_column.astype(np.int16)
            cv2.copyTo(ramp.view(np.uint16), covered, self.millimetres[region])
