import itertools

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from sklearn.datasets import make_blobs, make_moons
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

from hornbook.models.tables import label_model
from hornbook.models.tables.self_training import nearest_neighbour_probabilities, self_training


def gaussian_bayes(X, y, queries):
    return GaussianNB().fit(X, y).predict_proba(queries)


@pytest.mark.parametrize(("threshold", "max_rounds"), [(0.75, 50), (0.99, 50), (0.95, 2)])
def test_self_training_equals_scikit_learns(threshold, max_rounds):
    X, y = make_blobs(150, centers=3, cluster_std=1.5, random_state=0)
    y[20:] = -1
    reference = SelfTrainingClassifier(GaussianNB(), threshold=threshold, max_iter=max_rounds).fit(X, y)
    rounds = list(self_training(X, y, gaussian_bayes, threshold, max_rounds))
    assert len(rounds) - 1 == reference.labeled_iter_.max() > 1
    np.testing.assert_equal(rounds[-1].labels, reference.transduction_)
    np.testing.assert_allclose(rounds[-1].probabilities, reference.predict_proba(X))


def test_self_training_on_tensors_gives_the_same_labels():
    X, y = make_blobs(60, centers=3, random_state=0)
    y[15:] = -1

    def on_tensors(*tensors):
        return torch.from_numpy(gaussian_bayes(*(tensor.numpy() for tensor in tensors)))

    *_, expected = self_training(X, y, gaussian_bayes, 0.9, 10)
    *_, last = self_training(torch.from_numpy(X), torch.from_numpy(y), on_tensors, 0.9, 10)
    assert last.labels.tolist() == expected.labels.tolist()


def test_the_most_probable_class_is_the_nearest_neighbours():
    X, y = make_moons(80, noise=0.3, random_state=0)
    expected = KNeighborsClassifier(1).fit(X[:20], y[:20]).predict(X)
    np.testing.assert_equal(nearest_neighbour_probabilities(X[:20], y[:20], X).argmax(1), expected)


def noisy_votes(accuracies, classes, rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=(rows, 1))
    shape = (rows, len(accuracies))
    votes = np.where(rng.random(shape) < accuracies, truth, (truth + rng.integers(1, classes, shape)) % classes)
    return np.where(rng.random(shape) < 0.7, votes, -1), truth.ravel()


def likelihoods(votes, accuracies, classes):
    """P(votes | class) as a plain product, as (rows, classes)."""
    wrong = (1 - accuracies) / (classes - 1)
    factors = [np.where(votes < 0, 1, np.where(votes == label, accuracies, wrong)) for label in range(classes)]
    return np.prod(factors, axis=2).T


@pytest.mark.parametrize("classes", [2, 3])
def test_the_posterior_follows_bayes_rule(classes):
    votes = np.array(list(itertools.product(range(-1, classes), repeat=3)))
    accuracies = np.array([0.9, 0.6, 0.2])
    joint = likelihoods(votes, accuracies, classes)
    np.testing.assert_allclose(label_model.posterior(votes, accuracies, classes), joint / joint.sum(1, keepdims=True))


@pytest.mark.parametrize("classes", [2, 3])
def test_em_finds_the_maximum_that_a_general_optimiser_finds(classes):
    votes, _ = noisy_votes([0.9, 0.8, 0.7, 0.6], classes, 300)

    def loss(accuracies):
        prior = 1.4 * np.log(accuracies) + 0.6 * np.log(1 - accuracies)
        return -np.log(likelihoods(votes, accuracies, classes).sum(1)).sum() - prior.sum()

    expected = minimize(loss, np.full(4, 0.7), bounds=[(1 / classes, 0.999)] * 4).x
    *_, accuracies = label_model.expectation_maximisation(votes, classes)
    np.testing.assert_allclose(accuracies, expected, atol=1e-3)


def test_the_label_model_recovers_the_accuracies_and_beats_the_majority():
    true_accuracies = [0.95, 0.85, 0.6, 0.6, 0.55]
    votes, truth = noisy_votes(true_accuracies, 2, 4000)
    *_, accuracies = label_model.expectation_maximisation(votes, 2)
    np.testing.assert_allclose(accuracies, true_accuracies, atol=0.04)
    by_model = np.mean(label_model.posterior(votes, accuracies, 2).argmax(1) == truth)
    assert by_model > np.mean(label_model.majority_vote(votes, 2).argmax(1) == truth) + 0.05


def test_the_majority_shares_a_tie_and_ignores_abstentions():
    votes = np.array([[0, 0, 1], [1, -1, 0], [-1, -1, 1], [-1, -1, -1]])
    assert label_model.majority_vote(votes, 2).tolist() == [[1, 0], [0.5, 0.5], [0, 1], [0.5, 0.5]]


def test_the_label_model_on_tensors_gives_the_same_accuracies():
    votes, _ = noisy_votes([0.9, 0.8, 0.7], 3, 100)
    *_, expected = label_model.expectation_maximisation(votes, 3, 10)
    *_, accuracies = label_model.expectation_maximisation(torch.from_numpy(votes), 3, 10)
    np.testing.assert_allclose(accuracies, expected, atol=1e-5)


def keyword_votes(rows):
    """Each rule names one class, and fires on 40% of that class's rows and on 5% of the others."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(rows, 1))
    named = np.array([0, 0, 0, 1, 1, 1])
    return np.where(rng.random((rows, 6)) < np.where(truth == named, 0.4, 0.05), named, -1), truth.ravel()


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_an_iteration_of_dawid_and_skene_is_categorical_naive_bayes(kind):
    votes, truth = noisy_votes([0.9, 0.7, 0.6], 3, 200)
    reference = CategoricalNB(fit_prior=False).fit(votes + 1, truth)
    confusion = label_model.estimated_confusion(kind(votes), kind(np.eye(3)[truth]))
    np.testing.assert_allclose(
        label_model.confusion_posterior(kind(votes), confusion), reference.predict_proba(votes + 1)
    )


def test_confusion_matrices_recover_how_often_one_sided_rules_fire():
    votes, _ = keyword_votes(3000)
    assert label_model.is_one_sided(votes, 2).all()
    *_, confusion = label_model.dawid_skene(votes, 2)
    np.testing.assert_allclose(1 - confusion[:, 0], [[0.4, 0.05]] * 3 + [[0.05, 0.4]] * 3, atol=0.05)


def test_a_tie_has_no_winner_and_is_half_right():
    probabilities = np.array([[0.5, 0.5], [0.2, 0.8], [0.9, 0.1]])
    assert label_model.winners(probabilities).tolist() == [-1, 1, 0]
    assert label_model.accuracy(probabilities, np.array([0, 1, 1])) == 0.5
