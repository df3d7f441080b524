import math
import struct
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.messages.cameras import read_depth, read_picture
from vlmm_ros.simulation.camera import Camera
from vlmm_ros.simulation.scripts import occlusion_scene
from vlmm_ros.tracking.hand_tracker import HandTracker
from vlmm_ros.vision.depth import hand_range, range_image
from vlmm_ros.vision.frame import Picture

RAW = ["bgr8", "rgb8", "bgra8", "rgba8", "yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv21", "nv12"]
METRES = np.array([[0.5, 1.25, np.nan], [2.0, 3.5, 6.0]], np.float32)
MILLIMETRES = np.nan_to_num(METRES * 1000).astype(np.uint16)


@pytest.mark.parametrize("encoding", [*RAW, "jpeg", "png"])
@pytest.mark.parametrize("size", [None, (160, 120), (53, 41), (40, 30), (400, 300)])
def test_every_encoding_gives_the_same_picture(driver, photo, encoding, size):
    picture = read_picture(driver.encoded(photo, encoding, padding=5))
    expected = photo if size is None else cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
    assert picture.size == (320, 240)
    assert np.abs(picture.bgr(size).astype(int) - expected).mean() < 2.5


@pytest.mark.parametrize("encoding", RAW)
def test_raw_pixels_are_not_copied(driver, photo, encoding):
    message = driver.encoded(photo, encoding, padding=3)
    assert np.shares_memory(read_picture(message).pixels, message.data)


def test_a_small_picture_averages_noise():
    noise = np.random.default_rng(0).integers(0, 256, (540, 960, 3), np.uint8)
    assert Picture(noise).bgr((160, 90)).std() == pytest.approx(noise.std() / 2, rel=0.05)


@pytest.fixture(scope="module")
def clip():
    """Frames, each with the hands that are found in its plain pixels."""
    scene, tracker = occlusion_scene(camera=Camera(size=(320, 240))), HandTracker()
    frames = [replace(scene.frame(index), depth=None) for index in range(45)]
    return [(frame, tracker.update(frame).hands) for frame in frames]


@pytest.mark.parametrize("encoding", ["rgba8", "uyvy", "yuyv", "nv21", "jpeg"])
def test_every_encoding_gives_the_same_hands(driver, clip, encoding):
    tracker, gaps = HandTracker(), []
    for frame, expected in clip:
        picture = read_picture(driver.encoded(frame.picture.bgr(), encoding, padding=4))
        hands = tracker.update(replace(frame, picture=picture)).hands
        gaps += [min((math.dist(a.position, b.position) for b in hands), default=1) for a in expected]
    assert len(hands) == len(expected) > 0
    # Metres. YUV and JPEG lose some colour, so the outline of a hand is not quite the same.
    assert np.median(gaps) < (1e-12 if encoding == "rgba8" else 0.015)


@pytest.mark.parametrize(
    "make",
    [
        lambda driver: driver.image(MILLIMETRES, "16UC1"),
        lambda driver: driver.image(MILLIMETRES, "mono16", padding=3),
        lambda driver: driver.image(MILLIMETRES.astype(">u2"), "16UC1", is_bigendian=1),
        lambda driver: driver.image(METRES, "32FC1", padding=4),
        lambda driver: driver.image(np.nan_to_num(METRES, nan=np.inf).astype(">f4"), "32FC1", is_bigendian=1),
        lambda driver: driver.compressed(MILLIMETRES, ".png", "16UC1; png compressed "),
        lambda driver: driver.compressed(MILLIMETRES, ".png", "16UC1; compressedDepth", prefix=bytes(12)),
        lambda driver: driver.inverse_depth(METRES),
    ],
)
def test_every_depth_encoding_gives_metres(driver, make):
    np.testing.assert_allclose(range_image(read_depth(make(driver)), (3, 2)), METRES, rtol=1e-3)


def test_a_jpeg_of_rgb_pixels_is_turned_round(driver, photo):
    picture = read_picture(driver.compressed(photo[..., ::-1], ".jpg", "rgb8; jpeg compressed rgb8"))
    assert np.abs(picture.bgr().astype(int) - photo).mean() < 2


def test_a_mono_camera_is_told_that_colour_is_needed(driver, photo):
    grey = photo[..., 0]
    for message in driver.image(grey, "mono8"), driver.compressed(grey, ".jpg", "jpeg"), driver.depth(0):
        with pytest.raises(InputError, match="use a colour camera"):
            read_picture(message)


def test_other_encodings_name_the_remedy_without_cv_bridge(driver, photo, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv_bridge", None)
    with pytest.raises(InputError, match=r"bayer_rggb8.*cv_bridge.*publish rgb8"):
        read_picture(driver.image(photo[..., 0], "bayer_rggb8"))


@pytest.mark.parametrize(
    ("fields", "cause"), [({"step": 10}, "a row"), ({"height": 25}, "do not fit"), ({"width": 1}, "1x24")]
)
def test_a_malformed_image_is_refused(driver, fields, cause):
    with pytest.raises(InputError, match=cause):
        read_picture(driver.colour(0, **fields))


def test_a_huge_png_is_refused_from_its_header(driver, photo):
    message = driver.encoded(photo, "png")
    message.data = message.data.copy()
    struct.pack_into(">II", message.data, 16, 30000, 30000)
    with pytest.raises(InputError, match="30000x30000"):
        read_picture(message)


def test_rvl_depth_names_the_remedy(driver):
    message = replace(driver.inverse_depth(METRES), format="16UC1; compressedDepth rvl", data=np.ones(40, np.uint8))
    with pytest.raises(InputError, match="format png"):
        read_depth(message)


def use_or_refuse(message):
    try:
        picture = read_picture(message)
        assert picture.bgr((3, 2)).shape == (2, 3, 3)
        assert picture.bgr().shape == (*picture.size[::-1], 3)
    except InputError:
        pass
    try:
        depth = read_depth(message)
        assert range_image(depth, (3, 2)).shape == (2, 3)
        reading = hand_range(depth, (8, 8), 4, 4, 2)
        assert reading is None or reading.metres > 0
    except InputError:
        pass


sides = st.integers(0, 12) | st.sampled_from([2**16, 2**32 - 1])


@pytest.mark.parametrize("encoding", [*RAW[3::3], "yuyv", "16UC1", "32FC1"])
@given(width=sides, height=sides, step=st.integers(0, 50) | sides, length=st.integers(0, 900), big=st.booleans())
def test_any_raw_image_is_used_or_refused(driver, encoding, width, height, step, length, big):
    data = np.random.default_rng(length).integers(0, 256, length, np.uint8)
    shape = {"width": width, "height": height, "step": step, "data": data, "is_bigendian": big}
    use_or_refuse(replace(driver.colour(0), encoding=encoding, **shape))


@pytest.mark.parametrize("kind", ["jpeg", "png", "depth"])
@given(changes=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=3), kept=st.floats(0, 2))
def test_any_compressed_image_is_used_or_refused(driver, photo, capfd, kind, changes, kept):
    message = driver.inverse_depth(METRES) if kind == "depth" else driver.encoded(photo[:16, :16], kind)
    data = message.data.copy()
    for place, byte in changes:
        data[int(place * len(data))] = byte
    use_or_refuse(replace(message, data=data[: int(kept * len(data))]))
    assert not capfd.readouterr().err
