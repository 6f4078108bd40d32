"""The per-second descriptors: statistics of a second's 25 samples, and of their first and second differences."""

from collections.abc import Callable

import numba
import numpy as np

from nocio.features.sets import FeatureSet

_ORDERS = ("", "d1_", "d2_")


@numba.njit(cache=True, nogil=True)
def _four_statistics(samples: np.ndarray) -> np.ndarray:
    seconds, slots, channels = samples.shape
    rows = np.empty((seconds, channels, 3, 4))
    # Channels are the innermost loop, so that a face's 21 are worked on side by side.
    trace = np.empty((slots, channels))
    low, high, mean, squares = np.empty(channels), np.empty(channels), np.empty(channels), np.empty(channels)
    for second in range(seconds):
        for slot in range(slots):
            for channel in range(channels):
                trace[slot, channel] = samples[second, slot, channel]
        for order in range(3):
            count = slots - order
            for channel in range(channels):
                low[channel], high[channel], mean[channel], squares[channel] = np.inf, -np.inf, 0.0, 0.0
            for slot in range(count):
                for channel in range(channels):
                    value = trace[slot, channel]
                    low[channel] = value if value < low[channel] else low[channel]
                    high[channel] = value if value > high[channel] else high[channel]
                    mean[channel] += value
            for channel in range(channels):
                mean[channel] /= count
            for slot in range(count):
                for channel in range(channels):
                    squares[channel] += (trace[slot, channel] - mean[channel]) ** 2
            for slot in range(count - 1):
                for channel in range(channels):
                    trace[slot, channel] = trace[slot + 1, channel] - trace[slot, channel]
            for channel in range(channels):
                rows[second, channel, order, 0] = low[channel]
                rows[second, channel, order, 1] = high[channel]
                rows[second, channel, order, 2] = mean[channel]
                rows[second, channel, order, 3] = np.sqrt(squares[channel] / count)
    return rows.reshape(seconds, channels * 12)


def _spread(x: np.ndarray, percent: float) -> np.ndarray:
    low, high = np.percentile(x, [percent, 100 - percent], axis=-1)
    return high - low


def _over_mean(x: np.ndarray) -> np.ndarray:
    return x - x.min(-1, keepdims=True) > _lifted_mean(x)


def _over_half_mean(x: np.ndarray) -> np.ndarray:
    return x - x.min(-1, keepdims=True) > _lifted_mean(x) / 2


def _lifted_mean(x: np.ndarray) -> np.ndarray:
    # Taken above the minimum, so that rounding can't put a constant above its own mean.
    return (x - x.min(-1, keepdims=True)).mean(-1, keepdims=True)


def _segments(inside: np.ndarray) -> np.ndarray:
    return inside[..., 0] + (inside[..., 1:] & ~inside[..., :-1]).sum(-1)


_WERNER: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda x: x.mean(-1),
    "median": lambda x: np.median(x, axis=-1),
    "min": lambda x: x.min(-1),
    "max": lambda x: x.max(-1),
    "range": lambda x: np.ptp(x, axis=-1),
    "sd": lambda x: x.std(-1),
    "iqr": lambda x: _spread(x, 25),
    "idr": lambda x: _spread(x, 10),
    "mad": lambda x: np.median(np.abs(x - np.median(x, axis=-1, keepdims=True)), axis=-1),
    "tmax": lambda x: x.argmax(-1) / x.shape[-1],
    "dgm": lambda x: _over_mean(x).mean(-1),
    "dga": lambda x: _over_half_mean(x).mean(-1),
    "sgm": lambda x: _segments(_over_mean(x)),
    "sga": lambda x: _segments(_over_half_mean(x)),
    "area": lambda x: _lifted_mean(x)[..., 0],
    "arear": lambda x: _lifted_mean(x)[..., 0] / np.maximum(np.ptp(x, axis=-1), np.finfo(float).tiny),
}


def _sixteen_statistics(samples: np.ndarray) -> np.ndarray:
    traces = np.ascontiguousarray(samples.swapaxes(1, 2))
    orders = (np.diff(traces, order) for order in range(3))
    rows = np.stack([statistic(x) for x in orders for statistic in _WERNER.values()], axis=-1)
    return rows.reshape(len(samples), samples.shape[2] * 3 * len(_WERNER))


# Othman 2023: EDA-D has 12 values, and FAD 252. The SD is the population's.
DESCRIPTOR = FeatureSet(
    names=tuple(order + name for order in _ORDERS for name in ("min", "max", "mean", "sd")), describe=_four_statistics
)
# Werner 2017, without its 1 Hz smoothing, which looks ahead.
WERNER = FeatureSet(names=tuple(order + name for order in _ORDERS for name in _WERNER), describe=_sixteen_statistics)
