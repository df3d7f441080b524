"""Builds HTML in which every string is text: only what these functions return is taken as markup."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

STYLE = """
:root { color-scheme: light; --ink: #1d2733; --soft: #5d6977; --line: #dfe4ea; --accent: #0b62d6; }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2.5rem 1.25rem 4rem; max-width: 68rem; background: #f5f7fa; color: var(--ink);
       font: 15px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.9rem; letter-spacing: -.02em; }
h2 { margin: 2.25rem 0 .75rem; font-size: 1.25rem; }
h3 { margin: 0; font-size: 1.05rem; }
p { margin: .25rem 0 .75rem; color: var(--soft); overflow-wrap: anywhere; }
section, details, .tile { margin: .75rem 0; padding: 1rem 1.25rem; background: #fff; border: 1px solid var(--line);
                          border-radius: 10px; }
details section { margin: 1rem 0 0; padding: 1rem 0 0; border-width: 1px 0 0; border-radius: 0; }
summary { cursor: pointer; font-weight: 600; overflow-wrap: anywhere; }
img { display: block; width: 100%; margin-top: .5rem; }
.tiles { display: grid; gap: .75rem; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); margin-top: 1rem; }
.tile { margin: 0; color: var(--soft); font-size: .85rem; }
.tile b { display: block; color: var(--accent); font-size: 1.7rem; letter-spacing: -.02em; }
.pair { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; align-items: start; }
.pair > * { flex: 2 1 17rem; min-width: 0; }
.pair > :nth-child(2) { flex: 3 1 auto; }
.pair > img { flex: 3 1 26rem; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--line); text-align: right; }
th { color: var(--soft); font-size: .85rem; font-weight: 600; vertical-align: bottom; }
th:first-child, td:first-child { padding-left: 0; text-align: left; min-width: 8rem; overflow-wrap: anywhere; }
tr:last-child td { border-bottom: 0; }
.right, .wrong { padding: .1rem .55rem; border-radius: 5px; font-weight: 600; }
.right { background: #dcf3e8; color: #14623f; }
.wrong, .error { background: #fde5e0; color: #96271a; }
.warning { background: #fff3d6; color: #6f4b00; }
.error, .warning { margin: .5rem 0; padding: .5rem .8rem; border-radius: 6px; }
"""


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, *content: object, kind: str = "") -> Markup:
    """An element of the CSS class `kind`. Content that is not `Markup` is escaped, and None is left out."""
    inner = "".join(each if isinstance(each, Markup) else escape(str(each)) for each in content if each is not None)
    opening = f'{name} class="{kind}"' if kind else name
    return Markup(f"<{opening}>{inner}</{name}>")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", tag("tr", *(tag("th", cell) for cell in header)), *body), kind="scroll")


def picture(svg: str, description: str) -> Markup:
    source = base64.b64encode(svg.encode()).decode()
    return Markup(f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{source}">')


def page(title: str, *content: Markup | None) -> str:
    """A whole document, which the browser is told may run and fetch nothing."""
    head = Markup(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy"'
        " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
    )
    head = tag("head", head, tag("title", title), tag("style", Markup(STYLE)))
    return f'<!DOCTYPE html>\n<html lang="en">{head}{tag("body", *content)}</html>\n'
