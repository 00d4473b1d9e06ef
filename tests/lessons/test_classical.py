import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import hornbook
from hornbook.lessons import inputs
from hornbook.lessons.classical import optimizers
from hornbook.lessons.classical.data import two_moons

TORCH_OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "momentum": lambda w, lr: torch.optim.SGD(w, lr, momentum=0.9),
    "adagrad": lambda w, lr: torch.optim.Adagrad(w, lr, eps=1e-8),
    "rmsprop": torch.optim.RMSprop,
    "adam": torch.optim.Adam,
    "amsgrad": lambda w, lr: torch.optim.Adam(w, lr, amsgrad=True),
}


def descended(make_optimizer, loss, start, learning_rate, steps):
    w = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    optimizer = make_optimizer([w], learning_rate)
    for _ in range(steps):
        optimizer.zero_grad()
        loss(w).backward()
        optimizer.step()
    return w.detach().numpy()


@pytest.mark.parametrize("shape", [(5, 1), (8, 3), (4, 3), (3, 6), (1, 2)])
def test_least_squares_equals_scikit_learns_at_any_rank(shape, check_lesson):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape)
    y = rng.normal(size=len(x))
    lesson = hornbook.show("least-squares", x=x, y=y)
    expected = LinearRegression().fit(x, y)
    assert_allclose(lesson.result["weights"], expected.coef_, atol=1e-9)
    assert lesson.result["intercept"] == pytest.approx(expected.intercept_)
    assert ("has no inverse" in lesson.text()) == (shape[0] <= shape[1])
    check_lesson(lesson)


def test_least_squares_keeps_its_digits_far_from_zero():
    result = hornbook.show("least-squares", x="999997 999998 999999", y="1 3 5").result
    assert_allclose([*result["weights"], result["squared_error"]], [2, 0], atol=1e-9)


def test_gradient_descent_takes_torchs_steps():
    x = torch.tensor([0, 1, 3]).double()
    y = torch.tensor([1, -2, 4]).double()
    expected = descended(torch.optim.SGD, lambda w: ((w[0] * x + w[1] - y) ** 2).mean() / 2, [2, 1], 0.2, 7)
    lesson = hornbook.show("gradient-descent", x=x, y=y, start="2 1", learning_rate=0.2, steps=7)
    assert_allclose(lesson.result["weights"], expected)


@pytest.mark.parametrize(("share", "diverges"), [(0.5, False), (0.99, False), (1.01, True), (1e6, True)])
def test_gradient_descent_diverges_just_above_its_limit(share, diverges, check_lesson):
    limit = hornbook.show("gradient-descent").result["largest_learning_rate"]
    lesson = hornbook.show("gradient-descent", learning_rate=share * limit, steps=500)
    assert lesson.result["diverges"] == diverges
    assert (lesson.result["loss"] > 27) == diverges
    if share > 2:
        check_lesson(lesson)


@pytest.mark.parametrize("name", TORCH_OPTIMIZERS)
def test_each_optimizer_takes_torchs_steps(name):
    expected = descended(TORCH_OPTIMIZERS[name], lambda w: w[0] ** 2 + 3 * w[1] ** 2, [2, -1], 0.1, 20)
    lesson = hornbook.show("optimizers", optimizer=name, coefficients="1 3", start="2 -1", learning_rate=0.1, steps=20)
    assert_allclose(lesson.result["weights"][name], expected, atol=1e-9)


def test_adabound_clips_a_huge_rate_to_the_papers_upper_bound():
    lesson = hornbook.show(
        "optimizers", optimizer="adabound", coefficients="1 1", start="1 1", learning_rate=1e3, steps=1
    )
    upper = 0.1 * (1 + 1 / (1 - 0.999))
    assert_allclose(lesson.result["weights"]["adabound"], 1 - upper * 0.1 * 2)
    assert "η is too large for these" in lesson.text()


@pytest.mark.parametrize("alpha", [0.3, 4, 1000])
def test_ridge_and_the_lasso_equal_scikit_learns(alpha):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(8, 2)) @ [[1, 0.8], [0, 0.6]] + 3
    y = x @ [2, -0.5] + rng.normal(size=8)
    result = hornbook.show("regularization", x=x, y=y, alpha=alpha).result
    assert_allclose(result["ridge"], Ridge(alpha).fit(x, y).coef_)
    assert_allclose(result["lasso"], Lasso(alpha / len(y), tol=1e-12).fit(x, y).coef_, atol=1e-8)


def test_by_default_only_the_lasso_drops_a_feature():
    assert "1 for the lasso, and 0 for ridge" in hornbook.show("regularization").text()


