"""A BIDS `_events.tsv`."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from nocio.core.errors import NocioError
from nocio.core.recording import Event
from nocio.io.bids_sidecars import require_content
from nocio.io.options import ReadOptions


def read_rows(path: Path, options: ReadOptions) -> list[dict[str, Any]]:
    """A BIDS table's rows, without the cells that are `n/a` or empty."""
    require_content(path)
    table = pd.read_csv(path, sep="\t", encoding="utf-8-sig")
    rows = table.to_dict("records")
    return [{name: cell for name, cell in row.items() if not pd.isna(cell)} for row in rows]


def read_events(path: Path, options: ReadOptions) -> tuple[tuple[Event, ...], tuple[str, ...]]:
    """The events in order of onset, and notes. Each is level 1, unless the table has a `level` column."""
    rows = [_fold_known_names(row) for row in read_rows(path, options)]
    timed = [row for row in rows if "onset" in row]
    if rows and not timed:
        raise NocioError(f"{path} has no `onset` column, or no value in it.")
    default_level = None if any("level" in row for row in rows) else 1
    events = sorted((_event(row, default_level, path) for row in timed), key=lambda event: event.onset_s)
    untimed = len(rows) - len(timed)
    return tuple(events), (f"{path.name}: {untimed} events without an onset were left out.",) if untimed else ()


def _fold_known_names(row: dict[str, Any]) -> dict[str, Any]:
    known = ("onset", "duration", "trial_type", "level", "rating")
    return {name.lower() if name.lower() in known else name: cell for name, cell in row.items()}


def _event(row: dict[str, Any], default_level: int | None, path: Path) -> Event:
    onset_s, duration_s, level, rating = (
        _pop_number(row, name, path) for name in ("onset", "duration", "level", "rating")
    )
    if level is not None and (level < 0 or not level.is_integer()):
        raise NocioError(f"{path}: level {level:g} is not a whole number. Use 0 for painless, and 1 and up for pain.")
    label = str(row.pop("trial_type", ""))
    return Event(
        onset_s=onset_s or 0.0,
        duration_s=duration_s or 0.0,
        label=label,
        level=default_level if level is None else int(level),
        kind=next((kind for kind in ("heat", "electrical") if kind in label.lower()), ""),
        rating=rating,
        details={name: cell if isinstance(cell, int | float) else str(cell) for name, cell in row.items()},
    )


def _pop_number(row: dict[str, Any], name: str, path: Path) -> float | None:
    if (cell := row.pop(name, None)) is None:
        return None
    try:
        number = float(cell)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise NocioError(f"{path}: {name} {cell!r} is not a number. Write a number, or n/a.")
    return number
