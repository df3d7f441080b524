import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vlmm_ros.vision.depth import View, hand_range, misalignment
from vlmm_ros.vision.frame import CameraPose, Depth, Frame, Intrinsics, Picture
from vlmm_ros.vision.geometry import Camera
from vlmm_ros.vision.poses import Placement, quaternion_of

LENS = Intrinsics(640, 480, 500.0, 520.0, 310.0, 250.0)
POSE = CameraPose("map", Rotation.from_rotvec([0.3, -1.0, 0.5]).as_matrix(), np.array([1.0, 2.0, 3.0]))


def camera(size=(640, 480), mirrored=False, **known):
    return Camera.of(Frame(0.0, Picture(np.zeros((*size[::-1], 3), np.uint8)), **known), mirrored)


def test_a_pixel_lifts_through_the_pinhole_and_the_pose():
    optical = camera(intrinsics=LENS).lift(410, 120, 2.0)
    np.testing.assert_allclose(optical, [0.4, -0.5, 2.0])
    posed = camera(intrinsics=LENS, pose=POSE)
    np.testing.assert_allclose(posed.lift(410, 120, 2.0), POSE.rotation @ optical + POSE.translation)
    assert posed.frame_id == "map"


@pytest.mark.parametrize("intrinsics", [None, LENS])
def test_positions_do_not_depend_on_resolution(intrinsics):
    full, half = camera(intrinsics=intrinsics), camera((320, 240), intrinsics=intrinsics)
    np.testing.assert_allclose(full.lift(100.5, 60.5, 1.5), half.lift(50, 30, 1.5))


def test_a_mirrored_image_gives_the_same_position():
    np.testing.assert_allclose(camera(mirrored=True).lift(639 - 100, 60, 1.5), camera().lift(100, 60, 1.5))


@pytest.mark.parametrize("mirrored", [False, True])
def test_projecting_undoes_lifting_and_covariances_match_samples(mirrored):
    view, spread = camera(mirrored=mirrored, intrinsics=LENS, pose=POSE), np.array([[9.0, 4.0], [4.0, 16.0]])
    rng = np.random.default_rng(0)
    pixels, ranges = rng.multivariate_normal([500, 100], spread, 4000), rng.normal(2.0, 0.02, 4000)
    points = np.array([view.lift(*pixel, distance) for pixel, distance in zip(pixels, ranges, strict=True)])
    covariance = view.lift_covariance(500, 100, 2.0, spread, 0.02**2)
    np.testing.assert_allclose(np.column_stack(view.project(points)), np.column_stack([pixels, ranges]))
    np.testing.assert_allclose(covariance, np.cov(points.T), atol=2e-5)
    np.testing.assert_allclose(view.project_covariance(view.lift(500, 100, 2.0), covariance), spread)


def test_quaternions_agree_with_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3))
    for rotation in [*Rotation.from_quat(np.random.default_rng(0).normal(size=(20, 4))), *half_turns]:
        quaternion = quaternion_of(rotation.as_matrix())
        assert abs(quaternion @ rotation.as_quat()) == pytest.approx(1)
        pose = Placement(0.0, "map", quaternion, np.zeros(3)).pose()
        np.testing.assert_allclose(pose.rotation, rotation.as_matrix(), atol=1e-12)


def wall_with_hand():
    """Millimetres, at half the size of the colour image, in which the hand's centre is (200, 100)."""
    values = np.full((240, 320), 3000, np.uint16)
    values[35:66, 85:116] = 1200
    return values


def range_in(values, u=200, v=100, **options):
    reading = hand_range(Depth(0.0, values, 0.001), (640, 480), u, v, 25, **options)
    return reading and reading.metres


def test_range_ignores_holes_flying_pixels_and_the_wall_between_fingers():
    values, chance = wall_with_hand(), np.random.default_rng(0).random((240, 320))
    values[:, ::2] = 3000
    values[chance < 0.2] = 0
    values[chance > 0.95] = 400
    assert range_in(values) == pytest.approx(1.2)


def test_range_holds_at_the_edges_of_the_hand_and_the_image():
    assert range_in(wall_with_hand(), u=234) == pytest.approx(1.2)
    assert range_in(wall_with_hand(), u=0, v=479) == pytest.approx(3.0)
    assert range_in(wall_with_hand(), u=-200) is None


def test_a_hole_is_not_filled_by_the_wall_at_its_rim():
    values = wall_with_hand()
    values[values == 1200] = 0
    assert range_in(values, u=210) is None
    assert range_in(wall_with_hand(), u=400, within=(1.0, 1.5)) is None


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (View("depth_optical", (640, 480)), "frame 'depth_optical'"),
        (View("optical", (848, 480)), "848x480"),
        (View("optical", (640, 480), LENS._replace(fx=390.0)), "field of view"),
    ],
)
def test_unaligned_depth_is_named_with_the_remedy(depth, cause):
    fault = misalignment(depth, View("optical", (640, 480), LENS))
    assert cause in fault
    assert "align_depth.enable:=true" in fault


def test_aligned_depth_may_be_smaller():
    depth = View("/optical", (320, 240), Intrinsics(320, 240, 250.0, 260.0, 155.0, 125.0))
    assert misalignment(depth, View("optical", (640, 480), LENS)) is None
