import numpy as np
import pytest
import wfdb
from scipy.signal import resample_poly

from benchmarks.trial_peers import made_up_ecg
from nocio.core import NocioError
from nocio.signals import detect_beats
from nocio.signals.beats import beat_intervals, beats_by_stretch, rmssd

BEATS_S = 0.4 + np.cumsum([0, *np.random.default_rng(0).uniform(0.7, 0.95, size=69)])


def noisy_ecg(beats_s, duration_s, rate_hz):
    ecg = made_up_ecg(beats_s, duration_s, rate_hz)
    return ecg + np.random.default_rng(1).normal(scale=0.005, size=len(ecg))


def f1(found_s, true_s):
    nearest = np.clip(np.searchsorted(found_s, true_s - 0.15), 0, len(found_s) - 1)
    hits = len(np.unique(nearest[np.abs(found_s[nearest] - true_s) <= 0.15]))
    return 2 * hits / (len(found_s) + len(true_s))


def annotated(data, name):
    path = str(data / "formats" / "wfdb" / name)
    notes = wfdb.rdann(path, "atr")
    beats = np.array(notes.sample)[np.isin(notes.symbol, list("NLRBAaJSVrFejnE/fQ?"))]
    return wfdb.rdrecord(path).p_signal[:, 0], beats / 360


@pytest.mark.filterwarnings("ignore:rd(ann|record) is deprecated")
class TestAnnotatedRecords:
    @pytest.mark.parametrize("name", ["100", "105", "108", "203", "207"])
    def test_each_record(self, data, name):
        ecg, true_s = annotated(data, name)
        found = detect_beats(ecg, rate_hz=360)
        assert f1(found / 360, true_s) >= 0.96
        np.testing.assert_array_equal(detect_beats(-ecg, rate_hz=360), found)

    @pytest.mark.parametrize("rate_hz", [64, 100, 128, 512, 1000])
    def test_other_rates(self, data, rate_hz):
        ecg, true_s = annotated(data, "105")
        found = detect_beats(resample_poly(ecg[: 360 * 300], rate_hz, 360), rate_hz=rate_hz)
        assert f1(found / rate_hz, true_s[true_s < 300]) >= 0.98

    def test_trials_of_five_and_a_half_seconds(self, data):
        ecg, true_s = annotated(data, "105")
        found = [start + detect_beats(ecg[start : start + 1980], rate_hz=360) for start in range(0, 198_000, 1980)]
        assert f1(np.concatenate(found) / 360, true_s[true_s < 550]) >= 0.98


@pytest.mark.parametrize("scale", [1, -1e-6, 4000])
@pytest.mark.parametrize("rate_hz", [50, 100, 250.3, 2048])
def test_known_beats_at_any_rate_unit_and_polarity(rate_hz, scale):
    found = detect_beats(scale * (3 + noisy_ecg(BEATS_S, BEATS_S[-1] + 0.3, rate_hz)), rate_hz=rate_hz)
    np.testing.assert_allclose(found / rate_hz, BEATS_S, atol=max(1 / rate_hz, 0.002))


@pytest.mark.parametrize("bpm", [32, 120, 180])
def test_slow_and_fast_hearts(bpm):
    beats_s = np.arange(0.5, 29.8, 60 / bpm)
    np.testing.assert_allclose(detect_beats(noisy_ecg(beats_s, 30, 250), rate_hz=250) / 250, beats_s, atol=0.01)


@pytest.mark.parametrize("filler", [np.nan, 0.0])
def test_no_beat_in_a_gap_and_no_interval_across_it(filler):
    beats_s = np.arange(0.5, 20)
    ecg = noisy_ecg(beats_s, 20, 250)
    ecg[8 * 250 : 11 * 250] = filler
    times_s, intervals_s = beat_intervals(beats_by_stretch(ecg, rate_hz=250), rate_hz=250)
    np.testing.assert_allclose(times_s, np.delete(beats_s, [8, 9, 10]))
    assert list(np.flatnonzero(np.isnan(intervals_s))) == [0, 8]
    assert rmssd(intervals_s) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("at_s", [0.8, 30])
def test_a_huge_artifact_hides_only_its_neighbours(at_s):
    ecg = noisy_ecg(BEATS_S, 60, 250)
    ecg[round(at_s * 250) :][:10] += 100
    assert f1(detect_beats(ecg, rate_hz=250) / 250, BEATS_S) >= 0.96


@pytest.mark.parametrize(
    "ecg",
    [[], [1.0], [0, 1, 0], np.ones(5000), np.full(5000, np.nan), np.random.default_rng(0).normal(size=50_000)]
    + [np.sin(2 * np.pi * hz * np.arange(5000) / 250) for hz in (5, 50)],
)
def test_no_heart_gives_no_beats(ecg):
    found = detect_beats(ecg, rate_hz=250)
    assert (len(found), found.dtype) == (0, np.int64)


def test_bad_arguments():
    with pytest.raises(NocioError, match="one lead"):
        detect_beats(np.zeros((9, 2)), rate_hz=250)
    with pytest.raises(NocioError, match="not 0"):
        detect_beats(np.zeros(9), rate_hz=0)
