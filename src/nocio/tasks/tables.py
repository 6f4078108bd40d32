"""Features as tables for users."""

from collections.abc import Callable

import pandas as pd

from nocio.core import Registry, Settings, Study
from nocio.core.status import STATUS_NAMES
from nocio.core.workers import Workers
from nocio.features.sets import FEATURE_SETS
from nocio.tasks import seconds
from nocio.tasks.reading import Contents
from nocio.tasks.trials.describing import TRIAL_SETS

Tabulate = Callable[[Study, Settings, Workers], tuple[pd.DataFrame, Contents]]


def by_second(study: Study, settings: Settings, workers: Workers) -> tuple[pd.DataFrame, Contents]:
    """A row per second, with each signal's quality and features."""
    contents, described = seconds.read_rows(study, seconds.resolved(settings), workers)
    tables = []
    for seen, part in zip(contents.recordings, described, strict=True):
        pieces = [pd.DataFrame({"subject": seen.subject, "recording": seen.name, "time_s": part.times_s})]
        for key, rows in part.rows.items():
            pieces.append(pd.DataFrame({f"quality_{key}": STATUS_NAMES[rows.status]}))
            names = FEATURE_SETS[str(settings.features)].columns(seen.streams[key])
            pieces.append(pd.DataFrame(rows.values, columns=list(names)))
        tables.append(pd.concat(pieces, axis=1))
    return pd.concat(tables, ignore_index=True), contents


# Each is given its own name as `settings.features`.
TABLES: Registry[Tabulate] = Registry(
    "feature set",
    {
        **dict.fromkeys(FEATURE_SETS, by_second),
        "pspi": "nocio.tasks.pspi:by_second",
        **dict.fromkeys(TRIAL_SETS, "nocio.tasks.trials.task:by_trial"),
    },
)
