"""Where a moving camera was at a given stamp."""

import bisect
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.vision.frame import CameraPose

MEMORY = 2000
"""Poses kept of one moving link: two seconds of the fastest joint encoders, for images that come late."""


class Placement(NamedTuple):
    """Where one frame lies in its parent at the stamp `t`."""

    t: float
    parent: str
    quaternion: Array  # (4,) x, y, z, w, of length 1
    translation: Array  # (3,) m

    @classmethod
    def checked(cls, t: float, parent: str, quaternion: list[float], translation: list[float]) -> "Placement":
        length = math.hypot(*quaternion)
        if not (0.5 < length < 2 and all(map(math.isfinite, translation))):
            raise InputError(f"a pose needs a unit quaternion and a finite position, not {quaternion}, {translation}")
        return cls(t, parent, np.array(quaternion) / length, np.array(translation))

    def pose(self) -> CameraPose:
        x, y, z, w = self.quaternion.tolist()
        half = [
            [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
        ]
        return CameraPose(self.parent, 2 * np.array(half), self.translation)


def quaternion_of(rotation: Array) -> Array:
    """(4,) x, y, z, w of a rotation (3, 3): the leading eigenvector in Bar-Itzhack (2000), sound at any angle."""
    trace = np.trace(rotation)
    twist = (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)]
    matrix = np.block([[rotation + rotation.T - trace * np.eye(3), twist[:, None]], [twist, trace]])
    return np.linalg.eigh(matrix)[1][:, -1]


class PoseHistory:
    """The recent placements of one frame. Between two they are blended; beyond them the nearest holds."""

    def __init__(self) -> None:
        self._placements: deque[Placement] = deque(maxlen=MEMORY)

    @property
    def newest(self) -> float:
        return self._placements[-1].t if self._placements else -math.inf

    def add(self, placement: Placement) -> None:
        """One that is no newer than those before it replaces them, so the history follows a jump back in time."""
        while self.newest >= placement.t:
            self._placements.pop()
        self._placements.append(placement)

    def at(self, t: float) -> CameraPose | None:
        if not self._placements:
            return None
        index = bisect.bisect(self._placements, t, key=lambda placement: placement.t)
        before, after = (self._placements[i] for i in (max(index - 1, 0), min(index, len(self._placements) - 1)))
        if before is after or before.parent != after.parent:
            return before.pose()
        share = (t - before.t) / (after.t - before.t)
        # q and -q are one rotation. Over the small angle between two poses, a normalised blend is as good as slerp.
        signed_share = math.copysign(share, before.quaternion @ after.quaternion)
        blend = (1 - share) * before.quaternion + signed_share * after.quaternion
        translation = before.translation + share * (after.translation - before.translation)
        return Placement(t, before.parent, blend / math.hypot(*blend), translation).pose()


class TransformTree:
    """The links of tf, as far as is needed to place a camera in `fixed_frame`."""

    def __init__(self, fixed_frame: str) -> None:
        self.fixed_frame = fixed_frame.lstrip("/")
        self._links: dict[str, PoseHistory] = {}
        self._parents: dict[str, str] = {}
        self._static: set[str] = set()

    def add(self, child: str, placement: Placement, static: bool) -> None:
        child = child.lstrip("/")
        if static:
            self._static.add(child)
            self._links.pop(child, None)
        self._parents[child] = placement.parent.lstrip("/")
        self._links.setdefault(child, PoseHistory()).add(placement)

    def newest(self, frame_id: str) -> float:
        """The latest stamp at which every link between the frame and the fixed frame is known."""
        path = self._path(frame_id)
        if path is None:
            return -math.inf
        return min((self._links[link].newest for link in {*path[0], *path[1]} - self._static), default=math.inf)

    def at(self, t: float, frame_id: str) -> CameraPose | None:
        """Where the frame lay in the fixed frame, or None if no links join them."""
        path = self._path(frame_id)
        if path is None:
            return None
        (rotation, translation), (fixed_rotation, fixed_translation) = (self._climb(links, t) for links in path)
        back = fixed_rotation.T
        return CameraPose(self.fixed_frame, back @ rotation, back @ (translation - fixed_translation))

    def _climb(self, links: list[str], t: float) -> tuple[Array, Array]:
        rotation, translation = np.eye(3), np.zeros(3)
        for pose in filter(None, (self._links[link].at(t) for link in links)):
            rotation, translation = pose.rotation @ rotation, pose.rotation @ translation + pose.translation
        return rotation, translation

    def _path(self, frame_id: str) -> tuple[list[str], list[str]] | None:
        """The links from the frame, and those from the fixed frame, up to their nearest common ancestor."""
        one, other = self._ancestry(frame_id.lstrip("/")), self._ancestry(self.fixed_frame)
        common = next((frame for frame in one if frame in other), None)
        return None if common is None else (one[: one.index(common)], other[: other.index(common)])

    def _ancestry(self, frame: str) -> list[str]:
        line = [frame]
        while (parent := self._parents.get(line[-1], frame)) not in line:  # also ends a loop in a faulty tree
            line.append(parent)
        return line
