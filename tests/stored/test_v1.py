"""Files of format version 1, made from simulated people. They never change, and every release must open them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nocio

STORED = Path(__file__).parent / "v1"
EXPECTED = pd.read_csv(STORED / "expected.csv")


@pytest.mark.parametrize("name", EXPECTED["model"].unique())
def test_a_stored_model_gives_the_estimates_that_it_gave(name):
    table = nocio.predict(STORED / "simulated-study", STORED / f"{name}.nocio").query("subject == 'P1'")
    expected = EXPECTED[EXPECTED["model"] == name]
    np.testing.assert_allclose(
        table.set_index("time_s")["estimate"][expected["time_s"]], expected["estimate"], atol=1e-4
    )


def test_a_stored_study_file_opens():
    study, sheet = (
        nocio.open_study(STORED / "simulated-study"),
        pd.read_csv(STORED / "simulated-study/stimuli.tsv", sep="\t"),
    )
    found = [
        (source.subject, event.onset_s, event.duration_s, study.levels[event.level - 1], event.rating)
        for source in study.recordings
        for event in source.load().stimuli
    ]
    assert found == list(sheet.itertuples(index=False, name=None))


def test_stored_results_open():
    results = nocio.load_results(STORED / "results")
    assert list(results.table.index) == ["forest", "trivial", "timing", "rise"]
    rows = results.predictions.query("model == 'trivial'")
    assert len(rows) == results.metrics["study"]["examples"] == 420
    assert results.table["mse"]["trivial"] == pytest.approx(((rows["truth"] - rows["estimate"]) ** 2).mean())
