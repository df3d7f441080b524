import pytest

from vlmm_ros.files import replacing


def write_and_interrupt(path):
    with replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt


def test_an_interrupted_write_leaves_things_as_they_were(tmp_path):
    with replacing(tmp_path / "kept.txt") as scratch:
        scratch.write_text("whole")
    for path in (tmp_path / "kept.txt", tmp_path / "new" / "deeper" / "file.txt"):
        with pytest.raises(KeyboardInterrupt):
            write_and_interrupt(path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.txt", "whole")]
