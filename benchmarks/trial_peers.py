"""The BioVid features assembled from NeuroKit2 and SciPy, and made-up signals. Tests and benchmarks share them."""

from itertools import groupby

import neurokit2 as nk
import numpy as np
from scipy import signal, stats
from scipy.spatial.distance import pdist

from nocio.core import Signal


def as_signal(key, samples, rate_hz, start_s=0.0):
    kind, _, site = key.partition("_")
    return Signal(name=key, kind=kind, site=site, samples=np.asarray(samples), rate_hz=rate_hz, start_s=start_s)


def made_up_ecg(beats_s, duration_s, rate_hz):
    """P, Q, R, S and T waves as Gaussians, with the R waves at the given times."""
    times_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    waves = [(-0.16, 0.025, 0.12), (-0.03, 0.01, -0.15), (0, 0.012, 1), (0.03, 0.01, -0.15), (0.22, 0.04, 0.25)]
    ecg = np.zeros(len(times_s))
    for beat_s in beats_s:
        near = slice(*np.searchsorted(times_s, (beat_s - 0.5, beat_s + 0.5)))
        ecg[near] += sum(size * stats.norm.pdf(times_s[near], beat_s + at, sd) * sd for at, sd, size in waves)
    return ecg


def made_up_trial(rng, *, rate_hz=512.0, duration_s=5.5):
    """BioVid's five channels."""
    n = round(duration_s * rate_hz)
    times_s = np.arange(n) / rate_hz
    channels = {f"emg_{site}": rng.normal(size=n) for site in ("zygomaticus", "corrugator", "trapezius")}
    channels["eda"] = 5 + 0.3 * np.tanh(times_s - rng.uniform(2, 4)) + rng.normal(scale=0.001, size=n)
    beats_s = np.round(np.cumsum(rng.uniform(0.7, 0.9, size=int(duration_s / 0.9))) * rate_hz) / rate_hz
    channels["ecg"] = made_up_ecg(beats_s[beats_s < duration_s - 0.4], duration_s, rate_hz)
    return {key: as_signal(key, x, rate_hz) for key, x in channels.items()}


def fuzzy_by_definition(x, m, tolerance):
    def total(length):
        templates = np.array([x[start : start + length] for start in range(len(x) - m)])
        distances = pdist(templates - templates.mean(axis=1, keepdims=True), "chebyshev")
        return np.exp(-((distances / tolerance) ** 2)).sum()

    return np.log(total(m) / total(m + 1))


def neurokit_fuzzy(x, m, tolerance):
    """A peer for timing only: it weights a pair by exp(−d/r)."""
    return nk.entropy_fuzzy(x, dimension=m, tolerance=tolerance)[0]


def filtered_emg(x, rate_hz):
    sections = signal.butter(4, (20, 250), "bandpass", fs=rate_hz, output="sos")
    return signal.sosfiltfilt(sections, x, padlen=round(rate_hz / 20))


