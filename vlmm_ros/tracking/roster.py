"""The live tracks: how they start, what they are called and when they end."""

from collections.abc import Sequence

import numpy as np

from vlmm_ros.arrays import Array
from vlmm_ros.tracking.scales import Scales
from vlmm_ros.tracking.track import Moment, Track

MAX_TRACKS = 1000
"""Limit on the detections in a frame, and on the tracks alive at once."""

_FLICKER = 0.25  # seconds that a hand seen only once lives on
_EARNED = 4.0  # further seconds of life for each second in view, up to the lifetime
_SHARP = 0.5  # the radius, in reaches, within which a forecast still says where to look
_ID_DIGITS = 9  # of an identity that can serve as the id, which messages hold in 32 bits


class Roster:
    """Ids count up from 1 and are not used again, except that an identity which is a free number keeps it."""

    def __init__(self, lifetime: float, max_lifetime: float) -> None:
        self.tracks: dict[int, Track] = {}
        self._lifetime, self._max_lifetime = lifetime, max_lifetime
        self._by_identity: dict[str | None, Track] = {}
        self._next_id = 1

    def start(self, position: Array, t: float, identity: str | None = None) -> Track:
        id_ = self._next_id
        if identity and identity.isdecimal() and len(identity) <= _ID_DIGITS and int(identity) not in self.tracks:
            id_ = int(identity)
        self._next_id = max(self._next_id, id_ + 1)
        track = self.tracks[id_] = Track(id_, t, position, np.zeros_like(position), position, t, t)
        if identity is not None:
            track.identity, track.listed_at, self._by_identity[identity] = identity, t, track
        return track

    def end(self, id_: int) -> None:
        self._by_identity.pop(self.tracks.pop(id_).identity, None)

    def call(self, identities: Sequence[str], t: float) -> list[Track | None]:
        """The track of each identity that has one. Being listed keeps it alive, however long it is hidden."""
        tracks = [self._by_identity.get(identity) for identity in identities]
        for track in tracks:
            if track:
                track.listed_at = t
        return tracks

    def retire(self, now: Moment, scales: Scales) -> None:
        """End the tracks of hands that have left."""
        recent = now.just_before
        for track in [track for track in self.tracks.values() if track.sighted_at != recent]:
            if self._has_left(track, now, scales):
                self.end(track.id)

    def _has_left(self, track: Track, now: Moment, scales: Scales) -> bool:
        if track.identity is not None:
            return track.listed_at < now.previous and now.t - track.listed_at > self._lifetime
        hidden = now.t - track.sighted_at
        if track.sighted_at < now.previous and hidden > _FLICKER + _EARNED * (track.sighted_at - track.born):
            return True
        if hidden <= self._lifetime:
            return False
        if track.forecast is None or hidden > self._max_lifetime:
            return True
        return track.expected(now.t, scales).radius > _SHARP * scales.reach
