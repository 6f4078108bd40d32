import json
import threading
import time
from dataclasses import replace

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import nocio


@pytest.fixture
def session(model, recording, tmp_path):
    with nocio.run_monitor(model, replay=recording, speed=10, out=tmp_path / "live.csv", port=0, wait=False) as session:
        yield session


@pytest.fixture
def client(session):
    with httpx.Client(base_url=session.url, trust_env=False) as client:
        yield client


def test_a_note_is_text_in_the_row_of_its_second(client, session, model, recording, tmp_path, until):
    until(lambda: client.get("/api/people").json()[0]["current"])
    saved = client.post("/api/people/1/notes", json={"text": '=1+1, "µ"\nok'}).json()
    rows = pd.read_csv(tmp_path / "live.csv")
    assert rows.set_index("time_s")["note"].dropna().to_dict() == {saved["time_s"]: '\'=1+1, "µ" ok'}
    expected = nocio.predict(recording, model)[: len(rows)]
    pd.testing.assert_frame_equal(rows.drop(columns="note"), expected, check_dtype=False)


def test_a_note_after_the_end_has_its_own_row(model, recording, tmp_path, until):
    out = tmp_path / "live.csv"
    with (
        nocio.run_monitor(model, replay=recording, speed="max", out=out, port=0, wait=False) as session,
        httpx.Client(base_url=session.url, trust_env=False) as client,
    ):
        until(lambda: client.get("/api/people/1").json()["state"] == "ended")
        assert client.get("/api/people/1").json()["current"] is None
        client.post("/api/people/1/notes", json={"text": "done"})
    assert pd.read_csv(out).iloc[-1][["time_s", "status", "note"]].tolist() == [300, "note", "done"]


def test_only_its_own_page_is_served(client):
    for headers, status in [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # the near end of an SSH tunnel
        ({"Host": "monitor.example"}, 403),
        ({"Host": "localhost.example:80"}, 403),
        ({"Origin": "http://monitor.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ]:
        assert client.get("/api/people", headers=headers).status_code == status
        assert client.post("/api/people/1/new", json={}, headers=headers).status_code == status


def test_bad_requests_say_what_is_wrong(client, session, model, recording):
    assert "numbered from 1 to 1" in client.get("/api/people/0").json()["detail"]
    for body in ({"text": " "}, {"text": "x" * 501}, {"text": 3}, {}):
        assert client.post("/api/people/1/notes", json=body).json()["detail"].startswith("text: ")
    assert client.post("/api/people/1/notes", content=b"x" * 20_000).status_code == 413
    assert client.get("/docs").status_code == 404
    with pytest.raises(nocio.NocioError, match="--port"):
        nocio.run_monitor(model, replay=recording, port=httpx.URL(session.url).port)


def test_kill_loses_nothing_that_was_shown(start, small_study, model_file, tmp_path):
    out, shown = tmp_path / "live.csv", {}
    process = start("monitor", "--replay", small_study, "--speed", 50, "--model", model_file, "--out", out, "--port", 0)
    with httpx.stream("GET", process.stdout.readline().split()[-1] + "/api/events", trust_env=False) as events:
        for line in events.iter_lines():
            for person in json.loads(line[6:])["people"] if line.startswith('data: {"sent_s') else ():
                shown |= {(person["subject"], one["time_s"]): one["estimate"] for one in person["seconds"]}
            if len(shown) > 200:
                process.kill()
                break
    process.wait()
    saved = pd.read_csv(out).set_index(["subject", "time_s"])["estimate"]
    np.testing.assert_allclose(saved[list(shown)], np.array(list(shown.values()), float))


def test_the_page(page, model, recording, tmp_path):
    """Values move, a note is saved, a reload recovers, one person's stall is shown, and so is a lost connection."""
    eda, plugged = recording.by_key()["eda"], threading.Event()

    def sensor(is_on=lambda: True):
        zero_s, sent_s = time.perf_counter(), 0.0
        while True:
            time.sleep(0.02)
            times_s, values = eda.between(sent_s, sent_s := time.perf_counter() - zero_s)
            if is_on():
                yield nocio.Chunk(nocio.Stream.of(eda), times_s + zero_s, values)

    plugged.set()
    model = replace(model, manifest=model.manifest.model_copy(update={"meaning": "response_probability"}))
    sources, out = {"anna": [lambda: sensor(plugged.is_set)], "<i>ben</i>": [sensor]}, tmp_path / "live.csv"
    anna, ben = page.locator(".person").nth(0), page.locator(".person").nth(1)
    expect.set_options(timeout=20_000)
    with nocio.run_monitor(model, sources=sources, out=out, port=0, wait=False) as session:
        page.goto(session.url)
        expect(page.get_by_text("not a medical device")).to_be_visible()
        expect(anna.locator(".estimate")).to_contain_text("%")
        expect(anna).not_to_have_attribute("data-time", anna.get_attribute("data-time"))
        assert "Probability of a response" in anna.inner_text() and "pain" not in anna.inner_text().lower()
        assert ben.locator("h2").inner_text() == "<i>ben</i>" and anna.locator("canvas").count() == 3

        anna.get_by_label("Note on anna").focus()
        page.keyboard.type("<b>turned</b>\n")
        expect(anna.locator(".notes")).to_contain_text("<b>turned</b>")
        assert pd.read_csv(out)["note"].dropna().tolist() == ["<b>turned</b>"]

        page.reload()
        expect(anna.locator(".notes")).to_contain_text("<b>turned</b>")
        plugged.clear()
        expect(anna.locator(".state")).to_contain_text("Stalled")
        assert anna.locator(".estimate").inner_text() == "–" and "Good" not in anna.inner_text()
        expect(ben.locator(".estimate")).to_contain_text("%")

        anna.get_by_role("button", name="New person").press("Enter")
        page.keyboard.type("carla\n")
        expect(anna.locator("h2")).to_have_text("carla")
        expect(anna.locator(".notes li")).to_have_count(0)
        plugged.set()
        expect(anna.locator(".state")).to_contain_text("Live")
        assert not page.errors and all(url.startswith(session.url) for url in page.requests_made)
    expect(page.get_by_role("alert")).to_contain_text("connection to the monitor is lost")
    assert page.locator(".estimate").all_inner_texts() == ["–", "–"]


def test_the_demo_shows_simulated_people(page):
    with nocio.demo_live(port=0, wait=False) as session:
        page.goto(session.url)
        expect(page.locator(".simulated:visible")).to_have_count(4, timeout=20_000)
        assert "Probability of a response" in page.locator("main").inner_text()
        assert page.locator(".warnings li").count() == 0
