"""The measures that reviewers ask for, in absolute units, for windows from 5 s to hours."""

from nocio.features.standard.measures import describe, names

__all__ = ["describe", "names"]
