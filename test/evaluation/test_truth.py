from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.evaluation.jobs import plan
from vlmm_ros.evaluation.truth import TruthFiles, truth_paths


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_header_tells_hands_from_gestures_in_any_order_of_rows_and_columns(tmp_path):
    hands = write(tmp_path / "a.csv", "V;id;U;t\n4;b;3;0,5\n;a;;0,5\n2;a;1;0\n")
    gestures = write(tmp_path / "b.csv", "label,end,start,sequence\nstop,4,3,x\nwave,2,1,x\nwave,2,1,y\n")
    files = TruthFiles.read([gestures, hands])
    truth = files.hands[None]
    assert (truth.times.tolist(), truth.hands.tolist()) == ([0, 0.5, 0.5], [0, 0, 1])
    assert truth.visible.tolist() == [True, False, True]
    np.testing.assert_array_equal(truth.pixels, [[1, 2], [np.nan, np.nan], [3, 4]])
    assert files.gestures == {"x": [(1, 2, "wave"), (3, 4, "stop")], "y": [(1, 2, "wave")]}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("t,id,x,y\n0,1,2,3\n0,1,2,4\n", "line 3, column t"),
        ("t,id,x,y\n0,1,2,3\n1,,2,4\n", "line 3, column id"),
        ("t,id,x,y,visible\n0,1,2,3,perhaps\n", "line 2, column visible"),
        ("t,x,y\n0,2,3\n", "t,id,x,y"),
        ("t,id,u,v\n", "needs rows"),
        ("start,end,name\n0,1,wave\n", "start,end,label"),
        ("start,end,label\n2,1,wave\n", "line 2, column end"),
        ("start,end,label\n1,x,wave\n", "line 2, column end"),
    ],
)
def test_bad_truth_is_named(text, problem, tmp_path):
    with pytest.raises(InputError, match=problem):
        TruthFiles.read([write(tmp_path / "truth.csv", text)])


@given(
    st.sampled_from(["t,id,x,y,z", "t,id,u,v,visible", "start,end,label,sequence", "sequence,t,id,x,y"]),
    st.lists(st.lists(st.sampled_from(["", "0", "1", "2.5", "nan", "inf", "a"]), min_size=4, max_size=5), max_size=4),
)
def test_any_truth_is_read_or_refused(tmp_path, header, rows):
    with suppress(InputError):
        files = TruthFiles.read([write(tmp_path / "truth.csv", "\n".join([header, *map(",".join, rows)]))])
        assert all(np.isfinite(truth.times).all() for truth in files.hands.values())
        assert all(each.start <= each.end for gestures in files.gestures.values() for each in gestures)


def test_a_folder_is_keyed_by_the_name_of_the_input(tmp_path):
    names = "run[1].csv", "run[1].gestures.csv", "run[1]/hands.csv", "run1.csv", "run[1].2.csv"
    files = [write(tmp_path / name) for name in names]
    assert truth_paths([tmp_path], tmp_path / "bags" / "run[1].bag") == files[:3]


@pytest.mark.parametrize(
    ("inputs", "truth", "problem"),
    [
        (["a/run.bag", "b/run.bag"], "truth", "same name"),
        (["run.bag", "other.bag"], "truth/run.csv", "several inputs"),
        (["other.bag"], "truth", "no truth for any input"),
        (["run.bag"], "missing", "no such file"),
    ],
)
def test_truth_that_could_be_misapplied_is_refused(inputs, truth, problem, tmp_path):
    write(tmp_path / "truth/run.csv", "t,id,x,y\n0,1,2,3\n")
    with pytest.raises(InputError, match=problem):
        plan([tmp_path / each for each in inputs], [tmp_path / truth], "", tmp_path / "out")


def test_a_job_is_another_job_when_anything_that_it_reads_changes(tmp_path):
    part, truth = write(tmp_path / "run/run_0.mcap", "1"), write(tmp_path / "truth.csv", "1")

    def key(setup="setup"):
        return plan([part.parent], [truth], setup, tmp_path / "out")[0].key

    keys = [key(), key(), key("other")]
    for path in (part, truth):
        write(path, "22")
        keys.append(key())
    assert keys[0] == keys[1]
    assert len(set(keys)) == 4
