"""Samples as they arrive become whole seconds, each with its quality."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from nocio.core import Signal
from nocio.core.signal import kind_of
from nocio.signals.quality import Judge
from nocio.signals.resample import SLACK_S, bridge, reach_s, to_grid

# Slower EMG is already an envelope, and slower ECG has too few samples in a bin for an SD.
_ENVELOPE_FROM_HZ = {"emg": 200, "ecg": 75}
_CHUNK_SAMPLES = 1 << 17  # small enough to stay in the processor's cache
_LONGEST_CHUNK_S = 3600

T = TypeVar("T", covariant=True)


class Stage(Protocol[T]):
    def push(self, times_s: np.ndarray, values: np.ndarray) -> None: ...

    def advance(self, now_s: float) -> T: ...


@dataclass(frozen=True, kw_only=True)
class Stream:
    """What must be known of a signal before its samples come."""

    key: str
    rate_hz: float
    unit: str = ""
    channels: tuple[str, ...] = ()

    @classmethod
    def of(cls, signal: Signal) -> "Stream":
        return cls(key=signal.key, rate_hz=float(signal.rate_hz), unit=signal.unit, channels=signal.channels)

    @property
    def kind(self) -> str:
        return kind_of(self.key)

    @property
    def width(self) -> int:
        return len(self.channels) or 1


class Seconds(NamedTuple):
    samples: np.ndarray  # (seconds, 25, channels)
    status: np.ndarray


class SecondStage:
    """Gives the same seconds, bit for bit, however the samples are cut into chunks."""

    def __init__(self, stream: Stream, *, start_s: int = 0) -> None:
        self._stream = stream
        self._done_s = start_s
        self._judge = Judge(kind=stream.kind, unit=stream.unit, rate_hz=stream.rate_hz)
        self._times: list[np.ndarray] = [np.empty(0)]
        self._values: list[np.ndarray] = [np.empty((0, stream.width))]
        self._latest_s = -np.inf

    def push(self, times_s: np.ndarray, values: np.ndarray) -> None:
        """Take samples. One that is no later than its predecessor is dropped."""
        times_s = np.asarray(times_s, float)
        values = np.asarray(values, float).reshape(len(times_s), self._stream.width)
        latest_s = np.fmax.accumulate(np.concatenate(([self._latest_s], times_s)))
        fresh = times_s > latest_s[:-1]
        self._latest_s = latest_s[-1]
        if not fresh.all():
            times_s, values = times_s[fresh], values[fresh]
        self._times.append(times_s)
        self._values.append(values)

    def advance(self, now_s: float) -> Seconds:
        """Finish every second that has ended by `now_s`. What has not come by then is a gap."""
        first_s, rate_hz = self._done_s, self._stream.rate_hz
        self._done_s = max(int(np.floor(now_s + SLACK_S)), first_s)
        times_s, values = np.concatenate(self._times), np.concatenate(self._values)
        grid = to_grid(
            times_s,
            self._judge.measured(values),
            first_s=first_s,
            seconds=self._done_s - first_s,
            rate_hz=rate_hz,
            envelope=rate_hz >= _ENVELOPE_FROM_HZ.get(self._stream.kind, np.inf),
        )
        status = self._judge.judge(times_s, values, grid, bridge(grid), first_s=first_s)
        keep = np.searchsorted(times_s, self._done_s - reach_s(rate_hz))
        self._times, self._values = [times_s[keep:].copy()], [values[keep:].copy()]
        return Seconds(grid, status)


def feed(stage: Stage[T], signal: Signal, *, start_s: int, end_s: int) -> Iterator[T]:
    """Push a whole signal through a stage, a chunk at a time, and yield what each chunk gives."""
    step_s = int(np.clip(_CHUNK_SAMPLES / (signal.rate_hz * Stream.of(signal).width), 1, _LONGEST_CHUNK_S))
    for first_s in range(start_s, max(end_s, start_s + 1), step_s):
        last_s = min(first_s + step_s, end_s)
        stage.push(*signal.between(first_s, last_s))
        yield stage.advance(last_s)
