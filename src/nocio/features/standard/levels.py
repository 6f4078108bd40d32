"""Muscle activity, pupil size, movement, and what a device has already measured. `au` is the signal's own unit."""

from typing import NamedTuple

import numpy as np

from nocio.features.window import Features
from nocio.signals.filters import filter_emg, live_stretches

# The pupil takes about this long to react, so until then it shows its size before the window.
PUPIL_BASELINE_S = 0.5


class Pupil(NamedTuple):
    """The measured sizes, and how many of them come first and form the baseline."""

    sizes: np.ndarray
    baseline: int


MUSCLE: Features[np.ndarray] = Features()
PUPIL: Features[Pupil] = Features()
MOVEMENT: Features[np.ndarray] = Features()
TEMPERATURE: Features[np.ndarray] = Features()
DEVICE_HEART: Features[np.ndarray] = Features()


def read_muscle(x: np.ndarray, rate_hz: float) -> np.ndarray | None:
    stretches = [filter_emg(x[run], rate_hz=rate_hz) for run in live_stretches(x, rate_hz=rate_hz)]
    return np.concatenate(stretches) if stretches else None


def read_readings(x: np.ndarray, rate_hz: float) -> np.ndarray | None:
    """The samples other than 0, which is what a device writes when it has no reading."""
    readings = x[np.isfinite(x) & (x != 0)]
    return readings if len(readings) else None


def read_pupil(x: np.ndarray, rate_hz: float) -> Pupil | None:
    sizes = read_readings(x, rate_hz)
    start = read_readings(x[: max(round(PUPIL_BASELINE_S * rate_hz), 1)], rate_hz)
    return None if sizes is None else Pupil(sizes, 0 if start is None else len(start))


def read_movement(axes: np.ndarray, rate_hz: float) -> np.ndarray | None:
    """The length of the acceleration in each whole second, as an RMS around that second's mean, which is gravity."""
    size = max(round(rate_hz), 2)
    seconds = axes[: len(axes) // size * size].reshape(-1, size, axes.shape[1])
    seconds = seconds[np.isfinite(seconds).all(axis=(1, 2)) & seconds.any(axis=(1, 2))]
    return np.sqrt(seconds.var(axis=1).sum(axis=1)) if len(seconds) else None


@MUSCLE.add("rms_au", "x")
def muscle_rms(x: np.ndarray) -> float:
    """√(mean x²) of the filtered EMG"""
    return np.sqrt(np.square(x).mean())


@PUPIL.add("mean_au", "x")
def pupil_size(pupil: Pupil) -> float:
    """Mean size"""
    return pupil.sizes.mean()


@PUPIL.add("change_au", "x")
def pupil_change(pupil: Pupil) -> float:
    """Mean size after the first 0.5 s, less the mean within it"""
    before, after = np.split(pupil.sizes, [pupil.baseline])
    return after.mean() - before.mean() if len(before) and len(after) else np.nan


@MOVEMENT.add("movement_au", "x")
def movement(seconds: np.ndarray) -> float:
    """Mean over seconds of √(Σ variance of each axis)"""
    return seconds.mean()


@TEMPERATURE.add("mean_degc", "°C")
def temperature(readings: np.ndarray) -> float:
    """Mean temperature"""
    return readings.mean()


@DEVICE_HEART.add("mean_bpm", "1/min")
def device_heart_rate(readings: np.ndarray) -> float:
    """Mean of the heart rate that the device reports"""
    return readings.mean()
