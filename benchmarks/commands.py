"""Timing whole processes."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

NOCIO = (sys.executable, "-m", "nocio")


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def cost(*command: object) -> Cost:
    """What one run takes. A child's peak memory is never less than its parent's was, so keep the caller small."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with process.stderr as errors:
        message = errors.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(f"{command} failed:\n{message}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def best_costs(*commands: tuple[object, ...], repeats: int = 3) -> list[Cost]:
    """The quickest run of each command. They take turns."""
    rounds = [[cost(*command) for command in commands] for _ in range(repeats)]
    return [min(costs) for costs in zip(*rounds, strict=True)]