@pytest.mark.parametrize(("k", "folds"), [(1, 4), (5, 7)])
def test_cross_validation_equals_scikit_learns_on_the_same_folds(k, folds):
    X, y = two_moons(30, 0.4, np.random.default_rng(2))
    result = hornbook.show("cross-validation", points=np.column_stack([X, y]), k=k, folds=folds).result
    scores = cross_val_score(KNeighborsClassifier(k), X, y, cv=PredefinedSplit(result["folds"]))
    assert_allclose(result["fold_errors"], 1 - scores)
    assert np.ptp(np.bincount(result["folds"], minlength=folds)) <= 1


@pytest.mark.parametrize("y", [0, 1])
@pytest.mark.parametrize("score", [-20.0, -1.5, 0.0, 20.0])
def test_both_losses_and_their_gradients_equal_torchs(score, y):
    z = torch.tensor(score, dtype=torch.float64, requires_grad=True)
    losses = {
        "cross_entropy": torch.nn.functional.binary_cross_entropy_with_logits(z, torch.tensor(y).double()),
        "squared_error": (z.sigmoid() - y) ** 2 / 2,
    }
    result = hornbook.show("logistic-loss", z=score, y=y, steps=1).result
    for name, loss in losses.items():
        [gradient] = torch.autograd.grad(loss, z)
        assert_allclose([result[name], result[f"{name}_gradient"]], [loss.item(), gradient.item()], rtol=1e-5)


@pytest.mark.parametrize("width", [1, 2])
def test_kmeans_ends_where_scikit_learns_does(width, check_lesson):
    points = np.random.default_rng(3).normal(size=(25, width))
    lesson = hornbook.show("kmeans", points=points, k=3)
    expected = KMeans(3, init=points[:3], n_init=1, tol=0).fit(points)
    assert_allclose(lesson.result["centres"], expected.cluster_centers_)
    assert lesson.result["inertia"] == pytest.approx(expected.inertia_)
    check_lesson(lesson)


def test_kmeans_names_a_local_minimum_and_an_empty_cluster():
    stuck = hornbook.show("kmeans", points="0 0; 0 1; 8 0; 8 1", k=2)
    assert "local minimum, at J = 64. A better start reaches 1." in stuck.text()
    assert "Centre 2 has no points" in hornbook.show("kmeans", points="1 2 3", centres="0 99").text()


def test_overfitting_fits_numpys_polynomials(check_lesson):
    lesson = hornbook.show("overfitting", degree=4, epochs=3, seed=5, lang="zh")
    x = np.linspace(-1, 1, 12)
    y = np.sin(np.pi * x) + np.random.default_rng(5).normal(0, 0.3, 12)
    expected = [np.mean((np.polyval(np.polyfit(x, y, degree), x) - y) ** 2) for degree in range(5)]
    assert_allclose(lesson.result["training_error"], expected)
    check_lesson(lesson)


def test_remedies_of_no_strength_change_nothing():
    losses = hornbook.show("overfitting", epochs=5, dropout=0, augmentation=0).result["test_loss"]
    assert losses["none"] == losses["dropout"] == losses["augmentation"]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("least-squares", {"x": "1 2 3", "y": "1 2"}, "needs one target"),
        ("optimizers", {"coefficients": "1 -1"}, "no single minimum"),
        ("regularization", {"x": "1 2; 2 4; 3 6"}, "one line"),
        ("cross-validation", {"k": 50}, "only 48 rows"),
        ("cross-validation", {"points": "1 1 0; 2 2 2"}, "its class"),
        ("cross-validation", {"points": "1 1 0; 2 2 0; 3 3 1; 4 4 1", "folds": 5}, "at least 5 rows"),
        ("kmeans", {"points": "1 1 2", "k": 3}, "3 different points"),
        ("kmeans", {"centres": "1 1; 2 2", "k": 3}, "3 × 2"),
        ("kmeans", {"points": "1 2 3; 4 5 6"}, "one or two coordinates"),
    ],
)
def test_a_wrong_input_gets_a_message_that_teaches(name, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(name, **values)


@pytest.mark.parametrize("coefficients", ["0.03 2", "1000 1e6"])
def test_rates_that_are_worked_side_by_side_end_where_each_does_alone(coefficients):
    given = inputs.parse(optimizers.Inputs, inputs.typed_values(optimizers.Inputs, {"coefficients": coefficients}))
    rates = np.array([0.01, 0.3, 3])
    for name in optimizers._RULES:
        alone = [optimizers._path(given, name, rate)[-1] for rate in rates]
        assert np.array_equal(optimizers._ends(given, name, rates), alone)
