import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.recordings import tables
from vlmm_ros.recordings.trajectories import TrajectoryFile, read_trajectories
from vlmm_ros.tracking.roster import MAX_TRACKS

HEADER = "sequence,label,t,hand,x,y"
ROWS = [
    "a,wave,0.0,left,0.125,-2.5",
    "a,wave,0.0,right,0.5,1234.5",
    "a,wave,0.5,left,0.25,-2.0",
    "a,wave,0.5,right,,",
    "a,wave,1.0,left,0.375,-1.5",
]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
NAN = [np.nan, np.nan]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "hands.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def each_line(change):
    return "\n".join(map(change, CLEAN.splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(",,\n", ",NA,nan\n"),
        CLEAN.replace(",,\n", "\n"),
        CLEAN.replace(HEADER, HEADER.upper()).replace("left", "Left").replace("wave", "Wave", 1),
        'Hands, "recorded" on Monday\n\n' + CLEAN.replace("\n", "\n,,\n \n"),
        "\n".join([HEADER, *reversed(ROWS), ROWS[0]]),
        each_line(lambda line: ",".join(reversed(line.split(",")))),
        each_line(lambda line: ",".join(f'"{cell}"' for cell in line.replace(".", ";").split(",")).replace(";", ",")),
        each_line(lambda line: line + (",z,notes" if line == HEADER else ",,fine")),
    ],
)
def test_files_as_people_save_them_read_alike(saved, text):
    (read,) = read_trajectories(saved(text))
    assert (read.sequence, read.label, read.names) == ("a", "wave", ("left", "right"))
    assert read.times.tolist() == [0, 0.5, 1]
    expected = [[[0.125, -2.5], [0.5, 1234.5]], [[0.25, -2], NAN], [[0.375, -1.5], NAN]]
    np.testing.assert_array_equal(read.positions, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (b"t,x,y\n\xff\xfe", "not UTF-8"),
        ("time,x,y\n0,1,2", "no column t"),
        ("t,x,y,X\n0,1,2,3", "more than one column x"),
        ("Title\n" + CLEAN.replace("0.25", "abc"), "line 5, column x: 'abc' is not a number"),
        (CLEAN.replace("0.25", "inf"), "line 4, column x"),
        (CLEAN.replace("1.0,", ","), "line 6, column t"),
        (CLEAN.replace("1.0,", "1700000000000000000,"), "times are in seconds"),
        (CLEAN.replace("0.125", "0,125"), "line 2: 7 cells"),
        ('t,x,y\n0.5,"1,234",5', "line 2, column x: the comma"),
        ("t\tx\ty\n1\t1,234\t5", "decimals or thousands"),
        (CLEAN.replace("1.0,", "0.5,"), "line 6, column t: line 4 puts this hand elsewhere"),
        (CLEAN.replace("1.0,left", "1.0,"), "line 6, column hand"),
        (CLEAN.replace("a,wave,1.0", ",wave,1.0"), "line 6, column sequence"),
        (CLEAN.replace("a,wave,1.0", "A,wave,1.0"), "only in letter case"),
        (CLEAN.replace("wave,1.0", "push,1.0"), "line 6, column label"),
        ("t,x,y\n0,1,1\n0,2,2", "no `hand` column"),
        ("t,x,y\n" + "0,1,1\n" * (MAX_TRACKS + 1), "the limit is 1000"),
        ("t,hand,x,y\n" + "".join(f"{n},{n},1,1\n" for n in range(MAX_TRACKS + 1)), "the limit is 1000"),
        ("t,id,x,y\n" + "".join(f"{n},{n},1,1\n" for n in range(30)), "names no hand"),
        ("t,x,y\n" + "".join(f"{33 * n},1,1\n" for n in range(30)), "33 apart, and times must be in seconds"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_trajectories(saved(text))


def test_an_oversized_file_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_trajectories(saved(CLEAN))


def test_a_label_on_the_first_row_holds_for_its_sequence(saved):
    assert read_trajectories(saved(CLEAN.replace("wave", "").replace("a,,", "a,wave,", 1)))[0].label == "wave"


def test_epoch_stamps_keep_their_microseconds(saved):
    (read,) = read_trajectories(saved("t,x,y\n1700000000.000002,1,1\n1700000000.000001,0,0"))
    assert read.times.tolist() == [1700000000.000001, 1700000000.000002]


def test_a_given_hand_has_a_row_from_its_first_frame_to_the_end(saved):
    (sequence,) = TrajectoryFile(saved("t,hand,x,y\n0,b,1,1\n1,a,2,2\n2,b,3,3")).sequences
    frames = list(sequence.detections())
    assert [frame.identities for frame in frames] == [("b",), ("a", "b"), ("a", "b")]
    np.testing.assert_array_equal(frames[2].positions, [NAN, [3, 3]])


def test_an_empty_row_of_anonymous_detections_is_a_frame_with_none(saved):
    (sequence,) = TrajectoryFile(saved("t,x,y\n0,2,2\n0,1,1\n1,,")).sequences
    assert [frame.positions.tolist() for frame in sequence.detections()] == [[[1, 1], [2, 2]], []]


def test_tracks_are_valid_input(saved):
    rows = ["0,1,left,seen,1,1", "1,1,left,predicted,2,2", "2,2,,seen,9,9", "3,3,left,seen,4,4", "3,2,right,merged,9,9"]
    path = saved("\n".join(["t,id,hand,state,x,y", *rows]))
    assert [frame.names for frame in TrajectoryFile(path).sequences[0].detections()][2:] == [
        ("right",),
        ("right", "left"),
    ]
    (read,) = read_trajectories(path)
    assert read.names == ("left", "right")
    np.testing.assert_array_equal(read.positions[:, 0], [[1, 1], NAN, NAN, [4, 4]])


@given(st.text("=+-@' a1", min_size=1).map(str.strip).filter(bool))
def test_text_is_never_a_formula_and_reads_back(tmp_path_factory, text):
    cell = tables.as_text(text)
    assert cell[0] not in "=+@-" or int(cell) < 0
    path = tmp_path_factory.mktemp("text") / "table.csv"
    path.write_text(f"t,label\n0,{cell}\n")
    assert tables.read_table(path, "t", "t", ["label"]).texts["label"].strings() == [text]


CELLS = st.sampled_from(["", "0", "1", "2.5", "1,5", "-1e9", "nan", "a", "A", "seen", '"', "\x00", "\n", "é"])
COLUMNS = st.lists(st.sampled_from(["z", "hand", "id", "state", "label", "sequence"]), unique=True)


@given(COLUMNS, st.lists(st.lists(CELLS, max_size=6), max_size=6), st.sampled_from(",;\t"))
def test_any_table_is_read_or_refused(tmp_path_factory, columns, rows, separator):
    path = tmp_path_factory.mktemp("fuzz") / "table.csv"
    lines = [["t", "x", "y", *columns], *([str(n // 2), *row] for n, row in enumerate(rows))]
    path.write_bytes("\n".join(map(separator.join, lines)).encode())
    try:
        file = TrajectoryFile(path)
        file.labels()
    except InputError as error:
        assert str(path) in str(error)  # noqa: PT017
        return
    for sequence in file.sequences:
        assert [frame.t for frame in sequence.detections()] == sorted(set(sequence.times))
        assert (trajectory := sequence.trajectory()) is None or not np.isinf(trajectory.positions).any()
