"""Simulated people to watch."""

import tempfile
from dataclasses import replace
from pathlib import Path

from nocio.core import Source, Study
from nocio.datasets import layouts, simulator
from nocio.io.options import ReadOptions


def simulated_people(count: int, *, minutes: float, seed: int = 0) -> Study:
    """A study of EDA and pupil size in memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = simulator.simulate(Path(folder, "simulated"), subjects=count, minutes=minutes, seed=seed)
        study = layouts.open_study(path, ReadOptions())
        return replace(study, recordings=tuple(map(_in_memory, study.recordings)))


def _in_memory(source: Source) -> Source:
    recording = source.load()
    return Source(name=source.name, subject=source.subject, load=lambda: recording)
