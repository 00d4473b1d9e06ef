import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.tasks.faces.pairs import fit_thresholds, pair_metrics, threshold_at


@given(st.integers(0, 1000), st.sampled_from([0.1, 0.01, 0.001]))
def test_no_more_impostors_pass_than_the_rate_allows(seed, rate):
    impostors = np.tanh(np.random.default_rng(seed).standard_t(4, 3000) / 5)
    assert np.mean(impostors > threshold_at(rate, fit_thresholds(impostors, 50))) <= rate


def test_a_stranger_passes_for_any_of_many_at_the_stated_rate():
    rng = np.random.default_rng(0)
    table, strangers = (
        fit_thresholds(np.tanh(rng.normal(0, 0.2, 50_000)), 100),
        np.tanh(rng.normal(0, 0.2, (20_000, 30))),
    )
    assert np.mean(strangers.max(1) > threshold_at(0.05, table, 30)) == pytest.approx(0.05, abs=0.015)


def test_few_people_set_a_stricter_threshold():
    impostors = np.tanh(np.random.default_rng(0).normal(0, 0.2, 3000))
    few, many = (threshold_at(0.01, fit_thresholds(impostors, people)) for people in (6, 100))
    assert np.arctanh([few, many]) == pytest.approx([0.2 * 2.896 * (10 / 9) ** 0.5, 0.2 * 2.326], rel=0.05)


def test_a_threshold_from_six_people_stays_near_its_rate_when_some_faces_resemble_everybody():
    rng = np.random.default_rng(0)

    def impostor_scores(people):
        first, second = np.triu_indices(people, 1)
        typical = rng.normal(0, 0.1, people)
        of_people = typical[first] + typical[second] + rng.normal(0, 0.1, len(first))
        return np.tanh(of_people[:, None] + rng.normal(0, 0.05, (len(first), 10))).ravel()

    others = np.sort(impostor_scores(300))
    thresholds = [threshold_at(0.01, fit_thresholds(impostor_scores(6), 6)) for _ in range(400)]
    assert 1 - np.searchsorted(others, thresholds).mean() / len(others) < 0.02


def test_the_metrics_of_four_points_on_a_circle():
    angles = np.radians([0, 50, 80, 90])
    metrics = pair_metrics(np.column_stack([np.cos(angles), np.sin(angles)]), np.array([0, 0, 1, 1]), np.cos(0.6))
    assert metrics == {"auc": 0.75, "accuracy": 0.5, "true_accept": 0.5, "false_accept": 0.25}
