"""The README, the tutorial and the how-tos are run. On the other pages, commands and examples are parsed."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import typer.main

from nocio.cli import app
from nocio.io.formats import FORMATS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUN = [page for page in PAGES if page.name in ("README.md", "tutorial.md") or page.parent.name == "how-to"]
BLOCK = re.compile(r"^(<!-- not run.*?-->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(block):
    lines = re.sub(r"\$\(.*\)", "X", block.replace("\\\n", " ")).splitlines()
    return [shlex.split(line.removesuffix("&"), comments=True)[1:] for line in lines if line.startswith("nocio ")]


def lay_out_the_lab(data):
    Path("lab").mkdir()
    rows = []
    for person, file in (("P01", "physio-5.0.1"), ("P02", "physio-5.0.1-c"), ("P03", "nojournal-5.0.1")):
        shutil.copyfile(data / "formats" / "biopac_acq" / f"{file}.acq", f"lab/{person}.acq")
        rows += [(person, 12.5, 2, "low", 20), (person, 28.0, 2, "high", 70), (person, 45.0, 2, "high", 60)]
    columns = ["Participant", "Onset (s)", "Duration", "Intensity", "VAS"]
    pd.DataFrame(rows, columns=columns).to_excel("lab/stimuli.xlsx", index=False)


GIVEN = {
    "own-files.md": lay_out_the_lab,
    "public-data.md": lambda data: Path("ds004926").symlink_to(data / "ds004926_excerpt"),
}


@pytest.mark.parametrize("page", RUN, ids=lambda page: page.name)
def test_the_page_runs(page, run, request, tmp_path, monkeypatch):
    monkeypatch.setattr(FORMATS, "_entries", dict(FORMATS._entries))
    data = request.getfixturevalue("data") if page.name in GIVEN else None
    monkeypatch.chdir(tmp_path)
    if data:
        GIVEN[page.name](data)
    names = {}
    for skipped, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            exec(block, names)
        for arguments in commands(block) if not skipped else ():
            status, _, errors = run(*arguments)
            assert status == 0, (arguments, errors)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_example_parses(page):
    known = typer.main.get_command(app).commands
    for _, language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            compile(block, page.name, "exec")
        elif language == "toml":
            tomllib.loads(block)
        for name, *arguments in commands(block):
            flags = {flag for parameter in known[name].params for flag in (*parameter.opts, *parameter.secondary_opts)}
            assert {word for word in arguments if word.startswith("--")} <= flags
