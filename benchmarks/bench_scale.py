"""Each command on a simulated input, against ten runs on a tenth of it. 0.83× is twelve times the time."""

import sys
import tempfile
from pathlib import Path

from benchmarks.commands import NOCIO, cost
from benchmarks.timing import Comparison

CORES = 2


def write_edf(path, hours, seed):
    import edfio
    import numpy as np

    rng, seconds = np.random.default_rng(seed), round(hours * 3600)
    eda = 6 + np.sin(np.arange(32 * seconds) / 200) + rng.normal(0, 0.002, 32 * seconds)
    beat = 8000 * np.exp(-(((np.arange(400) - 100) / 4) ** 2))
    ecg = np.resize(beat.astype(np.int16), 500 * seconds) + rng.integers(-99, 99, 500 * seconds, np.int16)
    signals = [
        edfio.EdfSignal(eda, 32, label="EDA", physical_dimension="uS", physical_range=(0, 20)),
        edfio.EdfSignal.from_digital(ecg, 500, label="ECG", physical_dimension="mV", physical_range=(-5, 5)),
    ]
    edfio.Edf(signals).write(path)


def growth(work, command, small, large):
    cost(*NOCIO, *command(small), "--force")
    tenth, whole = (cost(*NOCIO, *command(given), "--force") for given in (small, large))
    return Comparison(
        work=work,
        peer="10 × a tenth",
        ours_s=whole.seconds,
        peer_s=10 * tenth.seconds,
        target=10 / 12,
        peak_mb=whole.peak_mb,
        note=f"a tenth takes {tenth.peak_mb:,.0f} MB",
    )


def run(seed):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        studies, nights = [folder / "10", folder / "100"], [folder / "7.2.edf", folder / "72.edf"]
        for study, night in zip(studies, nights, strict=True):
            cost(*NOCIO, "simulate", "--subjects", study.name, "--seed", seed, "--out", study)
            cost(sys.executable, "-m", "benchmarks.bench_scale", night, night.stem, seed)
        model, table = folder / "eda-ecg.nocio", folder / "out.parquet"
        cost(*NOCIO, "simulate", "--layout", "xite", "--subjects", 2, "--minutes", 3, "--out", folder / "xite")
        cost(*NOCIO, "train", folder / "xite", "--signals", "eda,ecg", "--epochs", 1, "--out", model)
        commands = {
            "inspect": lambda study: ("inspect", study),
            "features": lambda study: ("features", study, "--out", table),
            "evaluate --model lstm": lambda study: ("evaluate", study, "--model", "lstm", "--out", folder / "results"),
            "train": lambda study: ("train", study, "--out", folder / "model.nocio"),
            "predict": lambda study: ("predict", study, "--model", "heat-eda-pupil", "--out", table),
        }
        for work, command in commands.items():
            yield growth(f"`nocio {work}`, 100 people × 20 minutes", command, *studies)
        work = "`nocio predict`, 72 hours of EDF with EDA and 500 Hz ECG, both scored"
        yield growth(work, lambda night: ("predict", night, "--model", model, "--out", folder / "out.csv"), *nights)


if __name__ == "__main__":
    write_edf(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
