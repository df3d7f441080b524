import signal
import subprocess
import sys

import numpy as np
import pytest

from vlmm_ros.recordings import sources
from vlmm_ros.recordings.video import read_video


@pytest.fixture(scope="module")
def tracked(vlmm, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked")
    vlmm("track", files / "waves.mp4", "--video", "--bag", "-o", folder)
    return folder


def test_a_video_gives_both_hands_and_an_annotated_copy(tracked, files, rows):
    tracks = rows(tracked / "tracks.csv")
    assert ",".join(tracks[0]) == "sequence,frame,t,id,hand,state,x,y,z,radius,u,v"
    assert {row["hand"] for row in tracks} >= {"right"}
    assert {row["sequence"] for row in tracks} == {"waves"}
    assert sum(1 for _ in read_video(tracked / "annotated.mp4")) == sum(1 for _ in read_video(files / "waves.mp4"))
    assert (tracked / "gestures.csv").read_text() == "sequence,t,start,end,label,confidence,ids\n"


@pytest.mark.parametrize(("result", "drift"), [("tracks.csv", 0), ("bag", 0.002)])  # a bag's is subtracted
def test_results_are_valid_input(vlmm, tracked, rows, tmp_path, result, drift):
    def seen(folder):
        chosen = [row for row in rows(folder / "tracks.csv") if row["state"] == "seen"]
        return sorted([float(row[column]) for column in "txyz"] for row in chosen)

    vlmm("track", tracked / result, "-o", tmp_path)
    np.testing.assert_allclose(seen(tmp_path), seen(tracked), atol=1e-6 + drift)


def test_gestures_are_spotted_in_a_csv_and_the_same_every_time(vlmm, files, rows, tmp_path):
    for name in "ab":
        vlmm("track", files / "stream.csv", "--model", files / "model.npz", "-o", tmp_path / name)
    gestures = rows(tmp_path / "a/gestures.csv")
    assert [(row["label"], len(row["ids"].split())) for row in gestures] == [("wave", 1), ("spread", 2)]
    assert gestures[0]["sequence"] == "'=stream-1"
    assert (tmp_path / "a/tracks.csv").read_bytes() == (tmp_path / "b/tracks.csv").read_bytes()


def test_the_config_may_name_the_model(vlmm, files, tmp_path):
    (config := tmp_path / "config.yaml").write_text(f"/**:\n  ros__parameters:\n    model: {files / 'model.npz'}\n")
    assert "spread 1, wave 1" in vlmm("track", files / "stream.csv", "--config", config, "-o", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.mp4"], "no such file"),
        (["junk.mp4"], "not a video"),
        (["hands.csv", "--model", "junk.mp4"], "damaged"),
        (["hands.csv", "--model", "missing.npz"], "no such model"),
        (["hands.csv", "--video"], "only positions"),
        (["hands.csv", "--feedback-delay", "nan"], "not a number"),
        (["header.csv"], "no rows"),
        (["bag", "--image-topic", "/nothing"], "/nothing"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(vlmm, tracked, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk.mp4").write_bytes(b"junk" * 100)
    (tmp_path / "hands.csv").write_text("t,x,y\n0,1,2\n")
    (tmp_path / "header.csv").write_text("t,x,y\n")
    (tmp_path / "bag").symlink_to(tracked / "bag")
    (line,) = vlmm("track", *arguments, "-o", "out", fails=True).splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(vlmm, tracked):
    assert "would be overwritten" in vlmm("track", tracked / "tracks.csv", "-o", tracked, fails=True)


@pytest.mark.parametrize("live", [True, False])
def test_ctrl_c_keeps_a_live_run_and_discards_another(vlmm, files, rows, tmp_path, monkeypatch, live):
    def interrupted(_):
        for number, frame in enumerate(read_video(files / "waves.mp4")):
            if number == 40:
                signal.raise_signal(signal.SIGINT)
            yield frame

    monkeypatch.setattr(sources, "read_video", interrupted)
    (tmp_path / "tracks.csv").write_text("frame\nearlier\n")
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background ignores it
    try:
        vlmm("track", 0 if live else files / "waves.mp4", "-o", tmp_path, fails=not live)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    assert rows(tmp_path / "tracks.csv")[-1]["frame"] == ("39" if live else "earlier")
    assert not list(tmp_path.glob(".*"))


def test_help_loads_no_numerical_library():
    code = "import sys; from vlmm_ros.cli.main import vlmm; vlmm(['-h'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "track" in words
    assert not {"numpy", "cv2"} & set(words)
