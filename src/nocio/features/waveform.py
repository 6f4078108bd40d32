"""The shape of a signal within each second, against the person's own slow scales."""

import numba
import numpy as np

from nocio.features.sets import FeatureSet

SLOPES = 5  # in a second
NAMES = (*(f"slope{number}" for number in range(1, SLOPES + 1)), "level", "size", "rough", "busy", "rising", "jerky")
_WIDTH = len(NAMES)
_LEVEL, _SIZE, _ROUGH, _BUSY, _RISING, _JERKY = range(SLOPES, _WIDTH)
_MEMORY_S = 120
# However large an artifact is, it moves a scale no more than a second this many times the usual would.
_LARGEST_RATIO = 100.0
# A change this small against the level is rounding.
_LEAST_SCALE = 1e-9
# Slopes are heavy-tailed. This brings the usual response near 1, and keeps the largest within the networks' range.
_SLOPE_UNIT = 3.0

_STATE = np.dtype(
    [(name, float) for name in ("count", "root_change", "mean", "root_spread", "change", *NAMES[_ROUGH:])]
)


@numba.njit(cache=True, nogil=True)
def _describe(samples: np.ndarray) -> np.ndarray:
    """Each second in its own unit. It can't know the step from the second before, so its first slope is a copy."""
    seconds, slots, channels = samples.shape
    rows, step = np.empty((seconds, channels, _WIDTH)), slots // SLOPES
    for second in range(seconds):
        for channel in range(channels):
            row, level = rows[second, channel], 0.0
            for part in range(SLOPES):
                total = 0.0
                for slot in range(part * step, (part + 1) * step):
                    total += samples[second, slot, channel]
                row[part], level = (total / step - level) * SLOPES, total / step
            row[0] = row[1]
            change, rough = _summary(row)
            row[_LEVEL], row[_SIZE], row[_ROUGH], row[_BUSY] = level, change, rough, abs(change)
            row[_RISING], row[_JERKY] = np.sign(change), abs(row[SLOPES - 1] - row[0])
    return rows.reshape(seconds, channels * _WIDTH)


@numba.njit(cache=True, nogil=True, inline="always")
def _summary(slopes: np.ndarray) -> tuple[float, float]:
    """The change over a second, and how much its slopes differ from one to the next."""
    total, rough = slopes[0], 0.0
    for part in range(1, SLOPES):
        total += slopes[part]
        rough += abs(slopes[part] - slopes[part - 1])
    return total / SLOPES, rough / (SLOPES - 1)


class SlowScales:
    """Scales each channel by its last two minutes or so, so that no feature has a unit.

    The slopes are divided by the usual change in a second, and `level` is the distance from the usual level. The rest
    say what kind of signal this person has: the `size` of its changes against its level, how `rough` it is within
    seconds and how `jerky` between them, whether it is always `busy` or moves in bursts, and how often it is `rising`.
    Usual means the squared mean of square roots, which a few large responses or an artifact hardly move.
    """

    def __init__(self, width: int) -> None:
        self._state = np.zeros(width // _WIDTH, _STATE)
        # The level at which the last row ended. Rows to learn from and rows to scale are two sequences.
        self._learned_to, self._applied_to = np.full((2, width // _WIDTH), np.nan)

    def learn(self, rows: np.ndarray) -> np.ndarray:
        return _scaled(rows, self._state, self._learned_to, True)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return _scaled(rows, self._state, self._applied_to, False)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _scaled(rows: np.ndarray, state: np.ndarray, last_level: np.ndarray, learn: bool) -> np.ndarray:
    scaled, slopes = np.full(rows.shape, np.nan, np.float32), np.empty(SLOPES)
    for second in range(len(rows)):
        for channel in range(len(state)):
            at, usual = channel * _WIDTH, state[channel]
            level, before = rows[second, at + _LEVEL], last_level[channel]
            last_level[channel] = level
            if level != level:
                continue
            for part in range(SLOPES):
                slopes[part] = rows[second, at + part]
            if before == before:
                slopes[0] = (level - before) * SLOPES - slopes[1:].sum()
            if learn:
                _learn(usual, slopes, level)
            scale, out = _scale(usual), scaled[second, at : at + _WIDTH]
            for part in range(SLOPES):
                out[part] = slopes[part] / (_SLOPE_UNIT * scale)
            out[_LEVEL] = np.arcsinh((level - usual.mean) / (usual.root_spread**2 + scale))
            out[_SIZE] = np.log(scale / (abs(usual.mean) + scale) + 1e-5)
            out[_ROUGH], out[_BUSY], out[_RISING], out[_JERKY] = usual.rough, usual.busy, usual.rising, usual.jerky
    return scaled


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _learn(usual: np.record, slopes: np.ndarray, level: float) -> None:
    change, rough = _summary(slopes)
    usual.count += 1
    share = 1 / min(usual.count, _MEMORY_S)
    known = usual.root_change > 0
    largest = _LARGEST_RATIO * usual.root_change**2 if known else np.inf
    farthest = _LARGEST_RATIO * usual.root_spread**2 + largest
    usual.root_change += share * (np.sqrt(min(abs(change), largest)) - usual.root_change)
    usual.mean += share * min(max(level - usual.mean, -farthest), farthest)
    usual.root_spread += share * (np.sqrt(min(abs(level - usual.mean), farthest)) - usual.root_spread)

    scale = _scale(usual)
    usual.rough += share * (np.log(rough / scale + 0.03) - usual.rough)
    usual.busy += share * (np.log(abs(change) / scale + 0.03) - usual.busy)
    usual.rising += share * (np.sign(change) - usual.rising)
    usual.jerky += share * (np.log(abs(change - usual.change) / scale + 0.03) - usual.jerky)
    usual.change = change


@numba.njit(cache=True, nogil=True, inline="always")
def _scale(usual: np.record) -> float:
    return max(usual.root_change**2, _LEAST_SCALE * abs(usual.mean), 1e-30)


WAVEFORM = FeatureSet(names=NAMES, describe=_describe, normalizer=SlowScales)
