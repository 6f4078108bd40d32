"""What every benchmark shares: a fair timer, and the record of one comparison.

A benchmark is a module `bench_*.py` with `run(seed) -> Iterator[Comparison]`. It draws its input from the seed,
and checks that nocio and its peer agree before it times them.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Comparison:
    work: str
    peer: str
    ours_s: float
    peer_s: float
    target: float | None = None  # the least speed-up that is aimed for
    compile_s: float | None = None  # what the first call costs beyond a later one
    peak_mb: float | None = None  # of nocio's process, where it has one of its own
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.peer_s / self.ours_s


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def race(*calls: Callable[[], object], repeats: int = 5) -> list[float]:
    """The best time of each call. They take turns, so that a busy moment on the machine hits them alike."""
    rounds = [[seconds(call) for call in calls] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]
