"""Whole commands against the time that Python takes to import NeuroKit2."""

import math
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import NOCIO, best_costs, cost
from benchmarks.timing import Comparison

CORES = 2
PEER = (sys.executable, "-c", "import neurokit2")


def run(seed):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        hour, out = Path(folder) / "hour.csv", Path(folder) / "out.csv"
        rows = (f"{n / 50},{5 + math.sin(n / 300) + rng.gauss(0, 0.002):.4f}\n" for n in range(50 * 3600))
        hour.write_text("time,EDA (uS)\n" + "".join(rows))
        predict = (*NOCIO, "predict", hour, "--model", "heat-eda", "--out", out, "--force")
        first = cost(*predict)
        peer, helping, predicting = best_costs(PEER, (*NOCIO, "--help"), predict, repeats=5)
    for work, ours, target, compile_s in (
        ("`nocio --help`", helping, 4, None),
        ("`nocio predict`, an hour of EDA at 50 Hz", predicting, 0.5, first.seconds - predicting.seconds),
    ):
        yield Comparison(
            work=work,
            peer="`import neurokit2`",
            ours_s=ours.seconds,
            peer_s=peer.seconds,
            target=target,
            compile_s=compile_s,
            peak_mb=ours.peak_mb,
        )
