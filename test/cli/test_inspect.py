import pytest

from vlmm_ros.gestures.model import Model


def test_a_model_is_described_and_drawn(vlmm, files, tmp_path):
    said = vlmm("inspect", files / "model.npz", "--only", "wave", "-o", tmp_path / "wave.svg")
    assert "spread" in said
    assert "Drew 1 of" in said
    picture = (tmp_path / "wave.svg").read_text(encoding="utf-8")
    assert "wave: suffix tree" in picture
    assert "wave: automaton" in picture


def test_a_bag_is_described(vlmm, files, tmp_path):
    vlmm("track", files / "stream.csv", "--bag", "-o", tmp_path)
    (bag,) = (path.parent for path in tmp_path.rglob("metadata.yaml"))
    assert "hands" in vlmm("inspect", bag)
    assert "only a model" in vlmm("inspect", bag, "-o", tmp_path / "bag.png", fails=True)


@pytest.mark.parametrize(
    ("name", "picture", "more", "cause"),
    [
        ("absent.npz", "p.png", [], "no such model or bag"),
        ("examples.csv", "p.png", [], "is not a model"),
        ("model.npz", "p.txt", [], "must end in"),
        ("model.npz", "p.png", ["--only", "bow"], "no VLMM called bow"),
    ],
)
def test_what_cannot_be_drawn_is_refused(vlmm, files, tmp_path, name, picture, more, cause):
    assert cause in vlmm("inspect", files / name, "-o", tmp_path / picture, *more, fails=True)
    assert not any(tmp_path.iterdir())


def test_an_empty_model_has_nothing_to_draw(vlmm, tmp_path):
    Model().save(tmp_path / "empty.npz")
    assert "nothing to draw" in vlmm("inspect", tmp_path / "empty.npz", "-o", tmp_path / "p.png", fails=True)
