"""Times the product beside its peers, and prints a Markdown table for each group. `make bench` runs it."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from vlmm_ros.threads import use_one_thread

use_one_thread()

import budgets  # noqa: E402
import commands  # noqa: E402
import races  # noqa: E402
from measure import HERE, Bench, Row, output_of  # noqa: E402

CORES = os.sched_getaffinity(0)


def live(bench: Bench) -> Iterator[Row]:
    """The nodes are processes of their own, so they may use every core."""
    script = [sys.executable, HERE / "live_graph.py"]
    figures = json.loads(output_of(script, cwd=bench.scratch, preexec_fn=lambda: os.sched_setaffinity(0, CORES)))
    for name, row in figures.items():
        yield {"Listener": name, **row}


GROUPS = (
    (races.tracker, races.restarts, races.spotting, races.classifying, races.automaton, races.linking),
    (budgets.training, budgets.day),
    (commands.commands,),
    (live,),
)
NAMES = [measure.__name__ for group in GROUPS for measure in group]
SLOW = ("day",)


def print_table(rows: Iterable[Row]) -> None:
    for number, row in enumerate(rows):
        if number == 0:
            print(f"\n| {' | '.join(row)} |\n|{'---|' * len(row)}")
        cells = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="folder of the peers' environments")
    parser.add_argument("--video", type=Path, help="footage of hands to track, in place of the synthetic scene")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=[name for name in NAMES if name not in SLOW])
    options = parser.parse_args()

    # One core for this process and all that it starts, since MediaPipe heeds no variable.
    os.sched_setaffinity(0, [max(CORES)])
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.peers.absolute(), Path(scratch), options.video)
        for group in GROUPS:
            print_table(chain.from_iterable(measure(bench) for measure in group if measure.__name__ in options.only))


if __name__ == "__main__":
    main()
