"""The debug view: what the tracker and the recognisers make of a frame, drawn over it."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.trails import Trails, colour_of
from vlmm_ros.tracking.types import Ellipse, Forecast, Forecasts, Gesture, Hand, Hands, State
from vlmm_ros.vision.frame import Frame
from vlmm_ros.vision.geometry import Camera

TRAIL_SECONDS = 1.5
GESTURE_SECONDS = 2.0  # for which a gesture stays on show

_SIGMAS_90 = math.sqrt(-2 * math.log(0.1))  # the ellipse that holds 90 % of a Gaussian in two dimensions
_REGIONS = 8  # ellipses of uncertainty along one forecast
_SKIN_TINT = (0, 70, 0, 0)
_DARK, _WHITE = (24, 24, 24), (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FAR = 20_000  # pixels; OpenCV overflows on what lies much farther outside the picture

Colour = tuple[int, ...]


class Overlay:
    """Call `draw` once a frame. A seen trail is a line, a predicted one is dots, and a forecast is a white-cored line,
    inside its shaded 90 % region while the hand is hidden. `mirrored` is the tracker's parameter of that name."""

    def __init__(self, mirrored: bool = False) -> None:
        self._mirrored = mirrored
        self._trails = Trails(TRAIL_SECONDS)
        self._gestures: deque[Gesture] = deque(maxlen=3)

    def draw(
        self,
        frame: Frame,
        hands: Hands,
        forecasts: Forecasts | None = None,
        gestures: Iterable[Gesture] = (),
        mask: Array | None = None,
    ) -> Array:
        """A new BGR image. `gestures` are those just announced, and `mask` is the skin mask at any size."""
        self._trails.update(hands)
        self._gestures.extend(gestures)
        sheet = _Sheet(frame.picture.bgr().copy(), Camera.of(frame, self._mirrored))
        if mask is not None:
            cv2.add(
                sheet.image,
                _SKIN_TINT,
                sheet.image,
                cv2.resize(mask, frame.picture.size, interpolation=cv2.INTER_NEAREST),
            )
        if forecasts is not None and forecasts.epoch == hands.epoch:
            _draw_forecasts(sheet, forecasts, hands)
        for hand in hands.hands:
            for seen, positions in self._trails.stretches(hand.id):
                (sheet.line if seen else sheet.dots)(np.array(positions), _bgr(hand.id))
        for hand in hands.hands:
            _draw_hand(sheet, hand)
        recent = [each for each in self._gestures if each.epoch == hands.epoch and hands.t - each.t < GESTURE_SECONDS]
        for row, gesture in enumerate(reversed(recent), 1):
            corner = 10 * sheet.scale, 38 * row * sheet.scale
            sheet.tag(f"{gesture.label}  {gesture.confidence:.0%}", corner, _WHITE, size=0.8)
        return sheet.image


