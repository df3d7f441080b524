"""The plain data that passes between stages. Times are stamps in seconds; positions have D = 2 or 3 axes."""

from enum import Enum
from typing import NamedTuple

from vlmm_ros.arrays import Array

FARTHEST = 1e12
"""A coordinate beyond this, in any unit, is a detector's way of saying that it found nothing."""


class State(Enum):
    """How a hand's position is known. Only a seen one may be learned from."""

    SEEN = "seen"
    MERGED = "merged"
    PREDICTED = "predicted"


class Range(Enum):
    """How a hand's distance from the camera is known."""

    MEASURED = "measured"
    HELD = "held"
    ASSUMED = "assumed"


class Ellipse(NamedTuple):
    """A hand in the image: centre and semi-axes in pixels, and the major axis's angle from u towards v in radians."""

    u: float
    v: float
    major: float
    minor: float
    angle: float


class Detections(NamedTuple):
    """The positions that a detector or a trajectory file gives for one frame."""

    t: float
    positions: Array  # (N, D); a row with a NaN is hidden
    identities: tuple[str, ...] | None = None  # one a row where they are given; None for anonymous rows
    names: tuple[str, ...] | None = None  # what each row's hand is called, where that is not its identity
    frame_id: str = ""


class Sighting(NamedTuple):
    """A hand found in an image, with all that the camera knows of it."""

    position: Array  # (D,)
    covariance: Array  # (D, D) of the position
    ellipse: Ellipse | None = None
    range: Range = Range.MEASURED
    merged: bool = False  # it shares its pixels with another hand or the face
    track: int | None = None  # the id that it is known to continue; None leaves that to association
    may_start: bool = True  # whether it starts a track if it continues none


class Hand(NamedTuple):
    """One track at one frame."""

    id: int
    name: str  # the given name, else "left" or "right" of the person, or empty
    state: State
    position: Array  # (D,)
    velocity: Array  # (D,) per second
    covariance: Array  # (D, D) of the position
    radius: float  # the hand is this near to `position` with 90 % probability
    range: Range = Range.MEASURED
    ellipse: Ellipse | None = None  # from a camera only


class Hands(NamedTuple):
    """Every live track at one frame. Ids mean nothing across epochs."""

    t: float
    epoch: int
    hands: tuple[Hand, ...]
    frame_id: str = ""
    drift: Array | None = None  # (D,) how far the camera's turning has shifted the hands; None is zero

    def steadied(self, hand: Hand) -> Array:
        """(D,) a hand's position less the drift, which holds still while the camera pans past it."""
        return hand.position if self.drift is None else hand.position - self.drift


class Forecast(NamedTuple):
    """Where one hand is expected to be."""

    id: int
    times: Array  # (H,) rising stamps
    positions: Array  # (H, D)
    covariances: Array  # (H, D, D)


class Forecasts(NamedTuple):
    """A forecast for every hand of the frame stamped `t`."""

    t: float
    epoch: int
    forecasts: tuple[Forecast, ...]


class Gesture(NamedTuple):
    """One performance of a gesture, announced at `t`."""

    t: float
    epoch: int
    start: float
    end: float
    label: str
    confidence: float  # the probability that this gesture was performed
    ids: tuple[int, ...]
    progress: float = 1.0  # below 1 for a candidate that is still under way


class Spotted(NamedTuple):
    """What a recogniser makes of one frame."""

    gestures: tuple[Gesture, ...] = ()
    candidate: Gesture | None = None


class Trajectory(NamedTuple):
    """A whole recording or example, with identities known."""

    sequence: str
    label: str  # empty for unlabelled motion
    times: Array  # (T,) rising stamps
    names: tuple[str, ...]  # of the N hands, as in `Hand.name`
    positions: Array  # (T, N, D); NaN where a hand is not seen
