"""What the three layouts' writers share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nocio.core.recording import Event


def table_bytes(
    columns: Mapping[str, Sequence[object] | np.ndarray], *, separator: str = "\t", header: bool = True
) -> bytes:
    sink = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, delimiter=separator[0], quoting_style="none")
    csv.write_csv(pa.table(dict(columns)), sink, options)
    title = separator.join(columns).encode() + b"\n" if header else b""
    return title + sink.getvalue().to_pybytes()


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def during_pain(stimuli: Sequence[Event], *, count: int, rate_hz: float) -> np.ndarray:
    """The samples from each painful stimulus until its response has passed, for the fault `missing-data`."""
    mask = np.zeros(count, bool)
    for event in stimuli:
        if event.level:
            mask[round(event.onset_s * rate_hz) : round((event.onset_s + event.duration_s + 3.5) * rate_hz)] = True
    return mask
