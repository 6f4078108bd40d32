"""The classical models of Gasmi et al. (2025), which gives no settings: scikit-learn's, but where noted."""

from collections.abc import Callable
from typing import Any

from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.calibration import CalibratedClassifierCV

# Each name's classifier, and its regressor.
ESTIMATORS: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
    # Leaves of one trial would make every probability 0 or 1.
    "tree": (
        lambda: tree.DecisionTreeClassifier(min_samples_leaf=5),
        lambda: tree.DecisionTreeRegressor(min_samples_leaf=5),
    ),
    "logistic": (lambda: linear_model.LogisticRegression(solver="newton-cg"), linear_model.Ridge),
    "knn": (neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor),
    "adaboost": (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor),
    "bagging": (ensemble.BaggingClassifier, ensemble.BaggingRegressor),
    "svm": (lambda: CalibratedClassifierCV(svm.SVC(), cv=2, ensemble=False), svm.SVR),
}
