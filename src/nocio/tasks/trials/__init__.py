"""The task `trials`: one example for each stimulus, and one for the rest before it."""

from nocio.tasks.trials.task import prepare, unlabelled

__all__ = ["prepare", "unlabelled"]
