import numpy as np
import pytest

from vlmm_ros.pipeline import Pipeline
from vlmm_ros.tracking.types import Detections


def circling(frames, hidden=()):
    for frame in range(frames):
        angle = 2 * np.pi * frame / 40
        position = np.nan if frame in hidden else 0.2
        yield Detections(frame / 30, position * np.array([[np.cos(angle), np.sin(angle)]]), ("right",))


def error_after_a_gap(pipeline):
    *_, last = map(pipeline.update, circling(180, hidden=range(160, 180)))
    return np.linalg.norm(last.hands.hands[0].position - list(circling(180))[-1].positions[0])


@pytest.mark.parametrize("delay", [0, 0.1])
def test_feedback_carries_a_hidden_hand_round_its_circle(delay):
    assert error_after_a_gap(Pipeline(feedback_delay=delay)) < 0.05 < 0.2 < error_after_a_gap(Pipeline(feedback=False))


@pytest.mark.parametrize(("delay", "frames_late"), [(0, 1), (0.1, 3), (0.11, 4)])
def test_forecasts_arrive_after_the_delay(delay, frames_late, monkeypatch):
    pipeline, ages = Pipeline(feedback_delay=delay), set()
    update = pipeline.tracker.update

    def watched(observation, forecasts):
        ages.add(forecasts and round(30 * (observation.t - forecasts.t)))
        return update(observation, forecasts)

    monkeypatch.setattr(pipeline.tracker, "update", watched)
    for detections in circling(60):
        pipeline.update(detections)
    assert ages == {None, frames_late}


def test_a_straggler_is_dropped_and_a_second_pass_equals_the_first():
    pipeline, frames = Pipeline(feedback_delay=0.1), list(circling(120, hidden=range(90, 110)))
    first = [pipeline.update(each).hands for each in frames]
    assert pipeline.update(frames[-5]) is None
    second = [pipeline.update(each).hands for each in frames]
    assert (first[0].epoch, second[0].epoch) == (0, 1)
    np.testing.assert_array_equal(*([hands.hands[0].position for hands in each] for each in (first, second)))
