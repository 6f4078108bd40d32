"""LSL streams as live sources: found by name, put on this machine's clock, and found again after a restart."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from xml.etree.ElementTree import ParseError

import numpy as np
import pylsl

from nocio.core import NocioError
from nocio.io import limits
from nocio.io.options import ReadOptions
from nocio.live.lsl.layout import Layout
from nocio.live.sources import Chunk

_LOOK_S = 0.1
_CONNECT_S = 3.0
_SILENT_S = 2.0
_FIRST_SEARCH_S = 2.0
_BUFFER_S = 60
_PULL_SAMPLES = 2048
_MEASURE_RATE_S = 1.0


class _Connection:
    """An open inlet. Its constructor waits on the network, and `pull` never does."""

    def __init__(self, found: pylsl.StreamInfo, options: ReadOptions, keys: set[str]) -> None:
        if found.channel_format() == pylsl.cf_string:
            raise NocioError("It holds text, not samples.")
        limits.check_channels("It", found.channel_count())
        # LSL's own recovery would keep the old description, and finds only a stream with the same source ID.
        self._inlet = pylsl.StreamInlet(found, max_buflen=_BUFFER_S, recover=False, as_numpy=True)
        self.layout = Layout(self._inlet.info(_CONNECT_S).as_xml(), options)
        if not keys.intersection(self.layout.keys):
            raise NocioError(
                f"The model needs {' or '.join(sorted(keys))}, and its channels are "
                f"{', '.join(map(repr, self.layout.names))}. Settle their kind with --channel NAME=KIND."
            )
        self._keys, self._rate_hz = keys, found.nominal_srate() or options.rate_hz
        self._held: list[tuple[float, np.ndarray, np.ndarray]] = []  # arrival, stamps and samples
        if self._rate_hz:
            limits.check_rate("It", self._rate_hz)
            self.layout.keep(keys, rate_hz=self._rate_hz)
        self._correction_s = self._inlet.time_correction(_CONNECT_S)
        self._inlet.open_stream(_CONNECT_S)
        self.heard_s = time.perf_counter()

    def pull(self, offset_s: float) -> list[Chunk]:
        while True:
            samples, stamps_s = self._inlet.pull_chunk(max_samples=_PULL_SAMPLES)
            if len(stamps_s):
                self.heard_s = time.perf_counter()
                self._held.append((self.heard_s, stamps_s, samples))
            if len(stamps_s) < _PULL_SAMPLES:
                break
        if not self._held or not (self._rate_hz or self._measure_rate()):
            return []
        _, stamps, parts = zip(*self._held, strict=True)
        stamps_s, samples, self._held = np.concatenate(stamps), np.concatenate(parts), []
        with suppress(pylsl.util.TimeoutError):
            self._correction_s = self._inlet.time_correction(0.0)
        return self.layout.chunks(stamps_s + (self._correction_s + offset_s), samples)

    def _measure_rate(self) -> bool:
        """An irregular stream states none, so its first arrivals are counted. Return whether they are enough."""
        if (span_s := self.heard_s - self._held[0][0]) < _MEASURE_RATE_S:
            return False
        self._rate_hz = sum(len(stamps_s) for _, stamps_s, _ in self._held[1:]) / span_s
        self.layout.keep(self._keys, rate_hz=self._rate_hz)
        return True


class LslSource:
    """The stream with this name or source ID, whenever it is there."""

    ended = False

    def __init__(self, name: str, options: ReadOptions, keys: set[str], *, offset_s: float) -> None:
        self.name, self.problem, self.simulated = name, "", False
        self._options, self._keys, self._offset_s = options, keys, offset_s
        self._connection: _Connection | None = None
        self._connecting = threading.Thread()
        self._uid = ""
        self._first_seen_s: dict[str, float] = {}
        self._heard_s = -math.inf
        self._tried_s = time.perf_counter() - _SILENT_S
        self._missing_from_s = time.perf_counter() + _FIRST_SEARCH_S

    def pull(self) -> list[Chunk]:
        if (connection := self._connection) is None:
            return []
        try:
            return connection.pull(self._offset_s)
        except RuntimeError:  # pylsl's errors, of which the usual one is that the stream was lost
            self._connection = None
            return []
        finally:
            self._heard_s = connection.heard_s

    def close(self) -> None:
        if self._connecting.is_alive():
            self._connecting.join()
        self._connection = None

    def consider(self, found: dict[str, pylsl.StreamInfo], visible: Sequence[str]) -> None:
        """Connect, if there is need, to one of the streams that have this name."""
        now_s = time.perf_counter()
        self._first_seen_s = {uid: self._first_seen_s.get(uid, now_s) for uid in found}
        # A stream that ran beside ours is another device, perhaps on another person, and never ours restarted.
        twins = [uid for uid in found if uid != self._uid and self._first_seen_s[uid] + 1 < self._heard_s]
        new = [uid for uid in found if uid != self._uid and uid not in twins]
        if self._connecting.is_alive() or now_s < self._tried_s + _SILENT_S:
            return
        if self._connection and (now_s < self._heard_s + _SILENT_S or not new):
            self.problem = self._several(found) if twins else ""
        elif len(new) > 1:
            self.problem = self._several(found)
        elif uid := next(iter(new), self._uid if self._uid in found else None):
            self._uid, self._tried_s = uid, now_s
            self._connecting = threading.Thread(target=self._connect, args=(found[uid],), daemon=True)
            self._connecting.start()
        elif now_s > self._missing_from_s:
            others = f"Found: {', '.join(visible) or 'none'}. One on another machine needs --network."
            self.problem = f"Waiting for the LSL stream {self.name!r}. {others}"

    def _connect(self, found: pylsl.StreamInfo) -> None:
        try:
            self._connection = connection = _Connection(found, self._options, self._keys)
            self.problem, self.simulated = "", connection.layout.simulated
        except RuntimeError:
            self.problem = f"The LSL stream {self.name!r} does not answer."
        except (NocioError, ParseError) as error:
            self.problem = f"The LSL stream {self.name!r} can't be used. {error}"

    def _several(self, found: dict[str, pylsl.StreamInfo]) -> str:
        ids = ", ".join(sorted(repr(info.source_id()) for info in found.values()))
        return f"Several LSL streams are called {self.name!r}. Give the source ID of one in place of its name: {ids}."


@contextmanager
def lsl_sources(names: Sequence[str], options: ReadOptions, keys: set[str]) -> Iterator[dict[str, LslSource]]:
    """Yield a source for each name. One search, which goes on for the length of the block, serves them all."""
    offset_s = time.perf_counter() - pylsl.local_clock()
    sources = {name: LslSource(name, options, keys, offset_s=offset_s) for name in names}
    closing = threading.Event()

    def search() -> None:
        resolver = pylsl.ContinuousResolver(forget_after=_SILENT_S)
        while not closing.wait(_LOOK_S * (1 + len(sources) / 50)):
            by_name: dict[str, dict[str, pylsl.StreamInfo]] = {}
            results = resolver.results()
            for info in results:
                for name in (info.name(), info.source_id()):
                    by_name.setdefault(name, {})[info.uid()] = info
            visible = sorted({info.name() for info in results})[:12]
            for name, source in sources.items():
                source.consider(by_name.get(name, {}), visible)

    thread = threading.Thread(target=search, name="nocio-lsl", daemon=True)
    thread.start()
    try:
        yield sources
    finally:
        closing.set()
        thread.join()
