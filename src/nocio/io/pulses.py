"""Where a marker channel leaves its resting value."""

import numpy as np


def pulses(values: np.ndarray, *, threshold: float | None = None) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each pulse's first sample, the sample after its last, and its code as text.

    A channel of codes has a pulse for each run of one code. A voltage has one wherever it passes `threshold`, by
    default half its range, and its code is the rounded height. In a channel that is mostly empty, any value is a mark.
    """
    known = values[~np.isnan(values)]
    if not len(known):
        return np.empty(0, int), np.empty(0, int), []
    codes, counts = np.unique(known, return_counts=True)
    if 2 * len(known) < len(values) and (0 not in codes or counts[codes == 0][0] < len(known) / 2):
        firsts, ends = _runs(np.nan_to_num(values, nan=-np.inf))
        marked = ~np.isnan(values[firsts])
    else:
        rest = 0 if known[0] == 0 else codes[counts.argmax()]
        firsts, ends = _runs(held := _held(values, known[0]))
        marked = held[firsts] != rest
        # A voltage passes through other values on its way up and down.
        if threshold is not None or ((codes % 1).any() and (marked[1:] & marked[:-1]).any()):
            return _voltage_pulses(held, threshold)
    return firsts[marked], ends[marked], [f"{code:.10g}" for code in values[firsts[marked]]]


def _voltage_pulses(values: np.ndarray, threshold: float | None) -> tuple[np.ndarray, np.ndarray, list[str]]:
    low, rest, high = np.quantile(values, (0, 0.5, 1))
    if threshold is None and high - low < 20 * np.median(np.abs(np.diff(values))):  # noise alone
        return np.empty(0, int), np.empty(0, int), []
    threshold = (low + high) / 2 if threshold is None else threshold
    is_on = values <= threshold if min(rest, values[0]) > threshold else values >= threshold
    firsts, ends = _runs(is_on)
    firsts, ends = firsts[is_on[firsts]], ends[is_on[firsts]]
    heights = (np.median(values[first:end]) for first, end in zip(firsts, ends, strict=True))
    return firsts, ends, [str(round(height)) for height in heights]


def _held(values: np.ndarray, first: float) -> np.ndarray:
    """A missing sample keeps the value before it, so that a gap makes no edge."""
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    return np.nan_to_num(values[latest], nan=first)


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    firsts = np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)
    return firsts, np.append(firsts[1:], len(values))
