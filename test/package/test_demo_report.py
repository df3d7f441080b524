"""The demo's count of labels on a recording that has no truth."""

import numpy as np

from vlmm_ros.demo.report import report_without_truth
from vlmm_ros.evaluation.log import TrackLog
from vlmm_ros.tracking.types import Hand, Hands, State

STATES = {"s": State.SEEN, ".": State.PREDICTED}


def test_a_label_survives_when_its_track_is_seen_again(capsys):
    tracks = {
        1: "ss....ss.ss.....",  # one occlusion, one flicker, and one that is still open at the end
        2: "ss.....         ",  # given up
        3: "       sssssssss",
    }

    def hand(id_, mark):
        return Hand(id_, "", STATES[mark], np.ones(3), np.zeros(3), np.eye(3), 1.0)

    frames = [tuple(hand(id_, marks[i]) for id_, marks in tracks.items() if marks[i] != " ") for i in range(16)]
    report_without_truth({"Run": TrackLog.of(Hands(i / 10, 0, hands) for i, hands in enumerate(frames))})
    assert "1 of 2, 3 ids in all" in capsys.readouterr().out
