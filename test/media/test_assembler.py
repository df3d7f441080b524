import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.messages import FrameAssembler
from vlmm_ros.messages.assembler import CAPACITY

TIMES = np.arange(60) / 30 + 100


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def assembler(warnings):
    return FrameAssembler(warnings.append)


def deliver(assembler, driver, colour, depth, delay=0.0):
    """The frames that come of images and depth with these stamps, when depth arrives `delay` later."""
    arrivals = [(t, assembler.add_image, driver.colour(t)) for t in colour]
    arrivals += [(t + delay, assembler.add_depth, driver.depth(t)) for t in depth]
    return [frame for _, add, message in sorted(arrivals, key=lambda each: each[0]) for frame in add(message)]


def test_an_image_alone_does_not_wait(assembler, driver, warnings):
    (frame,) = assembler.add_image(driver.colour(5.0))
    assert (frame.t, frame.frame_id, frame.depth, frame.intrinsics, frame.pose) == (5.0, "optical", None, None, None)
    assert not warnings


@given(delay=st.floats(-0.3, 0.15), offset=st.floats(-0.02, 0.02), every=st.integers(1, 2))
def test_each_image_gets_the_nearest_depth_whenever_it_arrives(driver, delay, offset, every):
    assembler, depths = FrameAssembler(pytest.fail), TIMES[:20:every] + offset
    assembler.expect(depth=True)
    frames = deliver(assembler, driver, TIMES[:20], depths, delay) + assembler.flush()
    assert [frame.t for frame in frames] == pytest.approx(TIMES[:20], abs=1e-8)
    for frame in frames:
        assert abs(frame.depth.t - frame.t) == pytest.approx(np.abs(depths - frame.t).min(), abs=1e-8)


def test_when_depth_stops_images_go_on_with_a_hole(assembler, driver, warnings):
    frames = deliver(assembler, driver, TIMES, TIMES[:5])
    assert len(frames) == len(TIMES)
    assert frames[4].depth.values.all()
    assert not frames[-1].depth.values.any()
    assert "no depth" in warnings[-1]


@pytest.mark.parametrize("delay", [-0.01, 0.01])
def test_the_second_pass_of_a_loop_equals_the_first(assembler, driver, delay):
    assembler.expect(depth=True)
    first, second = ([(f.t, f.depth.t) for f in deliver(assembler, driver, TIMES, TIMES, delay)] for _ in range(2))
    assert first == second
    assert len(first) == len(TIMES)


def test_unaligned_depth_is_refused_with_the_remedy(assembler, driver, warnings):
    assembler.add_depth(driver.depth(1.0, frame_id="depth_optical"))
    (frame,) = assembler.add_image(driver.colour(1.0))
    assert frame.depth is None
    assert "align_depth" in warnings[0]


def test_the_first_image_waits_for_an_expected_camera_info(assembler, driver):
    assembler.expect(info=True)
    assert not assembler.add_image(driver.colour(1.0))
    assert assembler.add_info(driver.info(40.0))[0].intrinsics.fx == 40


def test_an_uncalibrated_camera_info_means_no_intrinsics(assembler, driver):
    assembler.expect(info=True)
    assembler.add_info(driver.info(0.0))
    assert assembler.add_image(driver.colour(1.0))[0].intrinsics is None


def test_the_pose_is_that_at_the_images_stamp(assembler, driver):
    assembler.add_pose(driver.pose(1.0, (0, 0, 0), yaw=0.0))
    assert not assembler.add_image(driver.colour(1.05))
    (frame,) = assembler.add_pose(driver.pose(1.2, (4, 0, 0), yaw=0.2 + 2 * np.pi))
    np.testing.assert_allclose(frame.pose.translation, (1, 0, 0))
    np.testing.assert_allclose(frame.pose.rotation[:, 0], (np.cos(0.05), np.sin(0.05), 0), atol=1e-4)


def test_a_pose_that_is_sent_once_holds(assembler, driver):
    assembler.add_pose(driver.pose(0.0, (1, 2, 3)))
    assert assembler.add_image(driver.colour(50.0))[0].pose.translation.tolist() == [1, 2, 3]


def test_malformed_messages_change_nothing(assembler, driver):
    with pytest.raises(InputError, match="finite"):
        assembler.add_pose(driver.pose(1.0, (np.nan, 0, 0)))
    with pytest.raises(InputError, match="depth must be"):
        assembler.add_depth(driver.colour(1.0))
    (frame,) = assembler.add_image(driver.colour(1.0))
    assert frame.pose is frame.depth is None


def test_unstamped_images_are_reported_and_do_not_pile_up(assembler, driver, warnings):
    assembler.expect(depth=True)
    for _ in range(100):
        assembler.add_image(driver.colour(0.0))
    assert len(assembler.flush()) == CAPACITY
    assert "must stamp" in warnings[0]
