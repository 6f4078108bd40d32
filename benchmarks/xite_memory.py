"""Peak memory on simulated X-ITE at its real size, 127 people of 95 minutes: `python benchmarks/xite_memory.py`.

To spare disk and time, two people are simulated and their files are linked under the other names. Each name is still
read and described on its own, with the cache off, so memory is as for 127 different people. For Linux and macOS.
"""

import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import nocio

PEOPLE, MINUTES, SIMULATED = 127, 95, 2
JOBS = 2  # each holds one recording


def simulate(study: Path) -> str:
    nocio.simulate(study, layout="xite", subjects=SIMULATED, minutes=MINUTES)
    for number in range(SIMULATED, PEOPLE):
        for ending in (".mat", "_fvf.csv"):
            (study / f"S{number + 1:03}{ending}").hardlink_to(study / f"S{number % SIMULATED + 1:03}{ending}")
    return f"simulating {SIMULATED} people, and linking them under {PEOPLE} names"


def feature_table(study: Path) -> str:
    table = nocio.extract_features(study, out=study.parent / "features.parquet", jobs=JOBS)
    return f"nocio features, all signals, {len(table):,} rows of {table.shape[1]} columns"


def lstm_on_fad(study: Path) -> str:
    nocio.train(study, "lstm", signals="face", normalize="person", epochs=2, jobs=JOBS)
    return "FAD, and two epochs of the LSTM on it"


def _measured(step, study: Path) -> tuple[str, float]:
    what = step(study)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return what, peak / 1e9 * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    os.environ["NOCIO_CACHE_GB"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        for step in (simulate, feature_table, lstm_on_fad):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                what, peak_gb = fresh.submit(_measured, step, Path(folder) / "xite").result()
            print(f"{peak_gb:.2f} GB at the peak (simulated): {what}", flush=True)


if __name__ == "__main__":
    main()
