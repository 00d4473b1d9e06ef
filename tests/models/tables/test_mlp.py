import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import make_classification
from torch.nn import functional as F

from hornbook.engine.adabound import AdaBound
from hornbook.errors import TrainingFailed
from hornbook.kernels.mlp import FlatMLP
from hornbook.models.tables import backprop
from hornbook.models.tables.estimators import mlp
from hornbook.models.tables.estimators.mlp import MLPClassifier, MLPRegressor
from hornbook.models.tables.optimizers import DEFAULT_LEARNING_RATES, NumPyOptimizer

TORCHS = {"relu": F.relu, "leaky-relu": F.leaky_relu, "tanh": F.tanh, "sigmoid": F.sigmoid, "identity": torch.clone}
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
NOISY = make_classification(200, n_informative=2, flip_y=0.2, random_state=0)


@given(st.lists(st.integers(2, 6), min_size=2, max_size=5), st.sampled_from(list(TORCHS)), st.booleans(), st.booleans())
def test_backpropagation_equals_autograd(sizes, activation, classify, drop):
    rng, dropout = np.random.default_rng(0), 0.4 * drop
    x = rng.normal(size=(7, sizes[0]))
    targets = rng.integers(sizes[-1], size=7) if classify else rng.normal(size=(7, sizes[-1]))
    network = FlatMLP(sizes, backprop.ACTIVATIONS[activation], np.float64, rng)
    network.rng, masks = np.random.default_rng(1), np.random.default_rng(1)
    value = network.backpropagate(x, targets, backprop.cross_entropy if classify else backprop.squared_error, dropout)
    value += network.penalise(l1=0.1, l2=0.3)

    matrices, biases = (
        [torch.tensor(a, requires_grad=True) for a in part] for part in (network.weights, network.biases)
    )
    h = torch.tensor(x)
    for matrix, bias in zip(matrices[:-1], biases, strict=False):
        h = TORCHS[activation](h @ matrix + bias)
        h = h * torch.tensor(masks.random(tuple(h.shape), np.float32) >= dropout) / (1 - dropout)
    outputs, targets = h @ matrices[-1] + biases[-1], torch.tensor(targets)
    loss = F.cross_entropy(outputs, targets) if classify else F.mse_loss(outputs, targets) / 2
    loss = loss + sum(0.1 * matrix.abs().sum() + 0.15 * matrix.square().sum() for matrix in matrices)
    loss.backward()
    assert value == pytest.approx(loss.item(), rel=1e-12)
    assert_allclose(network.gradient, torch.cat([each.grad.flatten() for each in matrices + biases]), atol=1e-13)


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        ("sgd", torch.optim.SGD, {"momentum": 0.9}),
        ("adagrad", torch.optim.Adagrad, {}),
        ("rmsprop", torch.optim.RMSprop, {}),
        ("adam", torch.optim.Adam, {}),
        ("amsgrad", torch.optim.Adam, {"amsgrad": True}),
        ("adabound", AdaBound, {}),
    ],
)
def test_each_update_equals_torchs(name, kind, options):
    ours, theirs = np.ones(3), torch.ones(3, dtype=torch.float64, requires_grad=True)
    mine, reference = NumPyOptimizer(name, ours, 0.01, 0.9), kind([theirs], lr=0.01, **options)
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(100, 3)) * [0.1, 1, 100]):
        theirs.grad = torch.tensor(gradient * 0.9**step)
        mine.step(gradient * 0.9**step)
        reference.step()
    assert_allclose(ours, theirs.detach(), rtol=1e-5)


@pytest.mark.parametrize("solver", DEFAULT_LEARNING_RATES)
def test_every_solver_learns_xor(solver):
    assert MLPClassifier(solver=solver, random_state=0).fit(*XOR).score(*XOR) == 1


def test_a_curve_is_learnt_in_any_units():
    x = np.linspace(-3, 3, 300)[:, None]
    X, y = 1e9 + 1e3 * x, 1e-6 * np.sin(x[:, 0]) + 5
    assert MLPRegressor(activation="tanh", learning_rate_init=0.02, random_state=0).fit(X, y).score(X, y) > 0.98


def test_early_stopping_keeps_the_best_epoch():
    options = {"early_stopping": True, "validation_fraction": 0.3, "learning_rate_init": 0.01, "random_state": 0}
    stopped = MLPClassifier(**options).fit(*NOISY)
    best = stopped.validation_curve_.argmin() + 1
    assert best < stopped.n_iter_ < 50
    assert_allclose(stopped.coefs_[0], MLPClassifier(max_iter=best, **options).fit(*NOISY).coefs_[0])


def test_the_penalties_and_dropout_hold_the_fit_back():
    def fit(**options):
        return MLPClassifier(32, learning_rate_init=0.01, random_state=0, **options).fit(*NOISY)

    free, sparse = fit(), fit(l1=3.0)
    assert free.score(*NOISY) == 1
    assert max(model.score(*NOISY) for model in (sparse, fit(alpha=30), fit(dropout=0.8))) < 0.97
    assert np.mean(np.abs(sparse.coefs_[0]) < 0.01) > 0.7 > 0.1 > np.mean(np.abs(free.coefs_[0]) < 0.01)


def test_a_full_batch_in_micro_batches_is_the_same_step(monkeypatch):
    model = MLPClassifier(8, solver="gd", max_iter=5, random_state=0)
    whole = model.fit(*NOISY).predict_proba(NOISY[0])
    monkeypatch.setattr(mlp, "_MICRO_BATCH_SIZE", 30)
    assert_allclose(model.fit(*NOISY).predict_proba(NOISY[0]), whole, atol=1e-5)


def test_a_deadline_ends_training():
    assert MLPClassifier(max_seconds=1e-9).fit(*NOISY).n_iter_ == 1


def test_divergence_is_a_failure():
    with pytest.raises(TrainingFailed, match="learning rate"):
        MLPRegressor(solver="sgd", learning_rate_init=1e4, random_state=0).fit(*NOISY)


def test_the_average_of_noisy_weights_is_nearer_to_the_minimum():
    from hornbook.models.tables.estimators.averaged_mlp import AveragedMLPRegressor

    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 10))
    y = X.sum(1) + rng.normal(0, 3, 600)
    noisy = {"solver": "sgd", "learning_rate_init": 0.02, "batch_size": 20, "max_iter": 20, "n_iter_no_change": 20}
    models = (kind((), **noisy, early_stopping=True, random_state=0) for kind in (MLPRegressor, AveragedMLPRegressor))
    plain, averaged = (model.fit(X, y) for model in models)
    np.testing.assert_array_equal(averaged.loss_curve_, plain.loss_curve_)
    assert averaged.validation_curve_[10:].mean() < plain.validation_curve_[10:].mean()
    assert averaged.validation_curve_[10:].std() < plain.validation_curve_[10:].std() / 2
