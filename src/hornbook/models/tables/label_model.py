"""The label model: noisy rules vote on each row's class, and each vote counts by the accuracy of its rule.

Dawid and Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm", 1979; Ratner, De Sa,
Wu, Selsam and Ré, "Data Programming: Creating Large Training Sets, Quickly", 2016.

This is weak supervision. A rule, or labelling function, names a class or abstains. The accuracies are estimated with no
true label, from how the rules agree. That takes three or more rules which overlap and make their mistakes
independently. The classes are taken to be equally common, and no rule to be worse than chance.

Departures: a rule has one accuracy, as in data programming, and not Dawid and Skene's confusion matrix. The accuracies
are found by their EM algorithm, under a weak prior, and not by stochastic gradient descent.
"""

from collections.abc import Iterator

from hornbook.models.arrays import AnyArray, array_module, softmax

ABSTAIN = -1
PRIOR_ACCURACY = 0.7
PRIOR_VOTES = 2
"""Each rule is credited with so many imagined votes of the prior accuracy, so that no weight is infinite."""

_TOLERANCE = 1e-6


def majority_vote(votes: AnyArray, classes: int) -> AnyArray:
    """The baseline: probabilities (rows, classes) that are shared equally by the classes with most votes.

    `votes` is (rows, rules). Each is a class, counted from 0, or `ABSTAIN`.
    """
    counts = _one_hot(votes, classes).sum(1)
    is_winner = counts == array_module(votes).amax(counts, 1)[:, None]
    return is_winner / is_winner.sum(1)[:, None]


def vote_weights(accuracies: AnyArray, classes: int) -> AnyArray:
    """The log odds of a rule's naming the true class, against its naming one particular wrong class."""
    return array_module(accuracies).log(accuracies * (classes - 1) / (1 - accuracies))


def class_scores(votes: AnyArray, accuracies: AnyArray, classes: int) -> AnyArray:
    """The total weight (rows, classes) of the votes for each class."""
    return (_one_hot(votes, classes) * vote_weights(accuracies, classes)[:, None]).sum(1)


def posterior(votes: AnyArray, accuracies: AnyArray, classes: int) -> AnyArray:
    """The E step: P(class | votes) by Bayes' rule, as (rows, classes). An abstention is no evidence."""
    return softmax(class_scores(votes, accuracies, classes))


def expected_hits(votes: AnyArray, probabilities: AnyArray) -> AnyArray:
    """How many votes of each rule are expected to be right, if the rows' classes have these probabilities."""
    return (_one_hot(votes, probabilities.shape[1]) * probabilities[:, None]).sum((0, 2))


def estimated_accuracies(votes: AnyArray, probabilities: AnyArray) -> AnyArray:
    """The M step: each rule's expected share of right votes."""
    hits = expected_hits(votes, probabilities) + PRIOR_VOTES * PRIOR_ACCURACY
    accuracies = hits / ((votes != ABSTAIN).sum(0) + PRIOR_VOTES)
    return accuracies.clip(min=1 / probabilities.shape[1])


def expectation_maximisation(votes: AnyArray, classes: int, max_iter: int = 1000) -> Iterator[AnyArray]:
    """The definition: the accuracies (rules,) after each iteration, until they settle. It starts from the majority."""
    accuracies = estimated_accuracies(votes, majority_vote(votes, classes))
    for _ in range(max_iter):
        yield accuracies
        updated = estimated_accuracies(votes, posterior(votes, accuracies, classes))
        if abs(updated - accuracies).max() < _TOLERANCE:
            return
        accuracies = updated


def _one_hot(votes: AnyArray, classes: int) -> AnyArray:
    """Whether each vote is for each class, as (rows, rules, classes)."""
    return array_module(votes).stack([votes == label for label in range(classes)], -1)
