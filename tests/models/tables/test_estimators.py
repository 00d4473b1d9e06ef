"""What holds for every estimator."""

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from hornbook.errors import HornbookError
from hornbook.models.tables.estimators.gaussian import Gaussian
from hornbook.models.tables.estimators.kmeans import KMeans
from hornbook.models.tables.estimators.knn import KNNClassifier, KNNRegressor
from hornbook.models.tables.estimators.lasso import Lasso, LassoCV
from hornbook.models.tables.estimators.linear import LinearRegression
from hornbook.models.tables.estimators.logistic import LogisticRegression
from hornbook.models.tables.estimators.mlp import MLPClassifier, MLPRegressor
from hornbook.models.tables.estimators.naive_bayes import GaussianNB, MultinomialNB
from hornbook.models.tables.estimators.pca import PCA
from hornbook.models.tables.estimators.perceptron import Perceptron
from hornbook.models.tables.estimators.ridge import Ridge, RidgeCV
from hornbook.models.tables.estimators.svm import LinearSVC

NETWORK = {"hidden_layer_sizes": 16, "max_iter": 12, "learning_rate_init": 0.08, "random_state": 0}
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
@pytest.mark.slow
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


@every
def test_numbers_far_from_zero_give_the_same_answers(model):
    if isinstance(model, MultinomialNB) or getattr(model, "metric", None) == "auto":
        pytest.skip("counts and cosines depend on where zero is")
    X, y = wine(model)
    X = (X + 1e9) - 1e9
    near, far = (answers(clone(model).fit(X + offset, y), X + offset) for offset in (0, 1e9))
    np.testing.assert_allclose(far, near, atol=1e-4 * np.abs(near).max())


@pytest.mark.parametrize("model", [*ESTIMATORS[:2], Perceptron(), GaussianNB(), *ESTIMATORS[-2:]], ids=type)
def test_models_with_no_penalty_on_raw_weights_ignore_units(model):
    X, y = wine(model)
    tables = X, X * np.logspace(-12, 12, X.shape[1])
    plain, scaled = (answers(clone(model).fit(table, y), table) for table in tables)
    np.testing.assert_allclose(scaled, plain, atol=1e-4 * np.abs(plain).max())


@every
def test_a_bad_parameter_is_refused_by_name(model):
    numbers = [name for name, value in model.get_params().items() if type(value) in (int, float, str)]
    for name in set(numbers) - {"random_state"}:
        for bad in (-1, np.nan, "many"):
            with pytest.raises(HornbookError, match=name):
                clone(model).set_params(**{name: bad}).fit(*wine(model))


def test_a_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), PCA(), LogisticRegression())
    search = GridSearchCV(pipeline, {"pca__n_components": [1, 4]}).fit(*load_wine(return_X_y=True))
    assert search.best_params_ == {"pca__n_components": 4}
    assert search.best_score_ > 0.93
