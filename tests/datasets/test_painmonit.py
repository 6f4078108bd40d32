import numpy as np
import pandas as pd
import pytest

from nocio.core.errors import NocioError
from nocio.datasets.layouts import open_study
from nocio.io.options import ReadOptions

OPTIONS = ReadOptions()
SECONDS = np.arange(250 * 50) / 250


def write(path, **columns):
    path.parent.mkdir(parents=True)
    table = pd.DataFrame({"Seconds": SECONDS, "Bvp": 0.5, "Eda_E4": 0.25, "Eda_RB": SECONDS + 1} | columns)
    table.to_csv(path, sep=";", decimal=",", index=False)


def write_experimental(root):
    heater = np.repeat([32, 44.5, 32, 40.5, 32, 47.5, 46.5, 32, 45.5, 32], 1250)
    dial = np.where((SECONDS > 11) & (SECONDS < 12), 35.5, 0)
    write(root / "PMED/S_01-synchronised-data.csv", **{"Heater [C]": heater, "COVAS": dial, "Heater_cleaned": heater})


def write_clinical(root):
    rates = np.full(len(SECONDS), np.nan)
    rates[[2500, 10_000]] = 0, 7
    write(root / "PMCD/P01_2/P01_2.csv", **{"Pain rates": rates, "Pain labels": rates // 4})


def test_experimental(tmp_path):
    write_experimental(tmp_path)
    study = open_study(tmp_path, OPTIONS)
    recording = study.recordings[0].load()
    assert (study.subjects, len(study.levels), study.rating_max) == (["S_01"], 4, 100)
    assert [(event.onset_s, event.level) for event in recording.stimuli] == [(5, 1), (15, 0), (25, 4), (30, 3), (40, 2)]
    assert (recording.events[0].duration_s, recording.events[0].rating) == (5, 35.5)
    assert {key: signal.name for key, signal in recording.by_key().items()} == {"eda": "Eda_RB", "ppg": "Bvp"}
    assert recording.signals[0].rate_hz == pytest.approx(250)
    wrist = open_study(tmp_path, ReadOptions(channels={"Eda_E4": "eda"})).recordings[0].load()
    assert wrist.by_key()["eda"].name == "Eda_E4"


def test_clinical(tmp_path):
    write_clinical(tmp_path)
    study = open_study(tmp_path, OPTIONS)
    recording = study.recordings[0].load()
    assert (recording.name, study.subjects, study.rating_max) == ("P01_2", ["P01"], 10)
    assert [(event.onset_s, event.rating, event.level) for event in recording.events] == [(10, 0, None), (40, 7, None)]


def test_both_parts_in_one_folder(tmp_path):
    write_experimental(tmp_path)
    write_clinical(tmp_path)
    with pytest.raises(NocioError, match="both parts"):
        open_study(tmp_path, OPTIONS)
