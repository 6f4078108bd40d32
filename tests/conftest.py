import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the project."""
    if not os.environ.get("NOCIO_TEST_DATA"):
        pytest.skip("NOCIO_TEST_DATA is not set")
    return Path(os.environ["NOCIO_TEST_DATA"]).resolve()
