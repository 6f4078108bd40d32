"""What the feature sets for trials share: a named feature, and the samples of a window."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from nocio.core import Signal

T = TypeVar("T")


@dataclass(frozen=True)
class Feature(Generic[T]):
    """One number that describes a window. Its formula is the docstring of the function that computes it."""

    name: str
    unit: str
    compute: Callable[[T], float]

    @property
    def formula(self) -> str:
        return self.compute.__doc__ or ""

    def __call__(self, window: T) -> float:
        return self.compute(window)


class Features(list[Feature[T]]):
    """Features of one kind of window, in the order in which they are defined."""

    def add(self, name: str, unit: str) -> Callable[[Callable[[T], float]], Feature[T]]:
        """A decorator that makes a function one of these features."""

        def register(compute: Callable[[T], float]) -> Feature[T]:
            self.append(Feature(name, unit, compute))
            return self[-1]

        return register


def measure(features: Iterable[Feature[T]], window: T | None) -> list[float]:
    """Each feature's value: NaN where it is undefined, and throughout if there is no window."""
    with np.errstate(all="ignore"):
        values = [math.nan if window is None else float(feature(window)) for feature in features]
    return [value if math.isfinite(value) else math.nan for value in values]


def cut(signal: Signal, start_s: float, end_s: float) -> np.ndarray:
    """The samples in [start_s, end_s) as (samples, channels), with NaN where none was recorded."""
    first, last = signal.index_at(start_s), signal.index_at(end_s)
    low, high = max(first, 0), min(last, len(signal))
    if low >= high:
        return np.full((max(last - first, 0), 1), np.nan)
    recorded = np.asarray(signal.samples[low:high]).reshape(high - low, -1)
    values = np.full((last - first, recorded.shape[1]), np.nan)
    np.copyto(values[low - first : high - first], recorded, where=np.isfinite(recorded))
    return values
