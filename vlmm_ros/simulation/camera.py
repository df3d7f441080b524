"""The camera: its lens, how it moves, and the faults of its sensors."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.simulation.sprites import Canvas, mottle
from vlmm_ros.vision.frame import CameraPose, Intrinsics

MAX_TURN = 30  # degrees; the panorama grows with the tangent
FIXED_FRAME = "room"
# The fixed frame has x ahead, y left and z up (REP 103), with its origin on the floor below the camera.
_OPTICAL_TO_ROOM, _MOUNT = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.array([0, 0, 1.4])

_VGA_FOCAL = 500  # px, or 65 degrees across; a picture of another shape sees at least as much each way
_PAN_PERIOD, _EXPOSURE_PERIOD = 6.0, 5.0  # s
_NOISE_MARGIN = 32  # each frame's noise is cut from a sheet this many pixels larger than the picture


@dataclass(frozen=True)
class Camera:
    """By default a still VGA camera with depth, at 30 Hz."""

    size: tuple[int, int] = (640, 480)
    rate: float = 30.0  # Hz
    depth: bool = True
    mirrored: bool = False
    pan: float = 0.0  # degrees to either side, there and back in six seconds
    shake: float = 0.0  # degrees
    gives_pose: bool = False  # frames carry the camera's pose, and the truth is in the fixed frame
    cast: tuple[float, float, float] = (1.0, 1.0, 1.0)  # gains of blue, green and red
    exposure_swing: float = 0.0  # stops up and down, there and back in five seconds
    noise: float = 2.5  # grey levels

    def __post_init__(self) -> None:
        if not self.rate > 0:
            raise InputError(f"the camera's rate must be positive, not {self.rate}")
        if not abs(self.pan) + 2 * abs(self.shake) <= MAX_TURN:
            raise InputError(f"the camera's pan and twice its shake may add up to at most {MAX_TURN} degrees")

    @property
    def intrinsics(self) -> Intrinsics:
        return self._lens(*self.size)

    @property
    def moves(self) -> bool:
        return bool(self.pan or self.shake)

    def panorama(self) -> Intrinsics:
        """A lens at rest that takes in all that this camera will ever see."""
        if not self.moves:
            return self.intrinsics
        lens, slack = self.intrinsics, math.radians(2 * self.shake)
        half_angle = math.atan(lens.width / 2 / lens.fx)
        widest = half_angle + math.radians(abs(self.pan)) + slack
        height = (lens.height + 3 * lens.fx * slack) * math.cos(half_angle) / math.cos(widest)
        return self._lens(math.ceil(2 * lens.fx * math.tan(widest)), math.ceil(height))

    def rotation(self, t: float) -> Array:
        """(3, 3) from the optical frame at `t` to the optical frame at rest."""
        tremor = np.sin(2 * np.pi * t * np.array([[2.3, 5.9], [3.1, 7.3], [1.7, 4.3]])) @ (0.65, 0.35)
        turn = self.shake * tremor * (1, 1, 0.5) + (0, self.pan * math.sin(2 * math.pi * t / _PAN_PERIOD), 0)
        return cv2.Rodrigues(np.radians(turn))[0]

    def pose(self, t: float) -> CameraPose | None:
        return CameraPose(FIXED_FRAME, _OPTICAL_TO_ROOM @ self.rotation(t), _MOUNT) if self.gives_pose else None

    def _lens(self, width: int, height: int) -> Intrinsics:
        focal = _VGA_FOCAL * min(self.size[0] / 640, self.size[1] / 480)
        return Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


class Sensor:
    """Turns a clean panorama into what the camera delivers."""

    def __init__(self, camera: Camera, rng: np.random.Generator) -> None:
        self._camera = camera
        shape = camera.size[1] + _NOISE_MARGIN, camera.size[0] + _NOISE_MARGIN
        noise = rng.standard_normal((*shape, 3), dtype=np.float32)
        self._colour_noise = np.clip(128.5 + camera.noise * noise, 0, 255).astype(np.uint8)
        # Millimetres, alike over small blocks as a stereo matcher's errors are. Adding wraps round to a subtraction.
        blocks = cv2.resize(noise[::8, ::8, 0], shape[::-1], interpolation=cv2.INTER_NEAREST)
        self._range_noise = (3 * blocks).astype(np.int16).view(np.uint16)
        self._returns = (mottle(shape, (5, 4), rng) < 1.7).astype(np.uint8)

    def capture(self, canvas: Canvas, t: float, rng: np.random.Generator) -> tuple[Array, Array | None]:
        """The BGR picture and, if the canvas has range, the depth image in millimetres."""
        camera = self._camera
        top, left = rng.integers(_NOISE_MARGIN, size=2)
        window = np.s_[top : top + camera.size[1], left : left + camera.size[0]]
        colour, depth = self._turn(canvas, t) if camera.moves else (canvas.colour, canvas.millimetres)

        colour = cv2.GaussianBlur(cv2.cvtColor(colour, cv2.COLOR_BGRA2BGR), (3, 3), 0)
        if camera.cast != (1, 1, 1):
            colour = cv2.transform(colour, np.diag(camera.cast))
        gain = 2 ** (camera.exposure_swing * math.sin(2 * math.pi * t / _EXPOSURE_PERIOD))
        cv2.addWeighted(colour, gain, self._colour_noise[window], 1, -128, colour)
        if depth is not None:
            # Like a stereo camera, it has no range just left of a near object, nor in scattered specks.
            shadow = max(1, camera.size[0] // 160)
            lit = cv2.subtract(depth[:, :-shadow], depth[:, shadow:]) < 150
            depth += self._range_noise[window]
            depth *= self._returns[window]
            depth[:, :-shadow] *= lit
        if camera.mirrored:
            return cv2.flip(colour, 1), None if depth is None else cv2.flip(depth, 1)
        return colour, depth

    def _turn(self, canvas: Canvas, t: float) -> tuple[Array, Array | None]:
        """A camera that only rotates sees a homography of the panorama."""
        size = self._camera.size
        rays = self._camera.rotation(t) @ np.linalg.inv(_matrix(self._camera.intrinsics))
        homography = _matrix(canvas.intrinsics) @ rays
        colour = cv2.warpPerspective(canvas.colour, homography, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
        if canvas.millimetres is None:
            return colour, None
        depth = cv2.warpPerspective(canvas.millimetres, homography, size, flags=cv2.WARP_INVERSE_MAP)
        columns, rows = (np.arange(length, dtype=np.float32) for length in size)
        per_u, per_v, constant = rays[2].tolist()
        return colour, (depth / (per_u * columns + (per_v * rows + constant)[:, None])).astype(np.uint16)


def _matrix(lens: Intrinsics) -> Array:
    return np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
