import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import pandas as pd
import pylsl
import pytest

import nocio
from nocio.io.options import ReadOptions
from nocio.live.lsl import scope
from nocio.live.lsl.inlets import lsl_sources
from nocio.live.lsl.layout import Layout


def test_a_stream_through_two_processes_gives_predicts_estimates(start, recording, model, model_file, tmp_path, until):
    path, out = tmp_path / "short.csv", tmp_path / "live.csv"
    times_s, eda = recording.by_key()["eda"].between(0.3, 6)
    pupil = np.interp(times_s, *recording.by_key()["pupil"].between(0, 6))
    pd.DataFrame({"time (s)": times_s, "EDA (uS)": eda, "pupil (mm)": pupil}).to_csv(path, index=False)
    start("monitor", "--lsl", "a-eda", "a-pupil", "--model", model_file, "--no-page", "--out", out, "--publish")
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "nocio-estimates-1", timeout=60)[0])
    inlet.open_stream(10)
    assert start("stream", path, "--name", "a").wait(60) == 0

    published = np.array([inlet.pull_sample(10)[0] for _ in range(6)])
    ours, expected = pd.read_csv(out)[:6], nocio.predict(path, model)
    assert expected["estimate"].count() >= 4 and list(ours["status"]) == list(expected["status"])
    np.testing.assert_allclose(ours["estimate"], expected["estimate"], atol=1e-5)
    np.testing.assert_allclose(published, ours[["estimate", "alarm", "time_s"]].astype(float))


@contextmanager
def device(name, *, rate_hz=50, source_id=""):
    """Another maker's stream of skin conductance, with no description."""
    stop = threading.Event()

    def send():
        outlet = pylsl.StreamOutlet(pylsl.StreamInfo(name, "GSR", 1, rate_hz, "float32", source_id))
        while not stop.wait(0.02):
            outlet.push_sample([5 + 0.01 * np.sin(time.perf_counter())])

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_stream_that_is_absent_or_restarts_stops_no_other_person(model, until):
    with ExitStack() as stack:
        stack.enter_context(device("b-steady", rate_hz=pylsl.IRREGULAR_RATE))
        session = nocio.run_monitor(model, lsl=["anna=b-flaky", "ben=b-steady"], port=0, wait=False)
        client = stack.enter_context(httpx.Client(base_url=stack.enter_context(session).url, trust_env=False))

        def person(number):
            return client.get(f"/api/people/{number}").json()

        assert "Waiting for the LSL stream 'b-flaky'. Found: b-steady" in until(lambda: person(1)["warnings"])[0]
        with device("b-flaky", source_id="first"):
            until(lambda: person(1)["current"])
        until(lambda: person(1)["state"] == "stalled")
        with device("b-flaky", rate_hz=40, source_id="second"):
            until(lambda: (person(1)["current"] or {}).get("status") == "ok")
        assert "gap" in [second["status"] for second in person(1)["seconds"]]
        assert {second["status"] for second in person(2)["seconds"][1:]} == {"ok"}


def test_another_machines_clock_is_corrected(monkeypatch, until):
    monkeypatch.setattr(pylsl.StreamInlet, "time_correction", lambda self, timeout: -1000.0)
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("c", "EDA", 1, 50, "float32", "c-serial"))
    with lsl_sources(["c-serial"], ReadOptions(), {"eda"}) as sources:
        until(outlet.have_consumers)
        now_s = time.perf_counter()
        outlet.push_sample([5], pylsl.local_clock() + 1000)
        assert until(sources["c-serial"].pull)[0].times_s[0] == pytest.approx(now_s, abs=0.5)
        sources["c-serial"].close()


@pytest.mark.parametrize(
    ("kind", "channels", "chosen", "expected"),
    [
        ("GSR", [("", "")], {}, {"eda": 200}),
        ("", [("Skin resistance", "kOhm")], {}, {"eda": 5}),
        ("Gaze", [("gaze_x", ""), ("pupil_left", "mm"), ("pupil_right", "mm")], {}, {"pupil": 201}),
        (
            "Mixed",
            [("A1", ""), ("A2", "nS")],
            {"A2": "eda", "1": "emg_corrugator"},
            {"emg_corrugator": 200, "eda": 0.201},
        ),
    ],
)
def test_channels_are_told_and_converted_as_in_a_file(kind, channels, chosen, expected):
    info = pylsl.StreamInfo("device", kind, len(channels), 50, "float32", "id")
    info.set_channel_labels([label for label, _ in channels])
    info.set_channel_units([unit for _, unit in channels])
    layout = Layout(info.as_xml(), ReadOptions(channels=chosen))
    chunks = layout.chunks(np.zeros(1), 200.0 + np.arange(len(channels))[None])
    assert {chunk.stream.key: chunk.values.item() for chunk in chunks} == pytest.approx(expected)


def test_lsl_stays_on_this_machine_unless_asked(monkeypatch):
    configs = []
    monkeypatch.setattr(pylsl, "set_config_content", configs.append)
    scope.set_scope(network=False)
    assert not configs  # the user's own file is in force
    monkeypatch.delenv("LSLAPICFG")
    monkeypatch.setattr(scope, "_OWN_CONFIGS", ())
    scope.set_scope(network=False)
    scope.set_scope(network=True)
    assert ["ResolveScope = machine" in config for config in configs] == [True, False]
