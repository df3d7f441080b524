"""The files that describe the package agree with each other, and the build says what is missing."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]


def test_pip_and_ros_state_the_same_version():
    assert f'version="{ElementTree.parse(ROOT / "package.xml").findtext("version")}"' in (ROOT / "setup.py").read_text()


def test_rosdep_installs_every_message_package_that_is_used():
    declared = {each.text for each in ElementTree.parse(ROOT / "package.xml").getroot() if each.tag.endswith("depend")}
    code = "".join(path.read_text() for path in [*ROOT.glob("vlmm_ros/nodes/*.py"), ROOT / "examples/stop_on_wave"])
    used = set(re.findall(r"from (\w+)\.(?:msg|srv) import", code)) - {"vlmm_ros"}
    assert "sensor_msgs" in used
    assert used <= declared


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("variables", "remedy"),
    [({"CXX": "no-such-compiler"}, "apt install g++"), ({"ROS_DISTRO": "noetic", "ROS_VERSION": "1"}, "is not ROS 2")],
)
def test_a_missing_prerequisite_is_named_before_anything_is_made(tmp_path, variables, remedy):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    environment = {"PATH": os.environ["PATH"], "ROS_DISTRO": "jazzy", "ROS_VERSION": "2"} | variables
    result = subprocess.run([tmp_path / "scripts/build.sh", ".venv"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert [remedy in line for line in result.stderr.splitlines()] == [True]
    assert not (tmp_path / ".venv").exists()
