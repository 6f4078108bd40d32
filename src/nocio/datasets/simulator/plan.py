"""What was asked of the simulator."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Plan:
    subjects: int
    duration_s: float
    seed: int
    faults: frozenset[str] = frozenset()