class _Sheet:
    """Draws positions in metres on an image, with strokes in proportion to its size."""

    def __init__(self, image: Array, camera: Camera) -> None:
        self.image, self.camera = image, camera
        self.scale = max(0.6, min(image.shape[:2]) / 480)
        self.stroke = round(2 * self.scale)

    def pixels(self, positions: Array) -> Array:
        """(N, 2) whole pixels of those of the positions (N, 3) that are in front of the camera."""
        pixels, ranges = self.camera.project(positions)
        return np.rint(pixels[(ranges > 0) & (np.abs(pixels) < _FAR).all(axis=1)]).astype(np.int32)

    def line(self, positions: Array, colour: Colour, weight: float = 1) -> None:
        cv2.polylines(self.image, [self.pixels(positions)], False, colour, round(weight * self.stroke), cv2.LINE_AA)

    def dots(self, positions: Array, colour: Colour) -> None:
        for pixel in self.pixels(positions).tolist():
            cv2.circle(self.image, pixel, self.stroke, colour, cv2.FILLED, cv2.LINE_AA)

    def region(self, position: Array, covariance: Array) -> Ellipse:
        """The ellipse in which a position with this mean and covariance appears with 90 % probability."""
        variances, axes = np.linalg.eigh(np.nan_to_num(self.camera.project_covariance(position, covariance)))
        minor, major = _SIGMAS_90 * np.sqrt(np.abs(variances))
        u, v = self.camera.project(position)[0]
        return Ellipse(u, v, major, minor, math.atan2(axes[1, 1], axes[0, 1]))

    def outline(self, ellipse: Ellipse) -> Array:
        """(36, 2) whole pixels around an ellipse."""
        turn = np.linspace(0, 2 * np.pi, 36, endpoint=False)
        points = (ellipse.major * np.cos(turn) + 1j * ellipse.minor * np.sin(turn)) * np.exp(1j * ellipse.angle)
        pixels = np.stack([points.real + ellipse.u, points.imag + ellipse.v], axis=1)
        return np.rint(np.clip(np.nan_to_num(pixels), -_FAR, _FAR)).astype(np.int32)

    def tag(self, text: str, corner: tuple[float, float], colour: Colour, size: float = 0.5) -> None:
        """Dark text on a coloured plate whose lower left is at `corner`, or as near as keeps it in the picture."""
        size, thickness, pad = size * self.scale, max(1, round(2 * size * self.scale)), round(4 * self.scale)
        (width, height), _ = cv2.getTextSize(text, _FONT, size, thickness)
        left = int(max(0, min(corner[0], self.image.shape[1] - width - 2 * pad)))
        bottom = int(max(height + 2 * pad, min(corner[1], self.image.shape[0])))
        cv2.rectangle(self.image, (left, bottom - height - 2 * pad), (left + width + 2 * pad, bottom), colour, -1)
        cv2.putText(self.image, text, (left + pad, bottom - pad - 1), _FONT, size, _DARK, thickness, cv2.LINE_AA)


def _bgr(id_: int) -> Colour:
    return colour_of(id_)[::-1]


def _draw_forecasts(sheet: _Sheet, forecasts: Forecasts, hands: Hands) -> None:
    states = {hand.id: hand.state for hand in hands.hands}
    for forecast in forecasts.forecasts:
        steps = np.flatnonzero(forecast.times >= hands.t)
        if forecast.id not in states or not len(steps):
            continue
        if states[forecast.id] is State.PREDICTED:  # a second's region for every hand would cover the picture
            _shade_region(sheet, forecast, steps)
        sheet.line(forecast.positions[steps], _bgr(forecast.id), weight=1.5)
        sheet.line(forecast.positions[steps], _WHITE, weight=0.51)


def _shade_region(sheet: _Sheet, forecast: Forecast, steps: Array) -> None:
    """The hull of each two successive ellipses, so that the region is one tube along the path."""
    marks = steps[np.linspace(0, len(steps) - 1, _REGIONS).astype(int)]
    rims = [sheet.outline(sheet.region(forecast.positions[i], forecast.covariances[i])) for i in marks]
    shaded = sheet.image.copy()
    for pair in pairwise(rims):
        cv2.fillConvexPoly(shaded, cv2.convexHull(np.concatenate(pair)), _bgr(forecast.id))
    cv2.addWeighted(shaded, 0.2, sheet.image, 0.8, 0, sheet.image)


def _draw_hand(sheet: _Sheet, hand: Hand) -> None:
    colour, ellipse = _bgr(hand.id), hand.ellipse or sheet.region(hand.position, hand.covariance)
    rim = sheet.outline(ellipse)
    if hand.state is State.SEEN:
        cv2.polylines(sheet.image, [rim], True, colour, sheet.stroke, cv2.LINE_AA)
    else:
        cv2.polylines(sheet.image, list(rim.reshape(-1, 3, 2)[:, :2].copy()), False, colour, sheet.stroke, cv2.LINE_AA)
    words = str(hand.id), hand.name, "" if hand.state is State.SEEN else hand.state.value
    sheet.tag(" ".join(filter(None, words)), (rim[:, 0].min(), rim[:, 1].min() - sheet.stroke), colour)
