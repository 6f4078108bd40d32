"""Estimates as the tables that users get."""

import numpy as np
import pandas as pd

from nocio.monitor.manifest import Manifest
from nocio.monitor.trained import Estimates
from nocio.scoring.episodes import Episodes, find_episodes


def estimates_table(estimates: Estimates, manifest: Manifest, *, subject: str, recording: str) -> pd.DataFrame:
    """A row per second. `alarm` is whether the estimate reaches the model's threshold for an episode."""
    return pd.DataFrame(
        {
            "subject": subject,
            "recording": recording,
            "time_s": estimates.time_s,
            "estimate": estimates.estimate,
            "meaning": manifest.meaning,
            "status": estimates.status,
            "alarm": estimates.estimate >= (np.inf if manifest.threshold is None else manifest.threshold),
            **{f"quality_{key}": estimates.quality.get(key, "gap") for key in manifest.signals},
        }
    )


def episodes_table(estimates: pd.DataFrame) -> pd.DataFrame:
    """A row per episode in a table of estimates: `subject`, `recording`, `start_s`, `end_s`, `peak` and `meaning`."""
    rows = [
        (subject, recording, *episode, meaning)
        for (subject, recording, meaning), own in estimates.groupby(["subject", "recording", "meaning"], sort=False)
        for episode in zip(
            *find_episodes(*(own[name].to_numpy() for name in ("time_s", "alarm", "estimate"))), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["subject", "recording", *Episodes._fields, "meaning"])
