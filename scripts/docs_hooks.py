"""Fills the manual's generated parts: each command's help, and the README as the first page."""

import re
from pathlib import Path

from typer.testing import CliRunner

from nocio.cli import app


def on_page_markdown(markdown, **_):
    if "<!-- readme -->" in markdown:
        return re.sub(r"\]\(docs/", "](", (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8"))
    if "<!-- commands -->" in markdown:
        return markdown.replace("<!-- commands -->", "\n".join(_help(one.name) for one in app.registered_commands))
    return markdown


def _help(name):
    text = CliRunner().invoke(app, [name, "--help"], prog_name="nocio", terminal_width=100).output
    return f"## {name}\n\n```text\n{text}```\n"
