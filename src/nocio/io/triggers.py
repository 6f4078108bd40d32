"""Events from a channel of trigger codes."""

import numpy as np

from nocio.core.recording import Event
from nocio.core.signal import Signal


def trigger_events(codes: Signal, *, prefix: str = "") -> list[Event]:
    """An event for each run of a positive code, labelled with it. A code that is on from the start is no event."""
    times_s: list[float] = []
    changed_to: list[float] = []
    before = None
    for chunk_times_s, chunk in codes.chunks():
        values = np.nan_to_num(chunk)
        changes = np.flatnonzero(np.diff(values, prepend=values[0] if before is None else before))
        times_s += chunk_times_s[changes].tolist()
        changed_to += values[changes].tolist()
        before = values[-1]
    ends_s = [*times_s[1:], codes.end_s]
    return [
        Event(onset_s=onset_s, duration_s=end_s - onset_s, label=f"{prefix}{code:g}")
        for onset_s, end_s, code in zip(times_s, ends_s, changed_to, strict=False)
        if code > 0
    ]
