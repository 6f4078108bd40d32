"""Telling how far long work has come, to whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# The displays in use, each like Rich's Progress. Work in any thread reports to the latest.
displays: list[Any] = []


@contextmanager
def progress(description: str, *, total: float) -> Iterator[Callable[..., None]]:
    """Yield a function to call after each step, with the step's size if that is not 1."""
    if not displays:
        yield lambda size=1: None
        return
    display = displays[-1]
    task = display.add_task(description, total=total)
    try:
        yield lambda size=1: display.advance(task, size)
    finally:
        display.remove_task(task)
