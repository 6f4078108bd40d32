import numpy as np
import pytest
from scipy.signal import find_peaks

from nocio.core.recording import Event
from nocio.datasets.simulator.people import people
from nocio.datasets.simulator.physiology import Body
from nocio.datasets.simulator.plan import Plan

ONSETS_S = np.arange(20, 1180, 20)
STIMULI = [Event(onset_s=onset_s, duration_s=4, level=3) for onset_s in ONSETS_S]
SIGNALS = {
    "eda": lambda body: (body.eda(25), 25),
    "pupil": lambda body: (body.pupil(20), 20),
    "emg": lambda body: (np.abs(body.emg("corrugator", 500)), 500),
    "face": lambda body: (body.face()["AU04_r"], 25),
}


def body(number=1, faults=()):
    *_, person = people(Plan(subjects=number, duration_s=1200, seed=0, faults=frozenset(faults)))
    return Body(person, STIMULI, duration_s=1200, max_level=3)


def rises(samples, rate_hz, start_s=2, end_s=5):
    def mean(first_s, last_s):
        return np.array([np.nanmean(samples[(at + first_s) * rate_hz : (at + last_s) * rate_hz]) for at in ONSETS_S])

    return mean(start_s, end_s) - mean(-1, 0)


def t_value(values):
    return values.mean() / values.std() * np.sqrt(len(values))


@pytest.mark.parametrize("name", SIGNALS)
def test_each_signal_responds_unless_told_not_to(name):
    assert t_value(rises(*SIGNALS[name](body()))) > 6
    assert abs(t_value(rises(*SIGNALS[name](body(faults=["no-response"]))))) < 3


def test_the_skin_responds_late_and_not_in_everyone():
    eda = body().eda(25)
    assert np.median(rises(eda, 25, 0, 1)) < 0.1 * np.median(rises(eda, 25))
    assert abs(np.median(rises(body(5).eda(25), 25))) < 0.1 * np.median(rises(eda, 25))


def test_the_heart_speeds_up_with_pain():
    beats_s = find_peaks(body().ecg(250), height=600, distance=60)[0] / 250
    bpm, since_onset_s = 60 / np.diff(beats_s), beats_s[1:] % 20
    assert 45 < bpm.min() < bpm.max() < 120
    assert bpm[(since_onset_s > 2) & (since_onset_s < 5)].mean() > bpm[since_onset_s > 12].mean() + 2
