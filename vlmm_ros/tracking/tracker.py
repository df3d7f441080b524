"""Stable ids for detections, kept through occlusion by the forecasts that are fed back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.association import link
from vlmm_ros.tracking.clock import Clock, Tick
from vlmm_ros.tracking.reunion import Reunions
from vlmm_ros.tracking.roster import MAX_TRACKS, Roster
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Moment, Track, move
from vlmm_ros.tracking.types import FARTHEST, Detections, Forecasts, Hand, Hands, Sighting, State
from vlmm_ros.tracking.uncertainty import isotropic, radius_of

_FEEDBACK_LOST = 2.0  # seconds without a forecast, after which the tracker only coasts
_NOISE = 0.25  # the share of the squared error of a one-frame prediction that is the detection's own


@dataclass(frozen=True)
class TrackerParameters(Parameters):
    lifetime: float = parameter(1.5, "Seconds that a hidden hand keeps its id.", (0.0, 3600.0))
    max_lifetime: float = parameter(
        3.0, "Seconds up to which it keeps it for longer, while its forecast stays sharp.", (0.0, 3600.0)
    )
    gate: float = parameter(
        2.0, "Radii from a track, beyond one large hand movement, at which a hand is someone else's.", (0.0, 1000.0)
    )


class Tracker:
    """Call `update` once a frame. A camera tracker takes the steps itself: `advance`, `expected`, `observe`, `hands`.

    `least_reach` is the length of a large hand movement, for a caller that knows the unit. Otherwise it is learned.
    """

    def __init__(self, parameters: TrackerParameters | None = None, epoch: int = 0, least_reach: float = 0.0) -> None:
        self._parameters = parameters or TrackerParameters()
        self._least_reach = least_reach
        self._clock = Clock(epoch)
        self._reset()

    def _reset(self) -> None:
        self._roster = Roster(self._parameters.lifetime, self._parameters.max_lifetime)
        self._tracks = self._roster.tracks
        self._scales = Scales(self._least_reach)
        self._reunions = Reunions(self._scales, self._parameters.gate)
        self._now = Moment(self._clock.t, -math.inf)
        self._forecasts_made = -math.inf

    @property
    def epoch(self) -> int:
        return self._clock.epoch

    def update(self, detections: Detections, forecasts: Forecasts | None = None) -> Hands | None:
        """Every live track at this frame, or None if the frame is a straggler. `forecasts` is the newest received."""
        positions, identities = self._checked(detections), detections.identities
        if self.advance(detections.t, forecasts) is Tick.DROP:
            return None
        rows: Sequence[int] = range(len(positions))
        if not np.vdot(positions, positions) < FARTHEST**2:
            rows = np.flatnonzero((np.abs(positions) < FARTHEST).all(axis=1)).tolist()
            positions = positions[rows]

        if identities is None:
            tracks = self._link(list(self._tracks.values()), positions)
            if self._now.t - self._forecasts_made < _FEEDBACK_LOST:
                tracks = self._reunions.review(self._tracks, tracks, positions, self._now)
        else:
            listed = self._roster.call(identities, self._now.t)
            tracks, identities = [listed[row] for row in rows], tuple(identities[row] for row in rows)
        move(tracks, positions, self._now, self._scales)
        if None in tracks:
            self._start(tracks, positions, identities)
        if names := detections.names or detections.identities:
            for track, row in zip(tracks, rows, strict=True):
                if track:
                    track.name = names[row]
        return self.hands(detections.frame_id)

    def advance(self, t: float, forecasts: Forecasts | None = None) -> Tick:
        """Move on to the frame stamped `t`. After `Tick.DROP` nothing has changed, and the frame must be skipped."""
        tick = self._clock.tick(t)
        if tick is Tick.RESET:
            self._reset()
        elif tick is Tick.NEXT:
            self._now = Moment(t, self._now.t)
            if forecasts is not None and forecasts.epoch == self.epoch and self._forecasts_made < forecasts.t <= t:
                self._forecasts_made = forecasts.t
                for forecast in forecasts.forecasts:
                    if forecast.id in self._tracks:
                        self._tracks[forecast.id].forecast = forecast
            self._roster.retire(self._now, self._scales)
        return tick

    def expected(self) -> tuple[Hand, ...]:
        """Where each live track is expected at this frame. An ellipse is still that of the last sighting."""
        return tuple(track.expected(self._now.t, self._scales) for track in self._tracks.values())

    def observe(self, sightings: Sequence[Sighting], max_tracks: int = MAX_TRACKS) -> list[int | None]:
        """Take in this frame's sightings, and return the id of each, or None. Earlier ones start tracks first."""
        positions = np.array([each.position for each in sightings], float)
        tracks = [None if each.track is None else self._tracks.get(each.track) for each in sightings]
        if loose := [row for row, track in enumerate(tracks) if track is None]:
            free = [track for track in self._tracks.values() if track not in tracks]
            for row, track in zip(loose, self._link(free, positions[loose]), strict=True):
                tracks[row] = track
        clear = [None if each.merged else track for each, track in zip(sightings, tracks, strict=True)]
        move(clear, positions, self._now, self._scales)
        for row, each in enumerate(sightings):
            if tracks[row] is None and each.may_start and len(self._tracks) < max_tracks:
                tracks[row] = self._roster.start(positions[row], self._now.t)
            if track := tracks[row]:
                track.sighting, track.sighted_at = each, self._now.t
        return [track.id if track else None for track in tracks]

    def hands(self, frame_id: str = "") -> Hands:
        """Every live track, as known at this frame."""
        t, hands, covariance, radius = self._now.t, [], None, 0.0
        for track in self._tracks.values():
            if track.sighted_at < t:
                hands.append(track.expected(t, self._scales))
            elif track.sighting:
                hands.append(self._as_sighted(track, track.sighting))
            else:
                if covariance is None:
                    covariance = isotropic(_NOISE * self._scales.jitter**2, len(track.position))
                    radius = radius_of(covariance)
                hands.append(Hand(track.id, track.name, State.SEEN, track.position, track.velocity, covariance, radius))
        return Hands(t, self._clock.epoch, tuple(hands), frame_id)

    def end(self, id_: int) -> None:
        self._roster.end(id_)

    def rename(self, id_: int, name: str) -> None:
        self._tracks[id_].name = name

    def _as_sighted(self, track: Track, sighting: Sighting) -> Hand:
        position, covariance, ellipse, range_, merged = sighting[:5]
        state = State.MERGED if merged else State.SEEN
        velocity = track.expected(self._now.t, self._scales).velocity if merged else track.velocity
        return Hand(track.id, track.name, state, position, velocity, covariance, radius_of(covariance), range_, ellipse)

    def _checked(self, detections: Detections) -> Array:
        """The positions (N, D), as a copy that the caller cannot change under us."""
        positions = np.array(detections.positions, float)
        if not positions.size:
            positions = np.empty((0, 2))
        elif positions.ndim != 2 or positions.shape[1] not in (2, 3):
            raise InputError(f"detections must have shape (N, 2) or (N, 3), not {positions.shape}")
        elif self._tracks and (before := len(next(iter(self._tracks.values())).position)) != positions.shape[1]:
            raise InputError(f"detections are {positions.shape[1]}-D, and those before them were {before}-D")
        if len(positions) > MAX_TRACKS:
            raise InputError(f"a frame has {len(positions)} detections, and the limit is {MAX_TRACKS}")
        identities, names = detections.identities, detections.names
        if identities is not None and not len(positions) == len(identities) == len(set(identities)):
            raise InputError(f"the {len(positions)} detections at t = {detections.t} need a different identity each")
        if names is not None and len(names) != len(positions):
            raise InputError(f"the {len(positions)} detections at t = {detections.t} have {len(names)} names")
        return positions

    def _link(self, tracks: Sequence[Track], positions: Array) -> list[Track | None]:
        return link(tracks, positions, self._now, self._scales, self._parameters.gate)

    def _start(self, tracks: list[Track | None], positions: Array, identities: Sequence[str] | None) -> None:
        """Start a track for each position that has none, in an order that does not depend on the detector's."""
        taken = {tuple(positions[row]) for row, track in enumerate(tracks) if track}
        for row in np.lexsort(positions.T[::-1]).tolist():
            reported_twice = identities is None and tuple(positions[row]) in taken
            if tracks[row] is None and not reported_twice and len(self._tracks) < MAX_TRACKS:
                tracks[row] = self._roster.start(positions[row], self._now.t, identities[row] if identities else None)
                taken.add(tuple(positions[row]))
        self._scales.learn_spacing(np.array(list(taken)))
