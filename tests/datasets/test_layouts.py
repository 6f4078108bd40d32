import shutil

import pytest

from nocio.core.errors import NocioError
from nocio.datasets.layouts import is_study, open_study
from nocio.datasets.simulator import simulate
from nocio.io.options import ReadOptions

OPTIONS = ReadOptions()


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing", "does not exist"), ("empty", "empty folder"), ("own", "nocio init"), ("own/a.csv", "one file")],
)
def test_what_is_no_study_says_why(tmp_path, name, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "a.csv").write_text("time,eda\n0,1\n1,2\n")
    assert not is_study(tmp_path / name)
    with pytest.raises(NocioError, match=message):
        open_study(tmp_path / name, OPTIONS)


def test_only_the_simulators_own_files_count_as_simulated(tmp_path):
    simulate(tmp_path, subjects=1, minutes=1)
    shutil.copytree(tmp_path / "sub-01", tmp_path / "other" / "sub-01")
    assert not open_study(tmp_path / "other", OPTIONS).simulated


def test_a_file_past_the_limit_is_refused_when_the_study_is_opened(small_study, monkeypatch):
    monkeypatch.setattr("nocio.io.limits.MAX_FILE_BYTES", 1000)
    with pytest.raises(NocioError, match=r"no recording that can be used.*the limit is"):
        open_study(small_study, ReadOptions())
