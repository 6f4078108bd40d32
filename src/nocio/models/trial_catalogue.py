"""The models that can be named for trials."""

from functools import partial

from nocio.core import Registry, Settings
from nocio.models.base import Learner
from nocio.models.catalogue import Entry, trivial


def _classical(name: str, settings: Settings) -> Learner:
    from nocio.models.classical import ESTIMATORS
    from nocio.models.estimator import Estimator

    return Estimator(ESTIMATORS[name][settings.regression]())


def _forest(settings: Settings) -> Learner:
    from nocio.models.forest import Forest

    return Forest(regression=settings.regression)


MODELS: Registry[Entry] = Registry(
    "model",
    {
        "default": Entry(_forest),
        "forest": Entry(_forest),
        **{
            name: Entry(partial(_classical, name)) for name in ("tree", "logistic", "knn", "adaboost", "bagging", "svm")
        },
        "trivial": Entry(trivial),
    },
)
