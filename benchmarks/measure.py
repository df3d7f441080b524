"""Ways to take a measurement. All times are CPU seconds."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

HERE = Path(__file__).parent
VLMM = [sys.executable, "-c", "from vlmm_ros.cli.main import main; main()"]

# Linux counts the memory of the process that forks towards its child's peak, so a small process does the forking.
_LAUNCHER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""

Row = dict[str, Any]


class Usage(NamedTuple):
    seconds: float
    mebibytes: float  # at the peak


@dataclass(frozen=True)
class Bench:
    """What every measurement may need."""

    peers: Path  # holds an environment for each of the peers-*.txt
    scratch: Path
    video: Path | None

    def peer(self, environment: str, name: str, **inputs: Any) -> dict[str, float]:
        """Run one function of peers.py."""
        np.savez(path := self.scratch / "peer.npz", **inputs)
        command = [self.peers / environment / "bin" / "python", HERE / "peers.py", name, path]
        # Without ROS's paths, which would put our numpy before the peer's.
        variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
        return json.loads(output_of(command, env=variables).splitlines()[-1])

    def vlmm(self, *arguments: object) -> Usage:
        """Run the command from start to exit."""
        return self.process(*VLMM, *arguments)

    def process(self, *command: object) -> Usage:
        return Usage(*map(float, output_of([sys.executable, "-c", _LAUNCHER, *command], cwd=self.scratch).split()))


def output_of(command: list[Any], **options: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"A measurement failed:\n{done.stderr[-2000:]}")
    return done.stdout


def seconds_each(update: Callable[[Any], object], items: Iterable[Any]) -> float:
    """The mean time of `update` on all items but the first, which is left for imports and set-up."""
    first, *rest = items
    update(first)
    began = time.process_time()
    for item in rest:
        update(item)
    return (time.process_time() - began) / len(rest)
