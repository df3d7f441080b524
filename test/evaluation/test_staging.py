import numpy as np
import pytest

from vlmm_ros.evaluation import staging
from vlmm_ros.evaluation.baselines import KINEMATIC
from vlmm_ros.evaluation.playback import Setup
from vlmm_ros.evaluation.staging import GAP, score_forecasts, stage, staged_labels_kept
from vlmm_ros.settings import Settings
from vlmm_ros.tracking.types import Trajectory


def gliding(seconds=12.0, rate=30):
    """Two hands far apart, at one unit a second."""
    t = np.arange(int(seconds * rate)) / rate
    positions = np.stack([np.stack([t, 0 * t + y], axis=1) for y in (0, 50)], axis=1)
    return Trajectory("", "", t, ("left", "right"), positions)


@pytest.mark.parametrize("rate", [15, 60])
def test_errors_stand_at_the_right_horizons_at_any_rate(rate):
    score = score_forecasts(stage(gliding(6, rate), 2), Setup(Settings()).open_loop(), KINEMATIC)
    errors = dict(zip(score.methods, score.errors.mean(axis=0), strict=True))
    assert errors["hold"] == pytest.approx(np.arange(1, GAP + 1) / 30)
    assert errors["constant velocity"] == pytest.approx(np.zeros(GAP), abs=1e-9)


def test_no_method_is_shown_what_it_is_scored_on(monkeypatch):
    staged, given = stage(gliding(), 2), []
    hidden = {tuple(p) for i, h in np.argwhere(staged.hidden) for p in staged.seen[staged.starts[i] :][:GAP, h]}
    track = Setup(Settings()).open_loop()

    def spy(detections):
        given.extend(detections.positions)
        return track(detections)

    def baseline(past, steps):
        given.extend(past)
        return KINEMATIC["hold"](past, steps)

    monkeypatch.setattr(staging, "train_markov_baselines", lambda paths, _: given.extend(np.concatenate(paths)) or {})
    staging.train_baselines([staged])
    score_forecasts(staged, spy, {"spy": baseline})
    assert len(hidden) >= 2 * GAP
    assert len(given) > 500
    assert not hidden & set(map(tuple, given))


def test_truth_is_the_target_unless_it_is_too_sparse():
    trajectory = gliding()
    values = np.concatenate([trajectory.positions, trajectory.positions + 1], axis=2)
    staged = stage(trajectory._replace(positions=values), 2)
    assert staged.against_truth
    assert staged.targets == pytest.approx(staged.seen + 1)
    values[::5, :, 2:] = np.nan
    assert not stage(trajectory._replace(positions=values), 2).against_truth


def test_only_hands_seen_throughout_are_scored():
    trajectory = gliding()
    trajectory.positions[::20, 0] = np.nan
    staged = stage(trajectory, 2)
    assert staged.scored.tolist() == [[False, True]] * len(staged.starts)
    assert staged_labels_kept(staged, Setup(Settings()).open_loop()) == [True] * len(staged.starts)
    assert stage(gliding(seconds=1), 2) is None
