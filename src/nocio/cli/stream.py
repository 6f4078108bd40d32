from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nocio
from nocio.cli.monitor import Network
from nocio.cli.options import READING, take_reading, with_options


@with_options(READING)
def stream(
    file: Annotated[Path, Argument(help="A recording.")],
    name: Annotated[str, Option("--name", metavar="NAME", help="The streams are NAME-eda, NAME-pupil, ...")] = "nocio",
    no_wait: Annotated[bool, Option("--no-wait", help="Start at once, even if nothing listens.")] = False,
    network: Network = False,
    **options: Any,
) -> None:
    """Play a recording as LSL streams, to try the monitor without hardware."""
    nocio.stream(file, name=name, wait=not no_wait, network=network, **take_reading(options))
