"""The baseline that ignores the signals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nocio.core import Examples


@dataclass(frozen=True)
class Prior:
    """Always the training people's class shares: their majority as the class, and their mean as the estimate."""

    shares: np.ndarray

    def scores(self, examples: Examples) -> np.ndarray:
        return np.tile(self.shares, (len(examples), 1))

    def state(self) -> dict[str, Any]:
        return {"kind": "prior", "shares": self.shares}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "Prior":
        return cls(state["shares"])


@dataclass(frozen=True, kw_only=True)
class Trivial:
    regression: bool = False

    def fit(self, train: Examples, validation: Examples, *, seed: int) -> Prior:
        both = train.joined(validation)
        if self.regression:
            return Prior(both.target.mean(keepdims=True))
        return Prior(np.bincount(both.y, minlength=len(both.intensities)) / len(both))
