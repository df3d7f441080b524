"""A VLMM's suffix tree and automaton, drawn as in figures 1 and 3 of Sage et al. Symbols are numbered from 1."""

from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from vlmm_ros.arrays import Array
from vlmm_ros.evaluation.plots import FAINT, INK
from vlmm_ros.markov.automaton import Automaton
from vlmm_ros.markov.suffix_tree import Context

MOST_LEAVES, MOST_STATES = 24, 18
"""What stays legible in the tree and in the automaton. The states that are visited most are drawn."""

RARE = 0.02
"""Less probable transitions are not drawn."""

MIXING_STEPS = 200
PANEL = (12.0, 5.5)  # inches
_ARROW: dict[str, Any] = {
    "arrowstyle": "->",
    "connectionstyle": "arc3,rad=0.12",
    "mutation_scale": 12,
    "shrinkA": 14,
    "shrinkB": 14,
}


def plot_automata(automata: Mapping[str, Automaton]) -> Figure:
    """A row for each, under its title: the tree on the left and the automaton on the right."""
    figure = Figure(figsize=(PANEL[0], PANEL[1] * len(automata)))
    figure.subplots_adjust(left=0.01, right=0.99, bottom=0, top=1 - 0.06 / len(automata), wspace=0.05, hspace=0.08)
    for (title, automaton), (left, right) in zip(
        automata.items(), figure.subplots(len(automata), 2, squeeze=False), strict=True
    ):
        for axes, draw, most, name in (
            (left, _draw_tree, MOST_LEAVES, "suffix tree and next symbol"),
            (right, _draw_automaton, MOST_STATES, "automaton"),
        ):
            draw(axes, automaton, _busiest(automaton, most))
            part = f" ({most} busiest of {len(automaton)} states)" if len(automaton) > most else ""
            axes.set_title(f"{plain(title)}: {name}{part}", loc="left", color=INK, fontsize=10)
            axes.set_axis_off()
    return figure


def spell(context: Context, symbols: int) -> str:
    """Oldest symbol first, as the paper writes it; the empty context is `e`."""
    return ("" if symbols < 10 else " ").join(str(symbol + 1) for symbol in context) or "e"


def plain(text: str) -> str:
    """A user's text, kept from being read as mathematics by matplotlib."""
    return text.replace("$", r"\$")


def _busiest(automaton: Automaton, count: int) -> list[int]:
    """The states that are reached most in a long run from anywhere, in the order of the tree's leaves."""
    belief, visits = np.full((1, 1, len(automaton)), 1 / len(automaton)), np.zeros(len(automaton))
    for _ in range(MIXING_STEPS):
        belief = automaton.transitions.advance(belief)
        visits += belief[0, 0]
    return sorted(np.argsort(-visits)[:count].tolist(), key=lambda state: automaton.histories[state].tolist())


def _colour(symbol: int) -> tuple[float, ...]:
    return matplotlib.colormaps["tab10"](symbol % 10)


def _draw_node(axes: Axes, place: Array, context: Context, symbols: int) -> None:
    """In the colour of its newest symbol."""
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": _colour(context[-1]) if context else INK}
    axes.text(place[0], place[1], spell(context, symbols), ha="center", va="center", fontsize=8, color=INK, bbox=box)


def _draw_tree(axes: Axes, automaton: Automaton, states: list[int]) -> None:
    """Each leaf has a row, which ends in a bar of the next symbol's probabilities."""
    contexts, symbols = automaton.contexts, automaton.successors.shape[1]
    rows: dict[Context, list[int]] = {}
    for row, state in enumerate(states):
        for first in range(len(contexts[state]) + 1):
            rows.setdefault(contexts[state][first:], []).append(row)
    depth = max(map(len, rows))
    # Labels lengthen with depth, so the columns widen.
    places = {node: np.array([(len(node) / depth) ** 1.5, -np.mean(below)]) for node, below in rows.items()}
    for node, place in places.items():
        axes.plot(*np.transpose([place, places[node[1:]]]), color=FAINT, linewidth=1)
        _draw_node(axes, place, node, symbols)
    for row, state in enumerate(states):
        widths = 0.3 * automaton.probabilities[state]
        axes.plot([places[contexts[state]][0], 1.2], [-row, -row], ":", color=FAINT, linewidth=0.6)
        axes.barh(-row, widths, 0.5, 1.2 + widths.cumsum() - widths, color=[_colour(each) for each in range(symbols)])
    axes.set_xlim(-0.05, 1.52)


def _draw_automaton(axes: Axes, automaton: Automaton, states: list[int]) -> None:
    """States on a circle. An arrow has the colour of its symbol, and a width that grows with its probability."""
    contexts, symbols = automaton.contexts, automaton.successors.shape[1]
    turns = np.linspace(0, 2 * np.pi, len(states), endpoint=False)
    places = dict(zip(states, np.column_stack([np.sin(turns), np.cos(turns)]), strict=True))
    for state, place in places.items():
        for symbol, successor in enumerate(automaton.successors[state].tolist()):
            probability = automaton.probabilities[state, symbol]
            if probability < RARE or successor not in places:
                continue
            line: dict[str, Any] = {"color": _colour(symbol), "linewidth": 0.4 + 2.5 * probability, "fill": False}
            axes.add_patch(
                Circle(1.11 * place, 0.09, **line)
                if successor == state
                else FancyArrowPatch(place, places[successor], **_ARROW, **line)
            )
        _draw_node(axes, place, contexts[state], symbols)
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.25, 1.25), aspect="equal")
