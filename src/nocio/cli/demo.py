from pathlib import Path
from typing import Annotated

from typer import Option, echo

import nocio
from nocio.cli.evaluate import print_results
from nocio.cli.options import Force


def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: a fresh folder here.")] = None,
    force: Force = False,
) -> None:
    """Run the main job on simulated people. It needs no download."""
    report = nocio.demo(out, force=force)
    print_results(nocio.load_results(report.parent))
    echo(f"The report is at {report.absolute()}")
