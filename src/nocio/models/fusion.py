"""Decision fusion (Othman 2023): a model per signal, and the mean of their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nocio.core import Examples
from nocio.models.base import Learner, Model, restore


def mean_score(scores: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of the models that answered, or NaN if none did."""
    stacked = np.stack(scores)
    answers = np.isfinite(stacked).sum(axis=0)
    return np.where(answers > 0, np.nansum(stacked, axis=0) / np.maximum(answers, 1), np.nan)


@dataclass(frozen=True)
class MeanScore:
    members: Mapping[str, Model]

    def scores(self, examples: Examples) -> np.ndarray:
        return mean_score([model.scores(examples.only([key])) for key, model in self.members.items()])

    def details(self) -> dict[str, Any]:
        curves = {key: model.curves for key, model in self.members.items() if hasattr(model, "curves")}
        return {"curves": curves} if curves else {}

    def state(self) -> dict[str, Any]:
        return {"kind": "fusion", "members": {key: model.state() for key, model in self.members.items()}}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "MeanScore":
        return cls({key: restore(member) for key, member in state["members"].items()})


@dataclass(frozen=True)
class PerSignal:
    """Fits its learner to each signal that the training people have."""

    learner: Learner

    def fit(self, train: Examples, validation: Examples, *, seed: int) -> MeanScore:
        keys = [key for key in train.keys if train.usable(key).any()]
        return MeanScore({key: self.learner.fit(train.only([key]), validation.only([key]), seed=seed) for key in keys})
