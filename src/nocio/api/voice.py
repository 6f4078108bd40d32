"""What nocio says while it works: warnings through `logging`, and progress bars."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nocio.core.progress import displays

if TYPE_CHECKING:
    from rich.console import Console

    from nocio.tasks.reading import Contents

log = logging.getLogger("nocio")


@contextmanager
def show_progress(console: "Console | None" = None) -> Iterator[None]:
    """Show progress bars on the terminal for the work inside this block."""
    from rich.console import Console
    from rich.progress import Progress

    console = console or Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as display:
        displays.append(display)
        try:
            yield
        finally:
            displays.remove(display)


def tell(contents: "Contents", more: Iterable[str] = ()) -> None:
    """Log what was left out, and every note."""
    for remark in contents.remarks(more):
        log.warning("%s", remark)
