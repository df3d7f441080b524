from dataclasses import dataclass

import numpy as np
import pytest

from vlmm_ros import archive
from vlmm_ros.arrays import Array, require_shapes
from vlmm_ros.errors import InputError


@dataclass(frozen=True)
class Leaf:
    means: Array
    covariances: Array

    def __post_init__(self):
        require_shapes(self, means="K D", covariances="K D D")


@dataclass(frozen=True)
class Tree:
    name: str
    rate: float
    leaves: tuple[Leaf, ...]
    spare: Leaf | None


TREE = Tree("é", 2.5, (Leaf(np.ones((3, 2)), np.zeros((3, 2, 2), np.float32)),), None)


@pytest.fixture
def path(tmp_path):
    archive.save(tmp_path / "tree", TREE, "tree", 2)
    return tmp_path / "tree"


def test_what_is_saved_loads_whole(path):
    loaded = archive.load(path, Tree, "tree", 2)
    assert repr(loaded) == repr(TREE)


def test_another_kind_or_a_newer_format_is_named(path):
    with pytest.raises(InputError, match="it is a tree file"):
        archive.load(path, Tree, "model", 2)
    with pytest.raises(InputError, match="has format 2 and this release reads 1"):
        archive.load(path, Tree, "tree", 1)


def test_an_oversized_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="more than the limit"):
        archive.load(path, Tree, "tree", 2)


@pytest.mark.parametrize("means", [np.array([print]), np.full((3, 2), np.nan), np.ones((4, 2)), np.array([["a"]])])
def test_a_pickle_or_an_unfit_array_is_refused(path, means):
    with np.load(path) as file:
        arrays = dict(file) | {"0": means}
    np.savez(path.with_suffix(".npz"), **arrays)
    with pytest.raises(InputError, match=r"tree\.npz"):
        archive.load(path.with_suffix(".npz"), Tree, "tree", 2)
