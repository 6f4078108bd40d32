import hashlib

import pytest

from nocio.io.video import model_file


@pytest.fixture
def published(tmp_path, monkeypatch):
    (path := tmp_path / "published.task").write_bytes(b"a model")
    monkeypatch.setattr(model_file, "SHA256", hashlib.sha256(b"a model").hexdigest())
    return path


def test_the_model_is_fetched_once(published, run):
    assert run("face", "--fetch-model")[0] == 0
    published.unlink()
    assert run("face", "--fetch-model")[0] == 0
    assert model_file.find(None).read_bytes() == b"a model"


@pytest.mark.parametrize(("content", "message"), [(b"another", "does not have the SHA-256"), (None, "Can't download")])
def test_a_wrong_or_failed_download_is_not_kept(published, run, content, message):
    published.write_bytes(content) if content else published.unlink()
    status, _, errors = run("face", "--fetch-model")
    assert status == 2 and message in errors
    assert not model_file.kept_path().exists()


def test_nothing_is_fetched_unasked(published, run, tmp_path):
    (video := tmp_path / "clip.mp4").write_bytes(b"frames")
    status, _, errors = run("face", video, "--extractor", "landmarker", "--out", tmp_path / "face.csv")
    assert status == 2 and "nocio face --fetch-model" in errors
    assert not model_file.kept_path().exists()


def test_the_hash_is_that_of_the_real_model(face_model):
    assert hashlib.sha256(face_model.read_bytes()).hexdigest() == model_file.SHA256
