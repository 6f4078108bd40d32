"""A body's signals, given its stimuli. Slow processes run at `SLOW_HZ`, and are then interpolated."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import butter, lfilter

from nocio.core.recording import Event
from nocio.datasets.simulator.people import Person

SLOW_HZ = 25.0
ACTION_UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
_PAIN_FACE = {4: 2.2, 6: 1.7, 7: 2.0, 9: 1.4, 10: 1.5, 12: 0.7, 20: 0.5, 25: 1.0, 26: 0.6, 45: 1.2}
_EMG_RESPONSE = {"corrugator": 2.5, "zygomaticus": 1.8, "trapezius": 0.9}
# The P, Q, R, S and T waves: time from R (s), width (s), height (µV).
_HEARTBEAT = ((-0.17, 0.025, 120), (-0.03, 0.009, -130), (0.0, 0.011, 1100), (0.03, 0.01, -250), (0.24, 0.05, 280))


class Body:
    """One person during one recording."""

    def __init__(self, person: Person, stimuli: Sequence[Event], *, duration_s: float, max_level: int) -> None:
        self._person = person
        self._rng = rng = person.rng
        self._duration_s = duration_s
        self._times_s = np.arange(int(duration_s * SLOW_HZ) + 2) / SLOW_HZ
        self._pain = np.zeros_like(self._times_s)
        for count, event in enumerate(stimuli):
            familiarity = 1 - person.habituation * (1 - np.exp(-count / 15))
            strength = person.gain * familiarity * ((event.level or 0) / max_level) ** 1.3 * rng.lognormal(0, 0.35)
            # Heat takes time to reach the nerves; a shock does not.
            first = round((event.onset_s + (0.0 if event.kind == "electrical" else 0.3)) * SLOW_HZ)
            during = self._pain[first : first + max(1, round(event.duration_s * SLOW_HZ))]
            during += strength * (0.4 + 0.6 * np.exp(-np.arange(len(during)) / SLOW_HZ / 3))
        self._movement = self._episodes(per_minute=0.15, duration_s=1.0)

    def eda(self, rate_hz: float) -> np.ndarray:
        """Skin conductance in µS."""
        person = self._person
        bursts = self._delayed(np.maximum(np.diff(self._pain, prepend=0), 0), person.latency_s)
        bursts += 0.12 / SLOW_HZ * self._delayed(self._pain, person.latency_s)
        bursts += 0.3 * self._impulses(per_minute=2.5)
        phasic = person.response_us * _respond(bursts, rise_s=0.8, fall_s=person.recovery_s)
        tonic = person.tonic_us * np.exp(0.06 * self._drift(120) + 0.002 * self._drift(4))
        level = (tonic + phasic) * (1 - 0.08 * np.tanh(self._movement) * np.abs(self._drift(0.1, passes=1)))
        level += 0.1 * np.sin(2 * np.pi * person.tremor_hz * self._times_s)
        samples = self._at_rate(level, rate_hz)
        return samples + 0.002 * self._noise(len(samples))

    def pupil(self, rate_hz: float) -> np.ndarray:
        """Diameter in mm; a blink is a gap."""
        dilation = self._person.dilation_mm * _smooth(self._delayed(self._pain, 0.3), 0.6)
        size = self._person.pupil_mm + dilation + 0.2 * self._drift(30) + 0.07 * self._drift(0.7)
        size[self._episodes(per_minute=3, duration_s=0.08) > 0] = np.nan
        samples = self._at_rate(size, rate_hz)
        return samples + 0.008 * self._noise(len(samples))

    def ecg(self, rate_hz: float) -> np.ndarray:
        """In µV. The heart speeds up with pain, and with each breath."""
        breathing = np.sin(2 * np.pi * self._rng.uniform(0.2, 0.3) * self._times_s)
        bpm = self._person.heart_rate_bpm + 9 * _smooth(self._pain, 1.0) + 2.5 * breathing + 2 * self._drift(8)
        phase = np.cumsum(bpm) / 60 / SLOW_HZ + self._rng.random()
        beats_s = np.interp(np.arange(1, int(phase[-1])), phase, self._times_s)
        samples = self._at_rate(40 * breathing + 30 * self._drift(3), rate_hz)
        offsets = np.arange(round(-0.25 * rate_hz), round(0.4 * rate_hz))
        shape = sum(top * np.exp(-0.5 * ((offsets / rate_hz - at) / width) ** 2) for at, width, top in _HEARTBEAT)
        places = np.round(beats_s * rate_hz).astype(int)[:, None] + offsets
        inside = (places >= 0) & (places < len(samples))
        np.add.at(samples, places[inside], np.broadcast_to(np.float32(shape), places.shape)[inside])
        return samples + 10 * self._noise(len(samples))

    def emg(self, site: str, rate_hz: float) -> np.ndarray:
        """In µV: band-limited noise, whose amplitude rises in bursts."""
        response = _EMG_RESPONSE[site] * self._person.expressiveness * self._delayed(self._pain, 0.2)
        activity = response + 0.8 * self._episodes(per_minute=3, duration_s=1.5) + 2 * self._movement
        envelope = self._rng.uniform(3, 9) * np.exp(0.15 * self._drift(10)) * (1 + _smooth(activity, 0.1))
        amplitude = self._at_rate(envelope, rate_hz)
        band = butter(1, (20, 150), "bandpass", fs=rate_hz)
        return amplitude * lfilter(*np.float32(band), self._noise(len(amplitude)))  # type: ignore[misc]

    def face(self) -> dict[str, np.ndarray]:
        """OpenFace's head pose and action units, at `SLOW_HZ`."""
        grimace = self._person.expressiveness * _smooth(self._delayed(self._pain, 0.4), 0.25)
        columns = {f"pose_R{axis}": 0.06 * self._drift(5) + 0.1 * _smooth(self._movement, 0.3) for axis in "xyz"}
        columns["pose_Rx"] += 0.04 * grimace
        for unit in ACTION_UNITS:
            idle = self._rng.uniform(0, 0.5) + 0.2 * self._drift(3) + 0.06 * self._noise(len(grimace))
            idle += _smooth(self._episodes(per_minute=1.5, duration_s=1.5), 0.2)
            own = _PAIN_FACE.get(unit, 0) * self._rng.uniform(0.5, 1.5)
            columns[f"AU{unit:02}_r"] = np.clip(idle + own * grimace, 0, 5)
        for unit in ACTION_UNITS:
            columns[f"AU{unit:02}_c"] = columns[f"AU{unit:02}_r"] > 1
        columns["AU28_c"] = self._episodes(per_minute=0.3, duration_s=2) > 0
        return {name: values[: int(self._duration_s * SLOW_HZ)].astype(np.float32) for name, values in columns.items()}

    def face_lost(self) -> np.ndarray:
        """The frames in which the tracker finds no face."""
        return self._episodes(per_minute=0.2, duration_s=1.2)[: int(self._duration_s * SLOW_HZ)] > 0

    def _noise(self, count: int) -> np.ndarray:
        return self._rng.standard_normal(count, dtype=np.float32)

    def _drift(self, time_s: float, *, passes: int = 2) -> np.ndarray:
        """Noise of about unit SD that changes over `time_s`. It is warmed up, so that its start is like the rest."""
        warm_up = int(5 * time_s * SLOW_HZ)
        noise = _smooth(self._rng.standard_normal(warm_up + len(self._times_s)), time_s, passes=passes)
        return noise[warm_up:] * np.sqrt(2 * passes * time_s * SLOW_HZ)

    def _impulses(self, *, per_minute: float) -> np.ndarray:
        impulses = np.zeros_like(self._times_s)
        count = self._rng.poisson(per_minute * self._duration_s / 60)
        impulses[self._rng.integers(len(impulses), size=count)] = self._rng.lognormal(0, 0.5, count)
        return impulses

    def _episodes(self, *, per_minute: float, duration_s: float) -> np.ndarray:
        return np.convolve(self._impulses(per_minute=per_minute), np.ones(round(duration_s * SLOW_HZ)), "same")

    def _delayed(self, values: np.ndarray, delay_s: float) -> np.ndarray:
        return np.concatenate([np.zeros(round(delay_s * SLOW_HZ)), values])[: len(values)]

    def _at_rate(self, values: np.ndarray, rate_hz: float) -> np.ndarray:
        times_s = np.arange(int(self._duration_s * rate_hz)) / rate_hz
        return np.interp(times_s, self._times_s, values).astype(np.float32)


def _smooth(values: np.ndarray, time_s: float, *, passes: int = 2) -> np.ndarray:
    keep = np.exp(-1 / (time_s * SLOW_HZ))
    for _ in range(passes):
        values = lfilter([1 - keep], [1, -keep], values)
    return values


def _respond(bursts: np.ndarray, *, rise_s: float, fall_s: float) -> np.ndarray:
    """Bateman's skin response to each burst, scaled so that its peak is the burst's size."""
    rise, fall = np.exp(-1 / (np.array([rise_s, fall_s]) * SLOW_HZ))
    steps = np.arange(10 * SLOW_HZ)
    peak = np.max(fall**steps - rise**steps)
    return (lfilter([1], [1, -fall], bursts) - lfilter([1], [1, -rise], bursts)) / peak
