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
_NAMES_SHOWN = 12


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
    """Log what was left out, and every note. What holds for many recordings is said once."""
    names = {seen.name for seen in contents.recordings}
    by_text: dict[tuple[str, str], list[str]] = {}
    for name, reason in contents.left_out:
        by_text.setdefault(("Left out ", reason), []).append(name)
    for note in dict.fromkeys((*contents.notes, *more)):
        name, _, text = note.partition(": ")
        if name in names:
            by_text.setdefault(("", text), []).append(name)
        else:
            log.warning("%s", note)
    for (lead, text), whose in by_text.items():
        shown = _NAMES_SHOWN if lead else 1
        others = f" and {len(whose) - shown} more" if whose[shown:] else ""
        log.warning("%s%s%s: %s", lead, ", ".join(whose[:shown]), others, text)
