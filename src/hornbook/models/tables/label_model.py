"""The label model: noisy rules vote on each row's class, and each vote counts by the accuracy of its rule.

Dawid and Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm", 1979; Ratner, De Sa,
Wu, Selsam and Ré, "Data Programming: Creating Large Training Sets, Quickly", 2016.

This is weak supervision. A rule, or labelling function, names a class or abstains. The accuracies are estimated with no
true label, from how the rules agree. That takes three or more rules which overlap and make their mistakes
independently. The classes are taken to be equally common, and no rule to be worse than chance.

One accuracy for each rule assumes that an abstention says nothing of the class. That is false of a rule which only ever
names one class, such as a keyword, and the estimates can then collapse. So such rules get Dawid and Skene's confusion
matrix, with abstention as one more outcome.

Departures: both kinds are fitted by the EM algorithm under a weak prior, and not by stochastic gradient descent. The
final classifier learns from each row's most probable class, and not from its probabilities.
"""

from collections.abc import Callable, Iterator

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
    is_winner = _is_highest(_one_hot(votes, classes).sum(1))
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
    return _until_settled(
        estimated_accuracies(votes, majority_vote(votes, classes)),
        lambda accuracies: estimated_accuracies(votes, posterior(votes, accuracies, classes)),
        max_iter,
    )


def is_one_sided(votes: AnyArray, classes: int) -> AnyArray:
    """Whether each rule names one class only."""
    return _one_hot(votes, classes).any(0).sum(1) == 1


def estimated_confusion(votes: AnyArray, probabilities: AnyArray) -> AnyArray:
    """Dawid and Skene's M step: P(outcome | class) as (rules, outcomes, classes). Outcome 0 is an abstention."""
    xp = array_module(votes)
    outcomes = xp.asarray(_one_hot(votes + 1, probabilities.shape[1] + 1), dtype=probabilities.dtype)
    counts = xp.tensordot(outcomes, probabilities, ([0], [0])) + 1  # Laplace smoothing
    return counts / counts.sum(1)[:, None]


def confusion_posterior(votes: AnyArray, confusion: AnyArray) -> AnyArray:
    """Their E step, which is naive Bayes on the rules' outcomes."""
    xp = array_module(votes)
    return softmax(xp.stack([matrix[votes[:, rule] + 1] for rule, matrix in enumerate(xp.log(confusion))]).sum(0))


def dawid_skene(votes: AnyArray, classes: int, max_iter: int = 1000) -> Iterator[AnyArray]:
    """As `expectation_maximisation`, for confusion matrices."""
    return _until_settled(
        estimated_confusion(votes, majority_vote(votes, classes)),
        lambda confusion: estimated_confusion(votes, confusion_posterior(votes, confusion)),
        max_iter,
    )


def winners(probabilities: AnyArray) -> AnyArray:
    """Each row's most probable class, or `ABSTAIN` for a tie, as where no rule has voted."""
    is_winner = _is_highest(probabilities)
    return array_module(probabilities).where(is_winner.sum(1) == 1, probabilities.argmax(1), ABSTAIN)


def accuracy(probabilities: AnyArray, true: AnyArray) -> float:
    """The expected share of right answers, if a tie is broken at random."""
    is_winner = _is_highest(probabilities)
    is_right = (is_winner & _one_hot(true, probabilities.shape[1])).sum(1)
    return float((is_right / is_winner.sum(1)).mean())


def _until_settled(estimate: AnyArray, update: Callable[[AnyArray], AnyArray], max_iter: int) -> Iterator[AnyArray]:
    for _ in range(max_iter):
        yield estimate
        updated = update(estimate)
        if abs(updated - estimate).max() < _TOLERANCE:
            return
        estimate = updated


def _is_highest(scores: AnyArray) -> AnyArray:
    """Whether each score is the highest of its row, apart from rounding."""
    return scores >= array_module(scores).amax(scores, 1)[:, None] - _TOLERANCE


def _one_hot(votes: AnyArray, classes: int) -> AnyArray:
    """Whether each vote is for each class, along a new last axis."""
    return array_module(votes).stack([votes == label for label in range(classes)], -1)
