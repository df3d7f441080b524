import numpy as np
import pytest

from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.evaluation.truth import Truth
from vlmm_ros.tracking.types import Hand, Hands, State


@pytest.fixture
def make_log():
    """From a {id: position} for each frame at 10 Hz. A negative id is that track, predicted."""

    def make(frames, start=0.0):
        def hand(id_, position):
            state = State.SEEN if id_ > 0 else State.PREDICTED
            return Hand(abs(id_), "", state, np.array(position, float), np.zeros(2), np.eye(2), 0.0)

        stream = (Hands(start + i / 10, 0, tuple(map(hand, rows, rows.values()))) for i, rows in enumerate(frames))
        return TrackLog.of(stream)

    return make


@pytest.fixture
def make_truth():
    """From positions (T, N, D) at `rate`, and which of them are visible."""

    def make(positions, visible=None, rate=10, start=0.0):
        positions = np.array(positions, float)
        visible = ~np.isnan(positions[..., 0]) if visible is None else np.array(visible)
        hands, frames = np.indices(visible.T.shape).reshape(2, -1)
        return Truth(start + frames / rate, hands, visible[frames, hands], positions[frames, hands])

    return make