def waveform_features(x, rate_hz, fuzzy=fuzzy_by_definition):
    z = stats.zscore(x, ddof=1)
    levels = np.array([value for value, _ in groupby(x)])
    size = min(256, len(x) // 2)
    f, power = signal.welch(x, rate_hz, nperseg=size)
    magnitude = signal.spectrogram(x, rate_hz, "hann", size, size // 2, mode="magnitude")[2]
    ds = np.mean((1 - magnitude / magnitude.mean(axis=1, keepdims=True)) ** 2, axis=1)
    band = f[power >= 0.707 * power.max()]
    blocks = np.split(x[: len(x) // 10 * 10], 10)
    tolerance = 0.15 * np.std(x, ddof=1)
    precision = np.linalg.inv(np.corrcoef([x[:-2], x[1:-1], x[2:]]))
    return {
        "A-PEAK": np.max(x),
        "A-P2P": np.ptp(x),
        "A-RMS": np.linalg.norm(x) / np.sqrt(len(x)),
        "A-MLocMaxV": levels[signal.argrelmax(levels)].mean(),
        "A-MINLocMinV": levels[signal.argrelmin(levels)].mean(),
        "A-MAV": np.mean(np.abs(x)),
        "A-MAVFD": np.mean(np.abs(np.diff(x))),
        "A-MAVFDN": np.mean(np.abs(np.diff(z))),
        "A-MAVSD": np.mean(np.abs(np.convolve(x, [1, 0, -1], "valid"))),
        "A-MAVSDN": np.mean(np.abs(np.convolve(z, [1, 0, -1], "valid"))),
        "F-zc": len(nk.signal_zerocrossings(z)),
        "F-fmode": f[np.argmax(power)],
        "F-bw": np.ptp(band),
        "F-cf": (band[0] + band[-1]) / 2,
        "F-fmean": np.average(f, weights=power),
        "F-fmed": float(np.quantile(f, 0.5, weights=power, method="inverted_cdf")),
        "S-median": np.median(ds),
        "S-freqpond": np.average(f, weights=ds),
        "S-area": np.trapezoid(ds, f),
        "S-areapond": np.trapezoid(f * ds, f),
        "S-me": stats.tstd([block.mean() for block in blocks]),
        "S-sd": stats.tstd([block.std(ddof=1) for block in blocks]),
        "E-Aprox": nk.entropy_approximate(x, dimension=2, tolerance=tolerance)[0],
        "E-Fuzzy": fuzzy(x, 2, tolerance),
        "E-Sample": nk.entropy_sample(x, dimension=2, tolerance=tolerance)[0],
        "E-Shannon": stats.entropy(np.histogram(x, 16)[0], base=2),
        "E-Spectral": stats.entropy(power, base=2),
        "L-pldf": -precision[0, 2] / np.sqrt(precision[0, 0] * precision[2, 2]),
        "L-ldf": stats.linregress(x[:-2], x[2:]).rvalue,
        "V-var": np.var(x, ddof=1),
        "V-std": np.std(x, ddof=1),
        "V-range": np.ptp(x),
        "V-intrange": stats.iqr(x),
    }


def heart_features(ecg, rate_hz):
    peaks = nk.ecg_findpeaks(nk.ecg_clean(ecg, sampling_rate=rate_hz), sampling_rate=rate_hz)["ECG_R_Peaks"]
    rr_ms = np.diff(peaks) * 1000 / rate_hz
    return {
        "meanRR": rr_ms.mean(),
        "rmssd": np.sqrt(np.mean(np.diff(rr_ms) ** 2)),
        "slopeRR": stats.linregress(peaks[1:] / rate_hz, rr_ms).slope,
    }


def all_features(signals, fuzzy=fuzzy_by_definition):
    """The 135 features of a whole trial."""
    rate_hz = signals["ecg"].rate_hz
    channels = {
        "CH22": waveform_features(filtered_emg(signals["emg_zygomaticus"].values, rate_hz), rate_hz, fuzzy),
        "CH23": waveform_features(filtered_emg(signals["emg_corrugator"].values, rate_hz), rate_hz, fuzzy),
        "CH24": waveform_features(filtered_emg(signals["emg_trapezius"].values, rate_hz), rate_hz, fuzzy),
        "CH26": waveform_features(signals["eda"].values, rate_hz, fuzzy),
        "CH25": heart_features(signals["ecg"].values, rate_hz),
    }
    return {f"{channel}_{name}": value for channel, row in channels.items() for name, value in row.items()}


def planted_features(rng, *, trials, shares=(0.5, 0.5), shift=0.8):
    """135 features of noise, ten of which rise with the class; the classes; twenty people; and which ten."""
    y = rng.choice(len(shares), size=trials, p=shares)
    x = rng.normal(size=(trials, 135))
    planted = rng.choice(135, size=10, replace=False)
    x[:, planted] += shift * y[:, None] / (len(shares) - 1)
    return x, y, np.arange(trials) % 20, planted
