"""Simulated studies, written as real files that go through the real readers."""

from nocio.datasets.simulator.faults import FAULTS
from nocio.datasets.simulator.study import WRITERS, simulate

__all__ = ["FAULTS", "WRITERS", "simulate"]
