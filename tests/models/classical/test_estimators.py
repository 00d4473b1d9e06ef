"""What holds for every estimator."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import check_estimator

from hornbook.models.classical.gaussian import Gaussian
from hornbook.models.classical.kmeans import KMeans
from hornbook.models.classical.knn import KNNClassifier, KNNRegressor
from hornbook.models.classical.lasso import Lasso, LassoCV
from hornbook.models.classical.linear import LinearRegression
from hornbook.models.classical.logistic import LogisticRegression
from hornbook.models.classical.mlp import MLPClassifier, MLPRegressor
from hornbook.models.classical.naive_bayes import GaussianNB, MultinomialNB
from hornbook.models.classical.pca import PCA
from hornbook.models.classical.perceptron import Perceptron
from hornbook.models.classical.ridge import Ridge, RidgeCV
from hornbook.models.classical.svm import LinearSVC

NETWORK = {"hidden_layer_sizes": 16, "max_iter": 30, "learning_rate_init": 0.03, "random_state": 0}
ESTIMATORS = [
    LinearRegression(),
    LinearRegression(solver="gd"),
    Ridge(),
    RidgeCV(),
    Lasso(0.1),
    LassoCV(alphas=10),
    LogisticRegression(),
    Perceptron(),
    LinearSVC(),
    KNNClassifier(),
    KNNClassifier("auto", metric="auto"),
    KNNRegressor(),
    KMeans(3, random_state=0),
    PCA(),
    Gaussian(),
    Gaussian("map"),
    GaussianNB(),
    MultinomialNB(),
    MLPClassifier(**NETWORK),
    MLPRegressor(**NETWORK),
]
every = pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: repr(model)[:30])


def answers(model, X):
    methods = ("predict_proba", "decision_function", "transform", "score_samples", "predict")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(X)


def wine(model):
    X, classes = load_wine(return_X_y=True)
    return (X, classes) if is_classifier(model) else (X[:, 1:], X[:, 0])


@every
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None)
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []


@every
def test_fitted_state_is_plain_data(model):
    X, y = wine(model)
    fitted, rebuilt = clone(model).fit(X, y), clone(model)
    for name, value in vars(fitted).items():
        if name.endswith("_"):
            for part in value if isinstance(value, list) else [value]:
                assert np.asarray(part).dtype != object
            setattr(rebuilt, name, value)
    np.testing.assert_array_equal(answers(rebuilt, X), answers(fitted, X))


def test_logistic_regression_loads_neither_torch_nor_numba():
    code = "import sys, hornbook.models.classical.logistic; sys.exit(bool({'torch', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
