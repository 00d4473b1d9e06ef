"""The intervals, the weak spots and the likely wrong labels, on generated answers whose truth is known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from hornbook.tasks.common.classification import Classes, Decisions
from hornbook.tasks.common.intervals import Estimate, Jackknife, blocks_of
from hornbook.tasks.common.outcomes import Answers, classifier_outcomes, weakest_class
from hornbook.tasks.common.splitting import Plan
from hornbook.tasks.common.wrong_labels import likely_wrong_labels


def mean_of(values):
    return lambda items: values[items].mean()


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.random.default_rng(0).normal(size=20)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert Jackknife(mean_of(values), blocks_of(20)).estimate().interval() == pytest.approx(expected)


@pytest.mark.parametrize("right", [30, 49, 50])
def test_the_interval_of_a_share_is_wilsons(right):
    share = right / 50
    estimate = Estimate(share, (share * (1 - share) / 50) ** 0.5, stats.norm.ppf(0.975))
    assert estimate.interval_of_a_share(50, np.inf) == pytest.approx(
        stats.binomtest(right, 50).proportion_ci(method="wilson")
    )


def test_rows_of_one_group_do_not_count_as_independent():
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 10
    covered = []
    for _ in range(100):
        values = rng.normal(size=40)[groups]
        blocks = blocks_of(400, Plan("", 400, groups)), blocks_of(400)
        intervals = [Jackknife(mean_of(values), each).estimate().interval() for each in blocks]
        covered.append([low < 0 < high for low, high in intervals])
    by_group, by_row = np.mean(covered, axis=0)
    assert by_group > 0.89
    assert by_row < 0.7


def test_blocks_in_time_are_consecutive_and_keep_a_moment_together():
    times = np.random.default_rng(0).permutation(np.arange(100.0) // 2)
    assert blocks_of(100, Plan("", 100, times=times)).tolist() == (times // 5).tolist()


@pytest.mark.parametrize("counts", [[50, 50], [90, 10], [60, 30, 10]])
def test_outcomes_score_as_the_metrics_do(counts):
    rng = np.random.default_rng(0)
    names = list("abc")[: len(counts)]
    classes = Classes({"classes": names, "class_counts": counts})
    true = np.repeat(np.arange(len(counts)), counts)
    decisions = Decisions(softmax(rng.normal(size=(100, len(counts))) + np.eye(len(counts))[true], axis=1))
    outcomes = classifier_outcomes(classes, true, names, decisions, [""] * 100)
    assert outcomes.score(np.arange(100)) == pytest.approx(classes.metrics(true, decisions)[classes.ranking])
    assert outcomes.baseline(np.arange(100)) == pytest.approx(classes.baseline(true, true)[classes.ranking])


def test_the_weakest_class_is_not_one_that_has_a_single_example():
    true = np.repeat([0, 1, 2], [10, 10, 1])
    predicted = np.repeat([0, 2, 1, 0], [10, 4, 6, 1])
    assert weakest_class(true, predicted, "abc") == [
        "It misses 4 of the 10 examples of 'b', and most often takes them for 'c'."
    ]


def test_folds_with_different_classes_are_joined_by_name():
    first = Answers(np.array([1]), np.array([[0.2, 0.8]]), ["1"], ["a", "c"])
    second = Answers(np.array([0]), np.array([[0.6, 0.4]]), ["2"], ["b", "c"])
    joined = Answers.joined([first, second])
    assert [joined.classes[index] for index in joined.true] == ["c", "b"]
    assert joined.outputs.tolist() == [[0.2, 0.8, 0], [0, 0.4, 0.6]]


def classified(rng, sharpness, classes):
    """Labels that are drawn from the probabilities, and so are all right, and a model that is too sure of them."""
    logits = sharpness * rng.normal(size=(1000, classes))
    true = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    return Answers(true, softmax(2 * logits / max(sharpness / 3, 1), axis=1), range(1000), list("abc")[:classes])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("sharpness", [0, 1, 3, 20])
def test_overlapping_classes_are_not_taken_for_wrong_labels(sharpness, classes):
    assert likely_wrong_labels(classified(np.random.default_rng(0), sharpness, classes)) == []


@pytest.mark.parametrize("classes", [2, 3])
def test_changed_classes_are_found(classes):
    answers = classified(np.random.default_rng(0), 20, classes)
    answers.true[:30] = (answers.true[:30] + 1) % classes
    places = [suspect.place for suspect in likely_wrong_labels(answers)]
    assert sum(place < 30 for place in places) >= max(20, len(places) - 2)


def test_a_misplaced_decimal_point_is_found_and_a_long_tail_is_not():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(50, 100, 2000)
    true = predicted + rng.laplace(size=2000)
    predicted[5] = 1000  # the model is at fault here, and not the label
    assert likely_wrong_labels(Answers(true, predicted, range(2000))) == []
    true[[7, 9]] *= [10, 0.1]
    assert [suspect.place for suspect in likely_wrong_labels(Answers(true, predicted, range(2000)))] == [7, 9]


def test_the_listed_quantiles_are_students():
    from scipy.stats import t

    from hornbook.tasks.common.intervals import _student

    assert list(map(_student, range(1, 25))) == pytest.approx(t.ppf(0.975, range(1, 25)), abs=1e-7)
