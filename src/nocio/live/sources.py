"""Where live samples come from."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import numpy as np

from nocio.io import limits
from nocio.signals.seconds import Stream

_RETRY_S = 1.0
_MOST_WAITING = 100_000


class Chunk(NamedTuple):
    """Some samples of one signal.

    Attributes:
        stream: Which signal they are, at what rate and in what unit.
        times_s: When each was measured. `time.perf_counter()` is taken as it is; another clock is set by arrival.
        values: Shape (n,), or (n, channels).
    """

    stream: Stream
    times_s: np.ndarray
    values: np.ndarray


Device = Callable[[], Iterable[Chunk]]


class LiveSource(Protocol):
    """`problem` says why no samples come, if that is known. `ended` says that none ever will."""

    problem: str
    simulated: bool

    @property
    def ended(self) -> bool: ...

    def pull(self) -> list[Chunk]:
        """What has come since the last call. It never waits."""
        ...

    def close(self) -> None: ...


class ThreadedSource:
    """Runs a function that yields chunks in a thread of its own, where it may block. If it raises, it is run again."""

    simulated = False

    def __init__(self, device: Device) -> None:
        self.problem = ""
        self._waiting: deque[Chunk] = deque(maxlen=_MOST_WAITING)
        self._closing, self._returned = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, args=(device,), daemon=True)

    @property
    def ended(self) -> bool:
        return self._returned.is_set() and not self._waiting

    def pull(self) -> list[Chunk]:
        if self._thread.ident is None:
            self._thread.start()
        by_stream: dict[Stream, list[Chunk]] = {}
        for _ in range(len(self._waiting)):
            chunk = self._waiting.popleft()
            by_stream.setdefault(chunk.stream, []).append(chunk)
        return [
            Chunk(stream, np.concatenate([one.times_s for one in own]), np.concatenate([one.values for one in own]))
            for stream, own in by_stream.items()
        ]

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(_RETRY_S)

    def _run(self, device: Device) -> None:
        while not self._closing.is_set():
            try:
                for stream, times_s, values in device():
                    if self._closing.is_set():
                        return
                    limits.check_rate(stream.key, stream.rate_hz)
                    # Copies, because a driver may fill the same buffer again.
                    times_s = np.array(times_s, float).reshape(-1)
                    values = np.array(values, float).reshape(len(times_s), stream.width)
                    self._waiting.append(Chunk(stream, times_s, values))
                    self.problem = ""
            except Exception as error:  # whatever a driver raises, the other sources and people go on
                self.problem = f"A source failed, and is being tried again: {str(error) or type(error).__name__}"
                self._closing.wait(_RETRY_S)
            else:
                self._returned.set()
                return
