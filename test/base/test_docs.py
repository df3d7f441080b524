"""The manual's examples run, its commands exist and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import click
import pytest

from vlmm_ros.cli.main import vlmm

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
EXAMPLES = {
    name: blocks
    for name, text in TEXTS.items()
    if (blocks := re.findall(r"(?<!-->\n)^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), namespace)
    assert namespace.keys() - {"__builtins__"}


@pytest.mark.parametrize("page", PAGES)
def test_command_lines_parse(page):
    for line in re.findall(r"^ *vlmm (\w.*)", TEXTS[page].replace("\\\n", ""), re.MULTILINE):
        name, *arguments = shlex.split(line, comments=True)
        command = vlmm.get_command(click.Context(vlmm), name)
        assert command, line
        known = {option for parameter in command.params for option in parameter.opts}
        assert {argument for argument in arguments if re.match(r"--?[a-z]", argument)} <= known, line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", TEXTS[page]):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [name for name in PAGES if name != "README.md" and f"(docs/{name})" not in TEXTS["README.md"]] == []
