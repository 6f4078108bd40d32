"""Samples that were stored back to back, although the recording paused between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nocio.core.signal import Samples

CUT_SHORT = "The file is cut short: its whole samples are read."


@dataclass(frozen=True, eq=False)
class WithGaps:
    """Stretches of `source`, each moved to its own place, with NaN between them. The gaps take no memory.

    Attributes:
        source: The samples as stored.
        firsts: Where each stretch begins in `source`; the first at 0.
        places: Where each begins here.
    """

    source: Samples
    firsts: np.ndarray
    places: np.ndarray

    def __len__(self) -> int:
        return int(self.places[-1] + len(self.source) - self.firsts[-1])

    def __getitem__(self, index: slice, /) -> np.ndarray:
        start, stop, step = index.indices(len(self))
        values = np.full((max(stop - start, 0), *self.source[:0].shape[1:]), np.nan)
        ends = self.places + np.diff(self.firsts, append=len(self.source))
        for at in np.flatnonzero((self.places < stop) & (ends > start)):
            low, high = max(start, int(self.places[at])), min(stop, int(ends[at]))
            moved = int(self.places[at] - self.firsts[at])
            values[low - start : high - start] = self.source[low - moved : high - moved]
        return values[::step]


def with_gaps(
    source: Samples, firsts: Sequence[int] | np.ndarray, onsets_s: Sequence[float] | np.ndarray, *, rate_hz: float
) -> Samples:
    """`source`, with the stretch that begins at each of `firsts` put at its onset. Sample 0 is at the first onset."""
    pauses = pauses_before(firsts, onsets_s, rate_hz=rate_hz)
    return WithGaps(source, np.asarray(firsts), np.asarray(firsts) + pauses) if pauses.any() else source


def pauses_before(
    firsts: Sequence[int] | np.ndarray, onsets_s: Sequence[float] | np.ndarray, *, rate_hz: float
) -> np.ndarray:
    """How many samples are missing, in all, before each stretch. One that would overlap the last just follows it."""
    places = np.round((np.asarray(onsets_s) - onsets_s[0]) * rate_hz).astype(np.int64)
    return np.maximum.accumulate(places - np.asarray(firsts))
