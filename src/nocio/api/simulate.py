"""Making a study up."""

from collections.abc import Iterable
from pathlib import Path

from nocio.datasets import simulator


def simulate(
    out: str | Path,
    *,
    layout: str = "bids",
    subjects: int = 10,
    minutes: float = 20,
    seed: int = 0,
    faults: Iterable[str] = (),
    force: bool = False,
) -> Path:
    """Write a simulated study as real files, and return its folder.

    Args:
        out: A new or empty folder.
        layout: `bids`, `xite` or `biovid`.
        subjects: How many people.
        minutes: Recording time for each person. BioVid always has 100 trials a person.
        seed: The same seed gives the same samples.
        faults: Faults to plant for `audit` to find.
        force: Replace an earlier simulation in that folder.
    """
    return simulator.simulate(
        Path(out), layout=layout, subjects=subjects, minutes=minutes, seed=seed, faults=faults, force=force
    )
