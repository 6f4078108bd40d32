from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import nocio
from nocio.cli.options import DESCRIBING, LABELLING, LEARNING, READING, WORKERS, Force, take_reading, with_options


@with_options(LABELLING, DESCRIBING, LEARNING, READING, WORKERS)
def train(
    study: Annotated[Path, Argument(help="A study's folder or its study.toml.")],
    out: Annotated[Path, Option(metavar="FILE.nocio", help="The model file.")],
    model: Annotated[list[str] | None, Option(metavar="NAME", help="Default: the task's best.")] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Fit one model to a whole study, and save it."""
    opened = nocio.open_study(study, **take_reading(options))
    manifest = nocio.train(opened, model or "default", out=out, force=force, **options).manifest
    echo(f"Saved {manifest.name} for {', '.join(manifest.signals)} to {out}. People: {manifest.training.people}.")
    echo(manifest.reading)
