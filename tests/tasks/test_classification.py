import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from hornbook.report.page import render
from hornbook.tasks.classification import classification_metrics, classification_sections, majority_baseline


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), min_size=1, max_size=25))
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_metrics_equal_scikit_learns(pairs):
    true, predicted = zip(*pairs, strict=True)
    macro = precision_recall_fscore_support(true, predicted, average="macro", zero_division=0)[:3]
    assert list(classification_metrics(true, predicted).values()) == pytest.approx(
        [accuracy_score(true, predicted), *macro]
    )


def test_the_baseline_goes_by_the_training_part():
    assert majority_baseline([1, 1, 0], [0, 0, 0, 1])["accuracy"] == 0.25


def test_class_names_stay_text():
    sections = classification_sections([0, 1, 2, 2], [0, 2, 2, 2], ["<script>", "$x$", "猫", "absent"])
    assert sections[1].rows == [["<script>", 1, 1, 1, 1], ["$x$", 0, 0, 0, 1], ["猫", 2 / 3, 1, 0.8, 2]]
    page = render("", "", sections)
    assert "<script>" not in page
    assert page.count("$x$") == page.count("猫") == 3


def test_of_many_classes_the_worst_are_drawn():
    true = list(range(500))
    figure, table = classification_sections(true, [*true[:-1], 300], [f"c{index}" for index in true])
    assert ">c499<" in figure.svg
    assert ">c300<" in figure.svg
    assert len(table.rows) == 100


def test_a_shade_is_a_share_of_the_whole_class_though_some_columns_are_not_drawn(monkeypatch):
    shades = []
    monkeypatch.setattr("matplotlib.axes.Axes.imshow", lambda axes, shares, **_: shades.append(shares))
    true = [number for number in range(20) for _ in range(4)]
    predicted = [guess for number in range(20) for guess in (number, number, 20 + number, 40 + number)]
    classification_sections(true, predicted, [f"c{number}" for number in range(60)])
    assert shades[0].diagonal().tolist() == [0.5] * 20
