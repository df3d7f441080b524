"""Flat, shaded shapes that are painted once and then placed in each frame, which is what makes frames cheap."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.vision.frame import Intrinsics

Colour = Sequence[float] | Array  # blue, green, red
Point = tuple[float, float]


def tint(colour: Colour, gain: float | Colour) -> Array:
    return np.clip(np.multiply(colour, gain), 0, 255)


def mottle(shape: tuple[int, ...], cell: Point, rng: np.random.Generator) -> Array:
    """(height, width) smooth noise of about unit size, whose features are `cell` pixels wide and high."""
    coarse = rng.standard_normal((int(shape[0] / cell[1]) + 2, int(shape[1] / cell[0]) + 2), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


class Sprite:
    """A transparent sheet that is painted in metres, y down. Its axis runs from (0, 0) to (0, `length`)."""

    def __init__(self, corner: Point, opposite: Point, pixels_per_metre: float, length: float = 1.0) -> None:
        self.corner, self.scale, self.length = np.array(corner), pixels_per_metre, length
        width, height = np.ceil((opposite - self.corner) * pixels_per_metre).astype(int)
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

    def pixel(self, point: Array) -> Array:
        """(2,) for a point (3,) in the optical frame."""
        lens = self.intrinsics
        return point[:2] / point[2] * (lens.fx, lens.fy) + (lens.cx, lens.cy)

    def place(self, sprite: Sprite, start: Array, end: Array, smear: Array | None = None) -> None:
        """Paint `sprite` over what is there, with its axis from `start` to `end` (3,), blurred over `smear` pixels."""
        origin = self.pixel(start)
        along = self.pixel(end) - origin
        span = max(float(np.hypot(*along)), 1e-6)
        across = np.array([along[1], -along[0]]) / span * self.intrinsics.fx * 2 / (start[2] + end[2])
        linear = np.stack([across, along / sprite.length], axis=1)
        origin_of_sheet, linear = origin + linear @ sprite.corner, linear / sprite.scale

        rows, columns = sprite.pixels.shape[:2]
        corners = origin_of_sheet + np.array([(0, 0), (columns, 0), (0, rows), (columns, rows)]) @ linear.T
        left, top = np.maximum(corners.min(axis=0), 0).astype(int).tolist()
        right, bottom = np.minimum(corners.max(axis=0), self.intrinsics[:2]).astype(int).tolist()
        if right <= left or bottom <= top:
            return
        transform = np.column_stack([linear, origin_of_sheet - (left, top)])
        patch = cv2.warpAffine(sprite.pixels, transform, (right - left, bottom - top), flags=cv2.INTER_NEAREST)
        region, covered = np.s_[top:bottom, left:right], cv2.extractChannel(patch, 3)
        if smear is None:
            cv2.copyTo(patch, covered, self.colour[region])
        else:
            patch = cv2.blur(patch, np.maximum(np.abs(smear), 1).astype(int).tolist())
            clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(patch, 3)), cv2.COLOR_GRAY2BGRA)
            cv2.add(patch, cv2.multiply(self.colour[region], clear, scale=1 / 255), self.colour[region])
        if self.millimetres is not None:
            per_u, per_v = 1000 * (end[2] - start[2]) * along / max(span, 20.0) ** 2
            by_row = 1000 * start[2] + per_v * (np.arange(top, bottom) - origin[1])
            by_column = per_u * (np.arange(left, right) - origin[0])
            ramp = by_row.astype(np.int16)[:, None] + by_column.astype(np.int16)
            cv2.copyTo(ramp.view(np.uint16), covered, self.millimetres[region])
