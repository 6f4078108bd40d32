import numpy as np
import pandas as pd
import pytest

from nocio.core.errors import NocioError
from nocio.datasets.biovid_table import COLUMNS
from nocio.datasets.layouts import open_study
from nocio.io.options import ReadOptions

OPTIONS = ReadOptions()


@pytest.fixture
def table():
    features = pd.DataFrame(np.arange(4 * 159).reshape(4, -1) / 4, columns=[name.replace("-", "_") for name in COLUMNS])
    features.insert(0, "Filename", [f"00000{n // 2}_m_30-PA1-00{n}_bio.csv" for n in range(4)])
    features.insert(1, "Label", ["level_zero_one", "level_four", "level_zero", "level_two"])
    features.insert(2, "Start_Wnd (Sec)", [1, 2, 3, 4])
    return features


def test_the_names_are_the_published_ones(data):
    assert list(COLUMNS) == (data / "biovid_table_columns.txt").read_text().split()


@pytest.mark.parametrize("form", ["csv", "semicolons", "xlsx"])
def test_each_form_gives_the_same_table(tmp_path, table, form):
    table = table.drop(columns="CH25_slopeRR").astype({"CH22_A_RMS": object})
    table.loc[1, ["CH22_A_P2P", "CH22_A_RMS"]] = [1e300, "#NUM!"]
    if form == "xlsx":
        table.to_excel(path := tmp_path / "features.xlsx", index=False)
    else:
        text = table.to_csv(index=False, sep="," if form == "csv" else ";")
        (path := tmp_path / "features.csv").write_text(text if form == "csv" else text.replace(".", ","))
    study = open_study(path, OPTIONS)
    found = study.table.sort_values("CH22_A-PEAK")
    assert list(found) == ["subject", "trial", "level", *COLUMNS[:-1]]
    assert (study.subjects, list(found["level"])) == (["000000_m_30", "000001_m_30"], [0, 4, 0, 2])
    np.testing.assert_array_equal(found["CH22_A-P2P"], [0.25, np.nan, 79.75, 119.5])
    np.testing.assert_array_equal(found["CH22_A-RMS"], [0.5, np.nan, 80, 119.75])
    assert "CH25_slopeRR" in study.notes[0]
    assert "2 cells" in study.notes[1]


def test_the_order_of_rows_changes_nothing(tmp_path, table):
    table.to_csv(tmp_path / "a.csv", index=False)
    table[::-1].to_csv(tmp_path / "b.csv", index=False)
    pd.testing.assert_frame_equal(*(open_study(tmp_path / name, OPTIONS).table for name in ("a.csv", "b.csv")))


@pytest.mark.parametrize(
    ("change", "message"), [({"Label": "level_nine"}, "level_nine"), ({"Filename": list("abcd")}, "Subject-ID")]
)
def test_bad_tables(tmp_path, table, change, message):
    table.assign(**change).to_csv(tmp_path / "features.csv", index=False)
    with pytest.raises(NocioError, match=message):
        open_study(tmp_path, OPTIONS)
