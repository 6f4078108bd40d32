import os
from pathlib import Path

import pytest

from nocio.io.video import model_file


@pytest.fixture(scope="session")
def face_model():
    """Face Landmarker's file, which scripts/fetch_test_face_model.py gets."""
    if not os.environ.get("NOCIO_TEST_FACE_MODEL"):
        pytest.skip("NOCIO_TEST_FACE_MODEL is not set")
    return Path(os.environ["NOCIO_TEST_FACE_MODEL"])


@pytest.fixture(autouse=True)
def _nothing_fetched(tmp_path, monkeypatch):
    """No test sees the user's own copy, or can reach the real address."""
    monkeypatch.setattr(model_file, "kept_path", lambda: tmp_path / "kept" / "face_landmarker.task")
    monkeypatch.setattr(model_file, "URL", (tmp_path / "published.task").as_uri())
