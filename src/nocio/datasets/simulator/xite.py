"""Writes X-ITE's layout: five biosignals and labels in a MAT file, and OpenFace's CSV, for each person."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import savemat

from nocio.core.recording import Event
from nocio.datasets.simulator.files import during_pain, table_bytes, write_file
from nocio.datasets.simulator.people import Person, people
from nocio.datasets.simulator.physiology import SLOW_HZ, Body
from nocio.datasets.simulator.plan import Plan
from nocio.datasets.simulator.protocols import xite_session

_RATE_HZ = 1000


def write(folder: Path, plan: Plan) -> None:
    for person in people(plan):
        write_person(folder, person, plan)
    if "duplicates" in plan.faults:
        for ending in (".mat", "_fvf.csv"):
            shutil.copyfile(folder / f"S001{ending}", folder / f"S{plan.subjects:03}{ending}")


def write_person(folder: Path, person: Person, plan: Plan) -> None:
    stimuli = xite_session(person, duration_s=plan.duration_s, faults=plan.faults)
    body = Body(person, stimuli, duration_s=plan.duration_s, max_level=3)
    muscles = [body.emg(site, _RATE_HZ) for site in ("corrugator", "zygomaticus", "trapezius")]
    data = np.stack([*muscles, body.eda(_RATE_HZ), body.ecg(_RATE_HZ)]).T
    savemat(folder / f"S{person.number:03}.mat", {"data": data, "stimuli": _labels(stimuli, len(data))[:, None]})
    lost = body.face_lost()
    if "missing-data" in plan.faults:
        lost |= during_pain(stimuli, count=len(lost), rate_hz=SLOW_HZ)
    # As in the real files, the video stops a little before the biosignals do.
    frames = len(lost) - person.rng.integers(1, 13)
    write_file(folder / f"S{person.number:03}_fvf.csv", _openface_csv(body.face(), lost[:frames]))


def _labels(stimuli: Sequence[Event], count: int) -> np.ndarray:
    labels = np.zeros(count, np.int8)
    for event in stimuli:
        code = ((event.level or 0) + 3 * event.tonic) * (-1 if event.kind == "electrical" else 1)
        first, last = round(event.onset_s * _RATE_HZ), round((event.onset_s + event.duration_s) * _RATE_HZ)
        labels[first:last] = int(event.label) if event.invalid else code
    return labels


def _openface_csv(face: dict[str, np.ndarray], lost: np.ndarray) -> bytes:
    frames = np.arange(len(lost))
    columns = {
        "frame": frames + 1,
        "face_id": np.zeros_like(frames),
        "timestamp": frames / SLOW_HZ,
        "confidence": np.where(lost, np.float32(0), np.float32(0.98)),
        "success": (~lost).astype(np.int8),
    }
    for name, values in face.items():
        values = np.where(lost, np.float32(0), values[: len(lost)])
        columns[name] = values.astype(np.int8) if name.endswith("_c") else values.round(3 if "pose" in name else 2)
    return table_bytes(columns, separator=", ")
