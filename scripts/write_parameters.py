"""Writes config/parameters.yaml and docs/parameters.md from the dataclasses. Run it after changing a parameter."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import yaml

from vlmm_ros.parameters import Spec
from vlmm_ros.settings import Settings

INTRODUCTION = """\
# Parameters

[config/parameters.yaml](../config/parameters.yaml) lists every default. A copy of it, whole or in part, serves both the
nodes (`--ros-args --params-file FILE`) and the command line (`--config FILE`). A value of the wrong type or outside its
range is refused. [Nodes](nodes.md#parameters) says which can be set while a node runs.

```yaml
/**/hand_tracker:
  ros__parameters:
    max_hands: 4
```

`--config` takes `hand_tracker`, `/left/hand_tracker`, `/**/hand_tracker` and `/**` as keys, and a later value
overrides an earlier one. It passes over other packages' nodes. It refuses a misspelt node or parameter, a value on
which two namespaces differ, YAML aliases and a file over 100 kB.

`python scripts/write_parameters.py` writes this page and that file from the code."""


def literal(spec: Spec) -> str:
    """The default, as both PyYAML and ROS read it."""
    return f'"{spec.default}"' if isinstance(spec.default, str) else yaml.safe_dump(spec.default).splitlines()[0]


def allowed(spec: Spec) -> str:
    return "{:g} to {:g}".format(*spec.limits) if spec.limits else ", ".join(spec.choices or ())


def config() -> Iterator[str]:
    yield "# Every parameter, at its default. Copy this file to change them: scripts/write_parameters.py writes it."
    for node, parameters in Settings().by_node().items():
        yield f"\n# {parameters.__doc__}\n/**/{node}:\n  ros__parameters:"
        for name, spec in parameters.specs():
            comment = spec.description.rstrip(".") + (f" ({allowed(spec)})." if allowed(spec) else ".")
            yield textwrap.fill(comment, 120, initial_indent="    # ", subsequent_indent="    # ")
            yield f"    {name}: {literal(spec)}"


def page() -> Iterator[str]:
    yield INTRODUCTION
    for node, parameters in Settings().by_node().items():
        yield f"\n## {node}\n\n{parameters.__doc__}\n\n| Name | Default | Allowed | Meaning |\n|---|---|---|---|"
        for name, spec in parameters.specs():
            yield f"| `{name}` | `{literal(spec)}` | {allowed(spec)} | {spec.description.rstrip('.')} |"


def files() -> dict[Path, str]:
    root = Path(__file__).resolve().parents[1]
    lines = {"config/parameters.yaml": config(), "docs/parameters.md": page()}
    return {root / name: "\n".join(each) + "\n" for name, each in lines.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
