"""The model file either loads fit for use, or is refused with an `InputError`."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlmm_ros.errors import InputError
from vlmm_ros.gestures.classification import classify
from vlmm_ros.gestures.model import Model
from vlmm_ros.gestures.spotting import Spotter, SpottingParameters


@pytest.fixture
def saved(teach, actor, tmp_path):
    teach(actor.examples("swipe", "push", count=1)).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.fixture
def use(actor, frames, tmp_path):
    """Write the members of a model file, and use the model in every way unless it is refused."""
    recording = actor.recording(0.2, "swipe", 0.4)

    def run(members):
        np.savez(tmp_path / "changed.npz", **members)
        with suppress(InputError), np.errstate(all="ignore"):
            model = Model.load(tmp_path / "changed.npz")
            model.describe(), model.automata()
            assert len(classify(model, [recording])) == 1
            spotter = Spotter(model.gestures, 1, SpottingParameters())
            for hands in frames(recording)[::3]:
                spotter.update(hands)

    return run


def members_of(path):
    with np.load(path) as file:
        return dict(file)


def encoded(header):
    return np.frombuffer(json.dumps(header).encode(), np.uint8)


def places(node):
    """Every (container, key) in a JSON value."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


def test_a_model_survives_the_round_trip(taught, actor, tmp_path):
    taught.save(tmp_path / "model.npz")
    loaded, tests = Model.load(tmp_path / "model.npz"), actor.examples(count=1)
    assert classify(loaded, tests) == classify(taught, tests)
    assert (loaded.labels, loaded.describe()) == (taught.labels, taught.describe())


def test_a_newer_format_is_refused(saved):
    members = members_of(saved)
    np.savez(saved, **members | {"header": encoded(json.loads(members["header"].tobytes()) | {"version": 99})})
    with pytest.raises(InputError, match="format 99"):
        Model.load(saved)


@settings(max_examples=20)
@given(share=st.floats(0, 0.999))
def test_a_file_cut_short_is_refused(saved, share):
    content = saved.read_bytes()
    saved.with_name("short.npz").write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError):
        Model.load(saved.with_name("short.npz"))


@settings(max_examples=40)
@given(st.data())
def test_a_changed_array_is_refused_or_harmless(saved, use, data):
    members = members_of(saved)
    name = data.draw(st.sampled_from(sorted(members)))
    changes = [
        lambda a: a[:-1],
        lambda a: a[..., :0],
        lambda a: a[::-1],
        lambda a: a[None],
        lambda a: a.astype(float) + 0.5,
        lambda a: a.astype(int) - 1,
        lambda a: a.astype(int) * 10**6,
        lambda a: a > 0,
        lambda a: a + np.inf,
    ]
    use(members | {name: data.draw(st.sampled_from(changes))(members[name])})


@settings(max_examples=40)
@given(st.data())
def test_a_changed_header_is_refused_or_harmless(saved, use, data):
    members = members_of(saved)
    header = json.loads(members["header"].tobytes())
    container, key = data.draw(st.sampled_from(places(header)))
    container[key] = data.draw(st.sampled_from([None, True, -1, 0, 2, 1e300, "", "3", [], {}]))
    use(members | {"header": encoded(header)})
