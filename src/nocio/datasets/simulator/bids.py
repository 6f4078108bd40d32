"""Writes a heat study as BIDS: skin conductance and pupil size, in runs of about five minutes."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np

from nocio.datasets.simulator.files import during_pain, table_bytes, write_file
from nocio.datasets.simulator.people import Person, people
from nocio.datasets.simulator.physiology import Body
from nocio.datasets.simulator.plan import Plan
from nocio.datasets.simulator.protocols import HEAT_LEVELS, heat_run

_EDA_HZ = 50
_PUPIL_HZ = 20
_SIDECARS = {
    "dataset_description.json": {"Name": "Simulated heat pain", "BIDSVersion": "1.9.0"},
    "task-heat_events.json": {
        "level": {"Description": "Intensity", "Levels": {"0": "painless", "1": "low", "2": "medium", "3": "high"}},
        "rating": {"Description": "Reported pain", "Minimum": 0, "Maximum": 10},
    },
}


def write(folder: Path, plan: Plan) -> None:
    runs = max(1, round(plan.duration_s / 300))
    if plan.faults & {"file-order", "constant-labels"}:
        runs = max(runs, HEAT_LEVELS + 1)
    everyone = list(people(plan))
    for person in everyone:
        for run in range(runs):
            _write_run(folder, person, run, max(plan.duration_s / runs, 60), plan.faults)
    if "duplicates" in plan.faults:
        first, last = _stem(folder, everyone[0], 0), _stem(folder, everyone[-1], runs - 1)
        for path in first.parent.glob(f"{first.name}_*"):
            shutil.copyfile(path, last.with_name(path.name.replace(first.name, last.name)))
    for name, content in _SIDECARS.items():
        write_file(folder / name, json.dumps(content, indent=2).encode())
    participants = {
        "participant_id": [_subject(person) for person in everyone],
        "age": [str(person.age) for person in everyone],
        "sex": [person.sex for person in everyone],
    }
    write_file(folder / "participants.tsv", table_bytes(participants))


def _subject(person: Person) -> str:
    return f"sub-{person.number:02}"


def _stem(folder: Path, person: Person, run: int) -> Path:
    return folder / _subject(person) / "beh" / f"{_subject(person)}_task-heat_run-{run + 1:02}"


def _write_run(folder: Path, person: Person, run: int, duration_s: float, faults: frozenset[str]) -> None:
    stem = _stem(folder, person, run)
    stimuli = heat_run(person, duration_s=duration_s, run=run, faults=faults)
    body = Body(person, stimuli, duration_s=duration_s, max_level=HEAT_LEVELS)
    pupil = body.pupil(_PUPIL_HZ)
    if "missing-data" in faults:
        pupil[during_pain(stimuli, count=len(pupil), rate_hz=_PUPIL_HZ)] = np.nan
    _write_physio(f"{stem}_recording-eda", "skin_conductance", body.eda(_EDA_HZ), rate_hz=_EDA_HZ, unit="uS")
    _write_physio(f"{stem}_recording-pupil", "pupil_size", pupil, rate_hz=_PUPIL_HZ, unit="mm")
    levels = np.array([event.level for event in stimuli])
    events = {
        "onset": np.array([event.onset_s for event in stimuli]),
        "duration": np.array([event.duration_s for event in stimuli]),
        "trial_type": np.full(len(stimuli), "heat"),
        "level": levels,
        "rating": np.clip(2.6 * levels + person.rng.normal(0, 0.9, len(levels)), 0, 10).round().astype(int),
    }
    write_file(Path(f"{stem}_events.tsv"), table_bytes(events))


def _write_physio(stem: str, column: str, samples: np.ndarray, *, rate_hz: float, unit: str) -> None:
    text = table_bytes({column: samples.round(4)}, header=False).replace(b"nan", b"n/a")
    write_file(Path(f"{stem}_physio.tsv.gz"), gzip.compress(text, compresslevel=1, mtime=0))
    sidecar = {"SamplingFrequency": rate_hz, "StartTime": 0, "Columns": [column], column: {"Units": unit}}
    write_file(Path(f"{stem}_physio.json"), json.dumps(sidecar).encode())
