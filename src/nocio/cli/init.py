from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import nocio
from nocio.cli.options import READING, Force, take_reading, with_options


@with_options(READING)
def init(
    folder: Annotated[Path, Argument(help="A folder of recordings, with any sheets of stimuli or ratings.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Where to write. Default: FOLDER/study.toml.")] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Describe a lab's own files in a study.toml."""
    draft = nocio.init_study(folder, out=out, force=force, **take_reading(options))
    echo(f"Wrote {draft.path}\n{draft.summary}")
    if draft.open_points:
        echo("\nGuessed, or could not be told (marked CHECK in the file):")
        echo("\n".join(f"- {point}" for point in draft.open_points))
    step = "See whether the clocks agree" if draft.ready else "Settle these points in the file, then run"
    echo(f"\n{step}: nocio inspect {draft.path}")
