"""The default model for the task `seconds`."""

from dataclasses import dataclass

from nocio.core import Examples
from nocio.models.cnn import Cnn
from nocio.models.network import Network


@dataclass(frozen=True, kw_only=True)
class Default:
    regression: bool = False
    epochs: int | None = None

    def fit(self, train: Examples, validation: Examples, *, seed: int) -> Network:
        from nocio.models.training import Training

        training = Training(
            architecture=Cnn(),
            regression=self.regression,
            epochs=self.epochs or 6,
            learning_rate=1e-2,
            weight_decay=0.2,
            decay=True,
            least_steps=0 if self.epochs else 200,
        )
        return training.fit(train, validation, seed=seed)
