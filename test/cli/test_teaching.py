import shutil

import pytest

from vlmm_ros.gestures.model import Model
from vlmm_ros.recordings.examples import add_examples
from vlmm_ros.recordings.trajectories import read_trajectories
from vlmm_ros.simulation.scripts import teaching_examples


def test_new_performances_are_classified(vlmm, files, rows, tmp_path):
    add_examples(tmp_path / "new.csv", teaching_examples(["spread", "wave"], seed=1))
    vlmm("classify", tmp_path / "new.csv", "--model", files / "model.npz", "-o", tmp_path / "labels.csv")
    answers = rows(tmp_path / "labels.csv")
    assert ",".join(answers[0]) == "sequence,label,best,confidence"
    assert [row["best"] for row in answers] == ["spread"] * 5 + ["wave"] * 5


def test_teaching_adds_each_repetition_in_a_video(vlmm, files, tmp_path):
    examples = tmp_path / "examples.csv"
    shutil.copy(files / "examples.csv", examples)
    assert "Added hello-2" in vlmm("teach", "hello", files / "waves.mp4", "-o", examples)
    assert examples.read_bytes().startswith((files / "examples.csv").read_bytes())
    assert [each.label for each in read_trajectories(examples)][10:] == ["hello", "hello"]


def test_a_folder_for_each_label_teaches_them(vlmm, files, tmp_path):
    (tmp_path / "gestures/wave").mkdir(parents=True)
    shutil.copy(files / "waves.mp4", tmp_path / "gestures/wave")
    (tmp_path / "gestures/wave/notes.txt").write_text("Two waves")
    add_examples(tmp_path / "gestures/open/cut.csv", teaching_examples(["spread"]))
    vlmm("train", tmp_path / "gestures", "-o", tmp_path / "model.npz")
    assert sorted(Model.load(tmp_path / "model.npz").labels) == ["open", "wave"]


def test_unlabelled_detections_teach_only_motion(vlmm, files, tmp_path):
    lines = (files / "stream.csv").read_text().splitlines()
    (tmp_path / "motion.csv").write_text("\n".join(["a,b,t,c,x,y,z", *lines[1:]]))
    vlmm("train", tmp_path / "motion.csv", "-o", tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")
    assert model.motion is not None
    assert not model.labels


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "examples.csv", "-o", "examples.csv"], "would be overwritten"),
        (["train", "examples.csv", "--one-handed", "nod", "-o", "new"], "nod"),
        (["train", "empty", "-o", "new"], "holds no video"),
        (["classify", "examples.csv", "-o", "new"], "--model"),
        (["teach", "nod", "still.csv", "-o", "new"], "no moving hand"),
        (["teach", "nod", "examples.csv", "-o", "still.csv"], "no file of examples"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(vlmm, files, tmp_path, monkeypatch, arguments, cause):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    monkeypatch.chdir(tmp_path)
    shutil.copy(files / "examples.csv", tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "still.csv").write_text("t,x,y\n" + "".join(f"{n / 30},1,2\n" for n in range(60)))
    before = contents()
    (line,) = vlmm(*arguments, fails=True).splitlines()
    assert cause in line
    assert contents() == before
