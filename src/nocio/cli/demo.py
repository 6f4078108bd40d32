from pathlib import Path
from typing import Annotated

from typer import Option, echo

import nocio
from nocio.cli.evaluate import print_results
from nocio.cli.monitor import Port
from nocio.cli.options import Force
from nocio.core.errors import NocioError


def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: a fresh folder here.")] = None,
    force: Force = False,
    live: Annotated[bool, Option("--live", help="Show the live monitor's page instead, until Ctrl-C.")] = False,
    port: Port = None,
) -> None:
    """Run the main job on simulated people. It needs no download."""
    if (live and out) or (port is not None and not live):
        raise NocioError("--live writes no files, so it takes no --out. --port applies to --live only.")
    if live:
        nocio.demo_live(port=port)
        return
    report = nocio.demo(out, force=force)
    print_results(nocio.load_results(report.parent))
    echo(f"The report is at {report.absolute()}")
