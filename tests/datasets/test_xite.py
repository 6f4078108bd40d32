import h5py
import numpy as np
import pytest
from scipy.io import savemat

from nocio.core.errors import NocioError
from nocio.datasets.layouts import is_study, open_study
from nocio.datasets.simulator import simulate
from nocio.io.options import ReadOptions

OPTIONS = ReadOptions()
DATA = np.arange(50_000.0).reshape(-1, 5)
LABELS = np.repeat([0, 2, 0, -1, 6, 0, -5, -10, -11, 0], 1000)[:, None]


def save_v73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            file[name] = np.atleast_2d(values).T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def check(recording):
    assert list(recording.by_key()) == ["emg_corrugator", "emg_zygomaticus", "emg_trapezius", "eda", "ecg"]
    np.testing.assert_array_equal(recording.by_key()["eda"].values, DATA[:, 3])
    assert [(event.onset_s, event.duration_s, event.level, event.kind, event.tonic) for event in recording.stimuli] == [
        (1, 1, 2, "heat", False),
        (3, 1, 1, "electrical", False),
        (4, 1, 3, "heat", True),
        (6, 1, 2, "electrical", True),
    ]
    assert [event.onset_s for event in recording.events if event.invalid] == [7, 8]


@pytest.mark.parametrize("save", [savemat, save_v73])
def test_labels_in_the_same_file(tmp_path, save):
    save(tmp_path / "S024_b.mat", {"data": DATA, "stimuli": LABELS})
    (source,) = open_study(tmp_path, OPTIONS).recordings
    assert (source.name, source.subject) == ("S024_b", "S024")
    check(source.load())


@pytest.mark.parametrize("save", [savemat, save_v73])
def test_labels_in_their_own_file_at_their_own_rate(tmp_path, save):
    (tmp_path / "bio").mkdir()
    (tmp_path / "labels").mkdir()
    save(tmp_path / "bio" / "S024_b.mat", {"data": DATA})
    save(tmp_path / "labels" / "S024.mat", {"data": LABELS[::10].T, "fs": 100})
    (source,) = open_study(tmp_path, OPTIONS).recordings
    assert len(source.files) == 2
    check(source.load())


def test_time_past_the_labels_is_never_rest(tmp_path):
    savemat(tmp_path / "S001.mat", {"data": DATA, "stimuli": LABELS[:3000]})
    recording = open_study(tmp_path, OPTIONS).recordings[0].load()
    last = recording.events[-1]
    assert (last.onset_s, last.duration_s, last.invalid) == (3, 7, True)


def test_a_face_of_another_length_and_a_damaged_file(tmp_path):
    simulate(tmp_path, layout="xite", subjects=2, minutes=1)
    face = tmp_path / "S001_fvf.csv"
    face.write_text("".join(face.read_text().splitlines(keepends=True)[:1001]))
    (tmp_path / "S002.mat").write_bytes(b"damaged" * 100)
    study = open_study(tmp_path, OPTIONS)
    recording = study.recordings[0].load()
    assert recording.by_key()["face"].values.shape == (1000, 21)
    assert "the face 40.0 s" in recording.notes[0]
    assert study.subjects == ["S001"]
    assert "damaged" in study.left_out[0][1]


def test_another_labs_files_and_two_copies(tmp_path):
    savemat(tmp_path / "S001.mat", {"data": DATA})
    assert not is_study(tmp_path)
    assert not is_study(tmp_path / "S001.mat")
    for copy in "ab":
        (tmp_path / copy).mkdir()
        savemat(tmp_path / copy / "S002.mat", {"data": DATA, "stimuli": LABELS})
    with pytest.raises(NocioError, match="S002 twice"):
        open_study(tmp_path, OPTIONS)


def test_one_persons_file_is_a_study_with_their_face(tmp_path):
    simulate(tmp_path, layout="xite", subjects=2, minutes=1)
    study = open_study(tmp_path / "S002.mat", OPTIONS)
    assert (study.subjects, study.simulated) == (["S002"], True)
    assert "face" in study.recordings[0].load().by_key()
