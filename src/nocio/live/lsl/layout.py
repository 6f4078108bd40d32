"""Which signals an LSL stream's channels are."""

from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np

from nocio.core import Signal
from nocio.io.channels import make_signal, parse_key
from nocio.io.options import ReadOptions
from nocio.io.stream_channels import name_and_kind
from nocio.live.sources import Chunk
from nocio.signals.seconds import Stream

# All channels of a stream of one of these types are one signal.
_WIDE_KINDS = ("face", "blendshape")


@dataclass
class _Latest:
    """Stands in for a signal's samples, so that each chunk gets the same conversion of units as a file."""

    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: slice, /) -> np.ndarray:
        return self.values[index]


class Layout:
    """Reads a stream's description as a file's header is read. Of several channels of one kind, the first counts.

    Attributes:
        names: The name of each channel, or of the one signal that they all form.
        keys: The signals that were recognized.
    """

    def __init__(self, xml: str, options: ReadOptions) -> None:
        info = ElementTree.fromstring(xml)
        name, kind, width = (
            info.findtext("name", ""),
            info.findtext("type", ""),
            int(info.findtext("channel_count", "")),
        )
        described = info.findall("desc/channels/channel")
        labels, units, kinds = (
            [described[at].findtext(field, "") if at < len(described) else "" for at in range(width)]
            for field in ("label", "unit", "type")
        )
        self.simulated = info.findtext("desc/nocio/simulated") == "true"
        self.names: list[str] = []
        self._parts: dict[str, tuple[int | slice, _Latest, Signal, Stream]] = {}
        if key := info.findtext("desc/nocio/key") or (kind.lower() in _WIDE_KINDS and kind):
            channels = tuple(label or str(at + 1) for at, label in enumerate(labels)) if width > 1 else ()
            self._add(slice(None) if channels else 0, name, parse_key(key), units[0], options, channels)
            return
        for at, label in enumerate(labels):
            own, key = name_and_kind(
                label=label,
                channel_type=kinds[at],
                unit=units[at],
                stream_name=name,
                stream_type=kind,
                place=at,
                width=width,
            )
            self._add(at, own, key, units[at], options, ())

    @property
    def keys(self) -> list[str]:
        return list(self._parts)

    def keep(self, keys: set[str], *, rate_hz: float) -> None:
        """Give only these signals from now on, and at this rate."""
        self._parts = {
            key: (columns, latest, signal, replace(stream, rate_hz=rate_hz))
            for key, (columns, latest, signal, stream) in self._parts.items()
            if key in keys
        }

    def chunks(self, times_s: np.ndarray, samples: np.ndarray) -> list[Chunk]:
        chunks = []
        for columns, latest, signal, stream in self._parts.values():
            latest.values = samples[:, columns]
            chunks.append(Chunk(stream, times_s, signal.values))
        return chunks

    def _add(
        self, columns: int | slice, name: str, key: str, unit: str, options: ReadOptions, channels: tuple[str, ...]
    ) -> None:
        self.names.append(name)
        latest, number = _Latest(np.empty(0)), len(self.names)
        signal = make_signal(
            name, latest, rate_hz=1, options=options, unit=unit, number=number, kind=key, channels=channels
        )
        if signal.kind not in ("marker", "other"):
            self._parts.setdefault(signal.key, (columns, latest, signal, Stream.of(signal)))
