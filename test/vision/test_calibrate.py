from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from vlmm_ros.cli.main import vlmm
from vlmm_ros.errors import InputError
from vlmm_ros.recordings.video import VideoWriter
from vlmm_ros.simulation.acts import gesture
from vlmm_ros.simulation.figure import SKIN_TONES
from vlmm_ros.tracking.hand_tracker import HandTracker, HandTrackerParameters
from vlmm_ros.vision import colour
from vlmm_ros.vision.frame import Picture
from vlmm_ros.vision.skin import SkinModel


def calibrate(*arguments):
    return CliRunner().invoke(vlmm, ["calibrate", *map(str, arguments)], catch_exceptions=False)


def write(path, image):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), image)


def test_without_masks_the_model_keeps_this_skin_and_drops_the_furniture(scene, tmp_path):
    footage = scene(gesture("wave_both"), person={"skin": "dark"})
    with VideoWriter(tmp_path / "me.avi") as video:
        for frame in footage:
            video.write(frame.t, frame.picture.pixels)
    assert calibrate(tmp_path / "me.avi", "-o", tmp_path / "skin.npz").exit_code == 0
    drawers = footage.frame(0).picture.pixels[190, 75]
    colours = colour.log_yuv(np.uint8([[SKIN_TONES["dark"], drawers]]))
    assert (SkinModel.load().probability(colours) > 128).tolist() == [[True, True]]
    assert (SkinModel.load(tmp_path / "skin.npz").probability(colours) > 128).tolist() == [[True, False]]


def test_masks_teach_a_colour_that_the_default_rejects(scene, track, tmp_path):
    def turn_green(frame):
        return replace(frame, picture=Picture(frame.picture.pixels[..., [0, 2, 1]].copy()))

    footage = scene(gesture("wave_both"))
    frame = footage.frame(20)
    is_skin = np.abs(frame.picture.pixels - np.array(SKIN_TONES["olive"])).max(axis=2) < 25
    write(tmp_path / "pictures/a.png", turn_green(frame).picture.pixels)
    write(tmp_path / "masks/a.png", is_skin.astype(np.uint8))
    assert calibrate(tmp_path / "pictures", "--masks", tmp_path / "masks", "-o", tmp_path / "skin.npz").exit_code == 0
    assert track(footage, turn_green).share(1, start=0.5) < 0.5
    assert track(footage, turn_green, skin_model=str(tmp_path / "skin.npz")).share(1, start=0.5) > 0.7


@pytest.mark.parametrize(
    ("name", "mask", "cause"),
    [
        ("a.png", np.zeros((30, 40)), "too little skin"),
        ("a.png", np.ones((30, 40)), "nearly everything"),
        ("a.png", np.ones((3, 4)), "is 4x3, and its picture 40x30"),
        ("b.png", np.ones((30, 40)), "has no picture"),
    ],
)
def test_bad_masks_are_named_and_nothing_is_written(tmp_path, name, mask, cause):
    write(tmp_path / "pictures/a.png", np.full((30, 40, 3), 99, np.uint8))
    write(tmp_path / "masks" / name, mask.astype(np.uint8))
    result = calibrate(tmp_path / "pictures", "--masks", tmp_path / "masks", "-o", tmp_path / "skin.npz")
    assert result.exit_code == 1
    assert cause in result.output
    assert not (tmp_path / "skin.npz").exists()


@pytest.mark.parametrize(("name", "cause"), [("a.png", "not a picture"), ("a.csv", "needs pictures")])
def test_other_inputs_are_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("t,x,y\n0,1,2\n")
    assert cause in calibrate(tmp_path / name, "-o", tmp_path / "skin.npz").output


def test_a_damaged_skin_model_is_refused(tmp_path):
    (tmp_path / "skin.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="not a skin model"):
        HandTracker(HandTrackerParameters(skin_model=str(tmp_path / "skin.npz")))
