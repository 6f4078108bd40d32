"""Leave-one-subject-out with the LSTM, as whole commands, against a plain pandas and Keras script.

It uses the heat study under NOCIO_TEST_DATA, or else 30 simulated people.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import NOCIO, cost
from benchmarks.timing import Comparison

CORES = 2
EQUAL_AUROC = 0.015


def auroc(table):
    from sklearn.metrics import roc_auc_score

    return roc_auc_score(table["truth"] > 0, table["estimate"].fillna(table["estimate"].mean()))


def run(seed):
    with tempfile.TemporaryDirectory() as name:
        folder, real = Path(name), os.environ.get("NOCIO_TEST_DATA")
        study = Path(real) / "heat" if real else folder / "simulated"
        if not real:
            cost(*NOCIO, "simulate", "--subjects", 30, "--minutes", 35, "--seed", seed, "--out", study)
        options = ("--model", "lstm", "--signals", "eda", "--cv", "loso", "--seed", seed)
        ours = cost(*NOCIO, "evaluate", study, *options, "--out", folder / "ours")
        peer = cost(sys.executable, "-m", "benchmarks.lstm_peer", study, folder / "theirs.csv")
        import pandas as pd

        our_auroc = auroc(pd.read_csv(folder / "ours" / "predictions.csv").query("model == 'lstm'"))
        their_auroc = auroc(pd.read_csv(folder / "theirs.csv"))
    assert our_auroc > their_auroc - EQUAL_AUROC, (our_auroc, their_auroc)
    yield Comparison(
        work=f"`nocio evaluate --cv loso`, LSTM on EDA, {study.name}, with its compiling, audit and report",
        peer="pandas and Keras",
        ours_s=ours.seconds,
        peer_s=peer.seconds,
        target=5,
        peak_mb=ours.peak_mb,
        note=f"AUROC {our_auroc:.3f} against {their_auroc:.3f}{'' if real else ' (simulated)'}; two cores",
    )
