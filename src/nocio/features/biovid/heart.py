"""The three features of the ECG."""

from typing import NamedTuple

import numpy as np

from nocio.features.window import Features
from nocio.signals import beats


class Intervals(NamedTuple):
    """The time of each beat, and the RR interval that ends there: NaN where there is none."""

    times_s: np.ndarray
    rr_s: np.ndarray


HEART: Features[Intervals] = Features()


def find_intervals(ecg: np.ndarray, rate_hz: float) -> Intervals | None:
    found = Intervals(*beats.beat_intervals(beats.beats_by_stretch(ecg, rate_hz=rate_hz), rate_hz=rate_hz))
    return found if np.isfinite(found.rr_s).any() else None


@HEART.add("meanRR", "ms")
def mean_rr(intervals: Intervals) -> float:
    """mean RR"""
    return 1000 * np.nanmean(intervals.rr_s)


@HEART.add("rmssd", "ms")
def rmssd(intervals: Intervals) -> float:
    """√(mean (RRᵢ₊₁ − RRᵢ)²)"""
    return 1000 * beats.rmssd(intervals.rr_s)


@HEART.add("slopeRR", "ms/s")
def slope_rr(intervals: Intervals) -> float:
    """Least-squares slope of RR on the time at which it ends"""
    known = np.isfinite(intervals.rr_s)
    times_s = intervals.times_s[known] - intervals.times_s[known].mean()
    return 1000 * (times_s @ intervals.rr_s[known]) / (times_s @ times_s)
