"""Simulated people to watch."""

import tempfile
from dataclasses import replace
from pathlib import Path

from nocio.core import Source, Study
from nocio.datasets import layouts, simulator
from nocio.io.options import ReadOptions

# The shipped model learned from an eye tracker that gives its own units, of about this size.
_TRACKER_UNITS_PER_MM = 700


def simulated_people(count: int, *, minutes: float, seed: int = 0) -> Study:
    """A study of EDA and pupil size in memory, in the units of the shipped model."""
    with tempfile.TemporaryDirectory() as folder:
        path = simulator.simulate(Path(folder, "simulated"), subjects=count, minutes=minutes, seed=seed)
        study = layouts.open_study(path, ReadOptions())
        return replace(study, recordings=tuple(map(_in_memory, study.recordings)))


def _in_memory(source: Source) -> Source:
    recording = source.load()
    signals = recording.by_key()
    pupil = replace(signals["pupil"], samples=signals["pupil"].values * _TRACKER_UNITS_PER_MM, unit="arbitrary")
    recording = replace(recording, signals=(signals["eda"], pupil))
    return Source(name=source.name, subject=source.subject, load=lambda: recording)
