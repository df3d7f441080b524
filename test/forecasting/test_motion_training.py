from dataclasses import replace

import numpy as np
import pytest

from vlmm_ros import archive
from vlmm_ros.errors import InputError
from vlmm_ros.gestures.forecasting import MotionModel, train_motion

GAP = np.s_[20:45]


def mean_error(motion, model, shift=0.0):
    rng = np.random.default_rng(2)
    return np.mean([motion.run(motion.reach(rng)[:45] + shift, GAP, motion=model).errors[GAP] for _ in range(6)])


def test_a_model_knows_a_movement_that_the_hand_has_not_made_yet(motion, reach_model):
    assert reach_model.workspace.fixed
    assert mean_error(motion, reach_model) < 0.02 < 0.05 < mean_error(motion, None)


def test_a_model_of_a_fixed_workspace_does_not_pull_hands_in_from_elsewhere(motion, reach_model):
    assert mean_error(motion, reach_model, shift=2.0) < 0.06


def test_a_model_of_other_movements_does_no_harm(motion, reach_model):
    truth = motion.eights(np.arange(225) / 30)[:, :1]
    assert motion.run(truth, np.s_[200:], motion=reach_model).errors[200:].mean() < 0.015


def test_a_saved_model_forecasts_the_same(motion, reach_model, tmp_path):
    archive.save(tmp_path / "motion.npz", reach_model, "model", 1)
    loaded = archive.load(tmp_path / "motion.npz", MotionModel, "model", 1)
    assert mean_error(motion, loaded) == mean_error(motion, reach_model)
    assert "3-D" in loaded.describe()[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: {"starts": model.starts[::-1]},
        lambda model: {"contexts": model.contexts[1:]},
        lambda model: {"positions": model.positions + np.inf},
        lambda model: {"seen": model.seen.astype(float)},
        lambda model: {"blend": replace(model.blend, caution=model.blend.caution - 9)},
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(reach_model, damage):
    with pytest.raises(InputError):
        replace(reach_model, **damage(reach_model))


@pytest.mark.parametrize(
    "positions", [np.ones((0, 1, 3)), np.ones((5, 2, 3)), np.ones((99, 1, 2)), np.full((99, 2, 3), np.nan)]
)
def test_recordings_with_nothing_to_learn_give_no_model(motion, positions):
    assert train_motion([motion.trajectory(positions)]) is None


def test_one_flat_recording_with_holes_and_a_still_hand_trains(motion):
    positions = motion.eights(np.arange(100) / 30, noise=0)
    positions[..., 2], positions[:, 1] = 1.5, 1.5
    positions[:7, 0] = positions[40:55] = np.nan
    model = train_motion([motion.trajectory(positions)])
    truth = motion.eights(np.arange(60) / 30)
    truth[..., 2], truth[:, 1] = 1.5, 1.5
    assert motion.run(truth, np.s_[:0], motion=model).errors.max() == 0
    assert np.isfinite(motion.run(truth, np.s_[35:], motion=model).radii).all()


def test_recordings_of_two_dimensions_are_refused(motion):
    with pytest.raises(InputError, match="2-D and 3-D"):
        train_motion([motion.trajectory(np.ones((50, 1, axes))) for axes in (2, 3)])
