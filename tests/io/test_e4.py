import zipfile

import pytest

from nocio.core import NocioError
from nocio.io.formats import files_of, read

SESSION = {
    "EDA.csv": "1600000000.000000\n4.000000\n0.500000\n0.600000\n",
    "HR.csv": "1600000010.000000\n1.000000\n61.00\n",
    "ACC.csv": "1600000000.000000, 1600000000.000000, 1600000000.000000\n32.000000, 32.000000, 32.000000\n1,-2,64\n",
    "IBI.csv": "",
    "BVP.csv": "1600000000.00\n64.000000\n",
    "tags.csv": "1600000003.25\n",
}


def pack(path, *folders):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("__MACOSX/._EDA.csv", "1")
        for folder in folders:
            for name, text in SESSION.items():
                archive.writestr(folder + name, text)
    return path


@pytest.mark.parametrize("inside", ["", "session/"])
def test_zip(tmp_path, inside):
    recording = read(pack(tmp_path / "A01.zip", inside))
    found = {signal.kind: (signal.start_s, signal.values.tolist()) for signal in recording.signals}
    assert found == {"eda": (0, [0.5, 0.6]), "acc": (0, [[1, -2, 64]]), "hr": (10, [61])}
    assert (recording.name, [event.onset_s for event in recording.events]) == ("A01", [3.25])


def test_a_zip_of_several_sessions(tmp_path):
    with pytest.raises(NocioError, match="several E4 sessions"):
        read(pack(tmp_path / "all.zip", "a/", "b/"))


def test_a_single_file_takes_only_its_own_tags(tmp_path):
    for subject, tag in (("S1", 1), ("S2", 2)):
        (tmp_path / f"{subject}_EDA.csv").write_text(SESSION["EDA.csv"])
        (tmp_path / f"tags_{subject}.csv").write_text(f"160000000{tag}\n")
    assert [file.name for file in files_of(tmp_path / "S2_EDA.csv")] == ["S2_EDA.csv", "tags_S2.csv"]
    assert [event.onset_s for event in read(tmp_path / "S2_EDA.csv").events] == [2]


def test_numbers_as_a_spreadsheet_writes_them(tmp_path):
    (tmp_path / "EDA.csv").write_text("1.600000000E+09\n4.00E+00\n5.00E-01\n")
    assert [(eda.rate_hz, eda.values.tolist()) for eda in read(tmp_path / "EDA.csv").signals] == [(4, [0.5])]


def test_times_written_as_dates(tmp_path):
    (tmp_path / "EDA.csv").write_text("2020-09-13 12:26:40\n4.0\n0.5\n0.6\n0.7\n")
    (tmp_path / "tags.csv").write_text("2020-09-13 12:26:45\n")
    recording = read(tmp_path)
    assert (recording.started_at.timestamp(), recording.events[0].onset_s) == (1600000000, 5)
    assert recording.signals[0].values.tolist() == [0.5, 0.6, 0.7]


def test_a_bad_start_row_is_named(tmp_path):
    (tmp_path / "EDA.csv").write_text("start\n4.000000\n" + "0.5\n" * 20)
    with pytest.raises(NocioError, match="E4's start time and rate"):
        read(tmp_path / "EDA.csv")
