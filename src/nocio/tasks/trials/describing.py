"""One recording's trials, as features."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from nocio.core import NocioError, Recording, Registry, Settings, Signal
from nocio.core.examples import MAX_BAD_SHARE
from nocio.core.signal import kind_of
from nocio.core.status import Status
from nocio.features.window import cut
from nocio.tasks.trials import windows
from nocio.tasks.trials.windows import Window

# A thermometer, or a device's heart rate, may well stand still for a whole trial.
_SLOW_KINDS = ("temp", "hr")
# Two windows with fewer distinct values can be equal by chance.
_DISTINCT_VALUES = 8


class TrialSet(Protocol):
    """A module that describes a window of any length."""

    def names(self, key: str) -> tuple[str, ...]: ...

    def describe(self, signals: Mapping[str, Signal], start_s: float, end_s: float) -> dict[str, float]: ...


TRIAL_SETS: Registry[TrialSet] = Registry(
    "feature set for trials",
    {
        "biovid": "nocio.features.biovid",
        "standard": "nocio.features.standard",
    },
)


class Channel(NamedTuple):
    """One signal in one trial. Copies share their `mark`, which is empty for samples too plain to tell by."""

    values: np.ndarray
    status: Status
    mark: str


class Trial(NamedTuple):
    """`digest` is a hash of all its samples. `duration_s` is its length before it was cut to the window's."""

    window: Window
    duration_s: float
    channels: dict[str, Channel]
    digest: str


def describe(
    recording: Recording, signals: dict[str, Signal], settings: Settings, *, precut: bool, labelled: bool
) -> list[Trial]:
    features, window_s, delay_s = TRIAL_SETS[str(settings.features)], settings.window_s or 0, settings.delay_s or 0
    if not (described := {key: signal for key, signal in sorted(signals.items()) if features.names(key)}):
        raise NocioError(f"The feature set {settings.features} describes none of its signals: {', '.join(signals)}.")
    if recording.stimuli:
        found = (windows.precut if precut else windows.at_stimuli)(recording, window_s=window_s, delay_s=delay_s)
    elif labelled:
        raise NocioError("It has no events that are stimuli, so it can't be cut into labelled trials.")
    else:
        found = windows.consecutive(recording, window_s=window_s)
    trials = []
    for window in found:
        span_s = window.onset_s, window.onset_s + window_s
        row, channels, samples = features.describe(described, *span_s), {}, []
        for key, signal in described.items():
            samples.append(x := cut(signal, *span_s).astype(np.float32))
            values = np.array([row[name] for name in features.names(key)])
            channels[key] = Channel(values, _status(x, values, kind_of(key)), mark_of(x))
        trials.append(Trial(window, recording.end_s if precut else window_s, channels, digest_of(*samples)))
    return trials


def digest_of(*arrays: np.ndarray) -> str:
    # NaN has many spellings in bytes, and zero has two.
    content = b"".join((np.nan_to_num(array, nan=np.inf) + 0.0).tobytes() for array in arrays)
    return hashlib.sha256(content).hexdigest()[:16]


def mark_of(x: np.ndarray) -> str:
    return digest_of(x) if len(np.unique(x)) > _DISTINCT_VALUES else ""


def _status(x: np.ndarray, values: np.ndarray, kind: str) -> Status:
    known = x[np.isfinite(x)]
    if not known.size or known.size < (1 - MAX_BAD_SHARE) * x.size:
        return Status.GAP
    if known.min() == known.max() and kind not in _SLOW_KINDS:
        return Status.FLAT
    return Status.OK if np.isfinite(values).any() else Status.GAP
