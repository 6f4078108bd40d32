import subprocess
import sys
import time

import pytest

import nocio


@pytest.fixture(scope="session")
def model_file(small_study, tmp_path_factory):
    """A forest on EDA and pupil, with so short a window that a test in real time is soon past the warm-up."""
    path = tmp_path_factory.mktemp("live") / "model.nocio"
    nocio.train(small_study, "forest", window_s=2, out=path, jobs=1)
    return path


@pytest.fixture(scope="session")
def model(model_file):
    return nocio.load_model(model_file)


@pytest.fixture(scope="session")
def recording(small_study):
    return nocio.open_study(small_study).recordings[0].load()


@pytest.fixture
def until():
    """Waits for a condition, and gives its value. The limit is for a failure, and times nothing."""

    def until(condition):
        deadline_s = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline_s
            time.sleep(0.02)
        return value

    return until


@pytest.fixture
def start():
    """Starts the command line in a process of its own, which ends with the test."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "nocio", *map(str, arguments)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
