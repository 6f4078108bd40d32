import json
from dataclasses import replace

import pytest

import nocio


def test_a_recordings_json(run, tmp_path):
    rows = "".join(f"{n / 4};{0 if n >= 60 else 5 + n / 100};{'<b>' if n == 8 else ''}\n" for n in range(80))
    (tmp_path / "a.csv").write_text("Time;GSR (uS);Marker\n" + rows.replace(".", ","))
    status, output, _ = run("inspect", tmp_path / "a.csv", "--json")
    found = json.loads(output)
    assert status == 0
    expected = {"kind": "eda", "unit": "uS", "rate_hz": 4, "start_s": 0, "samples": 80}
    assert {name: found["signals"][0][name] for name in expected} == expected
    assert found["signals"][0]["quality"] == {"ok": 0.75, "detached": 0.25}
    assert [(event["onset_s"], event["label"]) for event in found["events"]] == [(2, "<b>")]
    assert "<b>" in run("inspect", tmp_path / "a.csv")[1]


@pytest.mark.parametrize(("late_s", "verdict"), [(0, "as is usual"), (5, "Check the clocks"), (-6, "Check the clocks")])
def test_the_locked_average_reveals_a_wrong_clock(small_study, late_s, verdict):
    def shifted(source):
        recording = source.load()
        events = tuple(replace(event, onset_s=event.onset_s + late_s) for event in recording.events)
        return replace(source, load=lambda: replace(recording, events=events))

    study = nocio.open_study(small_study)
    locked = nocio.inspect(replace(study, recordings=tuple(map(shifted, study.recordings))))["locked"]
    assert verdict in [curve["verdict"] for curve in locked if curve["signal"] == "eda"][-1]


def test_both_pages_draw_their_plots(run, small_study, tmp_path, page):
    for name, path in (("study", small_study), ("recording", next(small_study.rglob("*eda_physio.tsv.gz")))):
        assert run("inspect", path, "--out", tmp_path / f"{name}.html")[0] == 0
        page.goto((tmp_path / f"{name}.html").as_uri())
        page.locator(".plot").first.scroll_into_view_if_needed()
        page.wait_for_selector(".plot .scatterlayer path.js-line")
        assert "Simulated" in page.inner_text("header")
    assert page.errors == []
