import h5py
import numpy as np
import pytest
from scipy.io import savemat

from nocio.core import NocioError
from nocio.io.formats import read
from nocio.io.options import ReadOptions

RAMP = np.arange(20.0)
PAIR = np.column_stack([RAMP, -RAMP])


@pytest.mark.parametrize(
    "variables",
    [
        {"gsr": RAMP, "ecg": -RAMP, "Fs": 4, "date": [2020, 1, 2]},
        {"gsr": RAMP, "ecg": -RAMP, "time_ms": 1.7e12 + RAMP * 250},
        {"rec": {"data": PAIR.T, "labels": np.array(["GSR", "ECG"], dtype=object), "srate": 4}},
        {"data": PAIR, "labels": ["EDA100C", "ECG    "], "units": ["uS", "mV"], "isi": 250, "isi_units": "ms"},
        {"scl": {"values": RAMP, "interval": 0.25}, "ekg": {"values": -RAMP, "interval": 0.25}},
    ],
    ids=["vectors", "times", "struct", "labelled matrix", "struct for each channel"],
)
def test_layouts(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables)
    found = [(s.kind, s.rate_hz, s.start_s, s.values.tolist()) for s in read(tmp_path / "a.mat").signals]
    assert found == [("eda", 4, 0, RAMP.tolist()), ("ecg", 4, 0, (-RAMP).tolist())]


def test_a_bare_matrix_needs_options(tmp_path):
    savemat(tmp_path / "a.mat", {"data": PAIR})
    with pytest.raises(NocioError, match="--rate"):
        read(tmp_path / "a.mat")
    recording = read(tmp_path / "a.mat", ReadOptions(rate_hz=10, channels={"2": "eda"}))
    assert recording.by_key()["eda"].values.tolist() == (-RAMP).tolist()


def test_version_7_3(tmp_path):
    path = tmp_path / "a.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in {"eda": [RAMP], "fs": [[4.0]]}.items():
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    (eda,) = read(path).signals
    assert (eda.kind, eda.rate_hz, eda.values.tolist()) == ("eda", 4, RAMP.tolist())
