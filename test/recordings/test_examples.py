import os

import numpy as np
import pytest

from vlmm_ros.errors import InputError
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.recordings.trajectories import read_trajectories
from vlmm_ros.tracking.types import Trajectory

POSITIONS = np.array([[[0.5, 1], [2, 3]], [[0.75, 1], [np.nan, np.nan]]])
EXAMPLE = Trajectory("", "=wave", np.array([10.0, 10.5]), ("left", "right"), POSITIONS)


def test_examples_accumulate_under_new_names(tmp_path):
    path = tmp_path / "new" / "examples.csv"
    assert add_examples(path, [EXAMPLE]) == ["=wave-1"]
    assert add_examples(path, [EXAMPLE, EXAMPLE]) == ["=wave-2", "=wave-3"]
    assert "\n'=wave-1,'=wave," in path.read_text()
    for read in read_trajectories(path):
        assert (read.label, read.names, read.times.tolist()) == ("=wave", ("left", "right"), [0, 0.5])
        np.testing.assert_array_equal(read.positions, POSITIONS)


def test_a_spreadsheet_keeps_its_bytes_and_its_layout(tmp_path):
    before = b"My gestures\r\nX;Y;Notes;T;Hand;Label;Sequence\r\n1,5;2;first try;0;left;push;one"
    (path := tmp_path / "examples.csv").write_bytes(before)
    add_examples(path, [EXAMPLE])
    assert path.read_bytes().startswith(before + b"\r\n0,5;1;;0;left;")
    assert [read.label for read in read_trajectories(path)] == ["push", "=wave"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("t,x,y\n0,1,2\n", "no column sequence"), ("sequence,label,t,hand,x,y,z\na,b,0,left,1,2,3\n", "holds 3-D")],
)
def test_another_kind_of_file_is_left_alone(tmp_path, text, message):
    (path := tmp_path / "examples.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        add_examples(path, [EXAMPLE])
    assert path.read_text() == text


def test_a_failed_write_is_taken_back(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    add_examples(path := tmp_path / "examples.csv", [EXAMPLE])
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        add_examples(path, [EXAMPLE])
    assert path.read_bytes() == before
