"""The layers of docs/architecture.md, held against the source."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "vlmm_ros"
MODULES = sorted(PACKAGE.rglob("*.py"))
LAYERS = [
    *("__init__", "errors", "arrays", "threads", "files", "parameters", "archive"),
    *("markov", "vision", "tracking", "gestures", "settings", "pipeline", "messages", "markers"),
    *("recordings", "simulation", "evaluation", "nodes", "demo", "cli"),
]
OFFLINE_ONLY = {"click", "matplotlib", "pandas", "rosbags", "tqdm"}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def imported(statements):
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("path", MODULES, ids=name_of)
def test_a_module_imports_only_from_its_own_layer_and_those_before(path):
    layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    allowed = LAYERS[: LAYERS.index(layer) + 1] + ["msg"] * (layer == "nodes")
    for name in imported(ast.walk(ast.parse(path.read_text(encoding="utf-8")))):
        top, _, rest = name.partition(".")
        assert top != "vlmm_ros" or (rest.split(".")[0] or "__init__") in allowed, name
        assert top != "rclpy" or layer == "nodes", name


def test_nodes_start_without_the_libraries_of_the_offline_tools():
    paths = {name_of(path): path for path in MODULES}
    waiting, reached = [name for name in paths if name.startswith("vlmm_ros.nodes.")], set()
    while waiting:
        if (name := waiting.pop()) and name not in reached:
            reached.add(name)
            waiting.append(name.rpartition(".")[0])
            if name in paths:
                waiting += imported(ast.parse(paths[name].read_text(encoding="utf-8")).body)
    assert "numpy" in reached
    assert not reached & OFFLINE_ONLY
