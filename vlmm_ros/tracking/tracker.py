"""Stable ids for detections, kept through occlusion by the forecasts that are fed back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from vlmm_ros.arrays import Array
from vlmm_ros.errors import InputError
from vlmm_ros.parameters import Parameters, parameter
from vlmm_ros.tracking.association import assign, surprise
from vlmm_ros.tracking.clock import Clock, Tick
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Track, is_usable
from vlmm_ros.tracking.types import Detections, Forecasts, Hand, Hands, Sighting, State
from vlmm_ros.tracking.uncertainty import radius_of

MAX_TRACKS = 1000
"""Limit on the detections in a frame, and on the tracks alive at once."""

_VELOCITY_TIME = 0.03  # seconds over which velocity is smoothed
_HOME_TIME = 3.0  # seconds over which a hand's home is averaged
_FLICKER = 0.25  # seconds that a hand seen only once lives on
_EARNED = 4.0  # further seconds of life for each second in view, up to `lifetime`
_LONGEST_FRAME = 0.25  # seconds; frames further apart than this have an occlusion between them


@dataclass(frozen=True)
class TrackerParameters(Parameters):
    lifetime: float = parameter(1.5, "Seconds that a hidden hand keeps its id.", (0.0, 3600.0))
    max_lifetime: float = parameter(
        3.0, "Seconds that it keeps its id beyond that, for as long as its forecast stays sharp.", (0.0, 3600.0)
    )
    gate: float = parameter(
        2.0, "A hand further from a track than this many times its radius, plus a margin, gets a new id.", (0.1, 1000.0)
    )


class Tracker:
    """Call `update` once a frame. A camera tracker takes its steps one by one: `advance`, `expected`, `observe`.

    `least_reach` is the length of a large hand movement, for a caller that knows the unit. Otherwise it is learned.
    """

    def __init__(self, parameters: TrackerParameters | None = None, epoch: int = 0, least_reach: float = 0.0) -> None:
        self._parameters = parameters or TrackerParameters()
        self._least_reach = least_reach
        self._clock = Clock(epoch)
        self._reset()

    def _reset(self) -> None:
        self._tracks: dict[int, Track] = {}
        self._identities: dict[str, Track] = {}
        self._next_id = 1
        self._scales = Scales(self._least_reach)
        self._previous = -math.inf
        self._forecasts_made = -math.inf
        self._expected: dict[int, Hand] = {}

    @property
    def epoch(self) -> int:
        return self._clock.epoch

    def update(self, detections: Detections, forecasts: Forecasts | None = None) -> Hands | None:
        """Every live track at this frame, or None if the frame is a straggler. `forecasts` is the newest received."""
        positions = self._checked(detections.positions)
        if self.advance(detections.t, forecasts) is Tick.DROP:
            return None
        rows: Sequence[int] = range(len(positions))
        if not math.isfinite(positions.sum()):
            rows = np.flatnonzero(np.isfinite(positions).all(axis=1)).tolist()
            positions = positions[rows]

        if detections.identities is None:
            tracks = self._link(list(self._tracks.values()), positions)
        else:
            tracks = [self._identities.get(detections.identities[row]) for row in rows]
        self._move(tracks, positions)
        if None in tracks:
            self._start_all(
                tracks, positions, [detections.identities[row] for row in rows] if detections.identities else None
            )
        if names := detections.names or detections.identities:
            for track, row in zip(tracks, rows, strict=True):
                if track:
                    track.name = names[row]
        return self.hands(detections.frame_id)

    def advance(self, t: float, forecasts: Forecasts | None = None) -> Tick:
        """Move on to the frame stamped `t`. After `Tick.DROP` nothing has changed, and the frame must be skipped."""
        previous = self._clock.t
        tick = self._clock.tick(t)
        if tick is Tick.RESET:
            self._reset()
        elif tick is Tick.NEXT:
            self._previous, self._expected = previous, {}
            if forecasts is not None:
                self._receive(forecasts)
            for track in [track for track in self._tracks.values() if self._has_left(track)]:
                self.end(track.id)
        return tick

    def expected(self) -> tuple[Hand, ...]:
        """Where each live track is expected at this frame. An ellipse is still that of the last sighting."""
        return tuple(map(self._expect, self._tracks.values()))

    def observe(self, sightings: Sequence[Sighting], max_tracks: int = MAX_TRACKS) -> list[int | None]:
        """Take in this frame's sightings, and return the id of each, or None. Earlier ones start tracks first."""
        tracks = [None if each.track is None else self._tracks.get(each.track) for each in sightings]
        if loose := [index for index, track in enumerate(tracks) if track is None]:
            free = [track for track in self._tracks.values() if track not in tracks]
            linked = self._link(free, np.array([sightings[index].position for index in loose]))
            for index, track in zip(loose, linked, strict=True):
                tracks[index] = track

        clear = [None if each.merged else track for each, track in zip(sightings, tracks, strict=True)]
        self._move(clear, np.array([each.position for each in sightings], float))
        for index, each in enumerate(sightings):
            track = tracks[index]
            if track is None and each.may_start and len(self._tracks) < max_tracks:
                track = tracks[index] = self._start(np.asarray(each.position, float))
            if track:
                track.sighting, track.sighted_at = each, self._clock.t
        return [track.id if track else None for track in tracks]

    def hands(self, frame_id: str = "") -> Hands:
        """Every live track, as known at this frame."""
        t, hands = self._clock.t, []
        noise = None
        for track in self._tracks.values():
            if track.sighted_at < t:
                hands.append(self._expect(track)._replace(name=track.name))
            elif each := track.sighting:
                state = State.MERGED if each.merged else State.SEEN
                velocity = self._expect(track).velocity if each.merged else track.velocity
                spread = each.covariance, radius_of(each.covariance)
                hands.append(
                    Hand(track.id, track.name, state, each.position, velocity, *spread, each.range, each.ellipse)
                )
            else:
                noise = noise or self._noise(len(track.position))
                hands.append(Hand(track.id, track.name, State.SEEN, track.position, track.velocity, *noise))
        return Hands(t, self.epoch, tuple(hands), frame_id)

    def end(self, id_: int) -> None:
        del self._tracks[id_]

    def rename(self, id_: int, name: str) -> None:
        self._tracks[id_].name = name

    def _noise(self, dimensions: int) -> tuple[Array, float]:
        covariance = np.eye(dimensions) * (self._scales.jitter**2 / (4 * dimensions))
        return covariance, radius_of(covariance)

    def _checked(self, positions: Array) -> Array:
        positions = np.array(positions, float)
        if not positions.size:
            return np.empty((0, 2))
        if positions.ndim != 2 or positions.shape[1] not in (2, 3):
            raise InputError(f"detections must have shape (N, 2) or (N, 3), not {positions.shape}")
        if len(positions) > MAX_TRACKS:
            raise InputError(f"a frame has {len(positions)} detections, and the limit is {MAX_TRACKS}")
        return positions

    def _receive(self, forecasts: Forecasts) -> None:
        if forecasts.epoch == self.epoch and self._forecasts_made < forecasts.t <= self._clock.t:
            self._forecasts_made = forecasts.t
            for forecast in forecasts.forecasts:
                track = self._tracks.get(forecast.id)
                if track and is_usable(forecast, len(track.position)):
                    track.forecast = forecast

    def _expect(self, track: Track) -> Hand:
        if track.id not in self._expected:
            self._expected[track.id] = track.expected(self._clock.t, self._scales)
        return self._expected[track.id]

    def _has_left(self, track: Track) -> bool:
        hidden = self._clock.t - track.sighted_at
        if (hidden <= _FLICKER and track.sighted_at == self._previous) or track.given:
            return False
        if hidden > _FLICKER + _EARNED * (track.sighted_at - track.born):
            return True
        if hidden <= self._parameters.lifetime:
            return False
        return hidden > self._parameters.max_lifetime or self._expect(track).radius > 0.5 * self._scales.reach

    def _link(self, tracks: list[Track], positions: Array) -> list[Track | None]:
        linked: list[Track | None] = [None] * len(positions)
        if not tracks or not linked:
            return linked
        expected = [self._expect(track) for track in tracks]
        centres = np.array([hand.position for hand in expected])
        reach = self._scales.reach
        floor = np.eye(centres.shape[1]) * ((1e-3 * reach) ** 2 or 1.0)
        costs = surprise(positions - centres[:, None], np.array([hand.covariance for hand in expected]) + floor)
        gates = self._parameters.gate * np.array([hand.radius for hand in expected]) + (reach or math.inf)
        for row, column in zip(*assign(costs, cdist(centres, positions) <= gates[:, None]), strict=True):
            linked[column] = tracks[row]
        return linked

    def _move(self, tracks: Sequence[Track | None], positions: Array) -> None:
        t, elapsed = self._clock.t, self._clock.t - self._previous
        steady, rows = [], []
        for row, track in enumerate(tracks):
            if track is None:
                continue
            if track.seen_at == self._previous and elapsed <= _LONGEST_FRAME:
                steady.append(track)
                rows.append(row)
            else:  # the first displacement after a gap is no velocity
                track.position, track.velocity = positions[row], self._expect(track).velocity
            track.seen_at = track.sighted_at = t
        if not steady:
            return
        now = positions[rows]
        before, velocities, homes = np.array([(each.position, each.velocity, each.home) for each in steady]).swapaxes(
            0, 1
        )
        errors = now - before - elapsed * velocities
        velocities = velocities + errors * (-math.expm1(-elapsed / _VELOCITY_TIME) / elapsed)
        excursions = now - homes
        homes = homes + excursions * (elapsed / _HOME_TIME)
        self._scales.learn_motion(errors, excursions, elapsed)
        for track, position, velocity, home in zip(steady, now, velocities, homes, strict=True):
            track.position, track.velocity, track.home = position, velocity, home

    def _start_all(self, tracks: list[Track | None], positions: Array, identities: list[str] | None) -> None:
        self._scales.learn_spacing(positions)
        for row in np.lexsort(positions.T[::-1]).tolist():
            if tracks[row] is None and len(self._tracks) < MAX_TRACKS:
                track = tracks[row] = self._start(positions[row])
                if identities:
                    track.given, self._identities[identities[row]] = True, track

    def _start(self, position: Array) -> Track:
        t, id_ = self._clock.t, self._next_id
        self._next_id += 1
        self._tracks[id_] = Track(id_, "", t, t, position, np.zeros_like(position), position, t)
        return self._tracks[id_]
