from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier

import hornbook
from hornbook.data.tables.reading import read_table
from hornbook.data.tables.rules import parse_rule
from hornbook.errors import HornbookError

RULES = "; ".join(f"{column} > 0 -> high else low" for column in "abcde")


@pytest.fixture
def frame():
    """Generated: a and b tell the class well, and the others hardly. Only every fourth row has its label."""
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 400)
    frame = pd.DataFrame(rng.normal(size=(400, 5)) + np.outer(signs, [2, 1.2, 0.2, 0.2, 0.2]), columns=list("abcde"))
    frame["label"] = np.where(np.arange(400) % 4, None, np.where(signs > 0, "high", "low"))
    return frame


def test_self_training_learns_from_blank_rows_as_scikit_learn_does(frame):
    run = hornbook.train("self-training", frame, quiet=True)
    train, val = run.parts
    assert (len(train), len(train.unlabelled), len(val)) == (80, 300, 20)
    encoder = run.task.encoder
    X = np.vstack([encoder.features(train), encoder.features(train.unlabelled)])
    y = np.append(encoder.targets(train), np.full(300, -1))
    reference = SelfTrainingClassifier(LogisticRegression(class_weight="balanced"), threshold=0.9).fit(X, y)
    assert run.task.schema["labelled_by_round"][-1] == pytest.approx((reference.transduction_ >= 0).sum(), abs=2)
    np.testing.assert_allclose(run.task.model.coef_, reference.estimator_.coef_, atol=0.05)


def test_hidden_labels_keep_every_class_and_no_rounds_is_the_baseline(frame):
    run = hornbook.train("self-training", frame.dropna(), labels=2, rounds=0, class_weight="none", quiet=True)
    assert run.task.schema["labelled_by_round"] == [2]
    assert len(run.task.model.classes_) == 2


def test_a_table_with_every_label_is_told_that_nothing_is_gained(frame):
    assert "Every row has a label" in hornbook.train("self-training", frame.dropna(), quiet=True).record.findings[0]


def test_a_run_notices_that_its_unlabelled_rows_changed(frame):
    frame.to_csv("rows.csv", index=False)
    run = hornbook.train("self-training", "rows.csv", quiet=True)
    frame.loc[1, "a"] = 3.0
    frame.to_csv("rows.csv", index=False)
    with pytest.raises(HornbookError, match="changed"):
        hornbook.evaluate(run.path)


def test_pictures_in_a_folder_called_unlabelled_get_pseudo_labels():
    rng = np.random.default_rng(0)
    for folder, levels in {"dark": [20] * 8, "light": [170] * 8, "无标签": [20, 170] * 5}.items():
        Path("photos", folder).mkdir(parents=True)
        for number, level in enumerate(levels):
            pixels = rng.integers(level, level + 80, (8, 8), np.uint8)
            Image.fromarray(pixels).save(f"photos/{folder}/{number}.png")
    run = hornbook.train("self-training", "photos", quiet=True)
    assert run.task.schema["classes"] == ["dark", "light"]
    assert "10 of 10 unlabelled" in run.record.findings[0]


def test_the_label_model_trusts_the_better_rules(frame):
    run = hornbook.train("label-model", frame, rules=RULES, quiet=True)
    assert run.record.settings["combine"] == "accuracy"
    np.testing.assert_allclose(run.task.schema["label_model"], [0.98, 0.88, 0.58, 0.58, 0.58], atol=0.08)
    by_majority = hornbook.train("label-model", frame, rules=RULES, combine="majority", quiet=True)
    weighted, equal = (abs(each.task.model.coef_[0]) for each in (run, by_majority))
    assert weighted[2:].sum() / weighted.sum() < equal[2:].sum() / equal.sum() / 2


def test_the_label_model_never_learns_from_the_given_labels(frame):
    Path("rules.txt").write_text("# one-sided\na > 0.5 -> high\n\nb ＜ 0 → low\na < -1 -> low\n", "utf-8")
    val = frame[:40].dropna()
    flipped = frame.replace({"high": "low", "low": "high"})
    runs = [
        hornbook.train("label-model", each[40:], val=val, rules="rules.txt", quiet=True) for each in (frame, flipped)
    ]
    assert runs[0].record.settings["combine"] == "confusion"
    np.testing.assert_equal(runs[0].task.model.coef_, runs[1].task.model.coef_)


@pytest.mark.parametrize(
    ("rule", "votes"),
    [
        ("age < 10 -> yes", [1, -1, -1]),
        ("Age>=30->yes else no", [0, 1, -1]),
        ("age ≤ 30 and sex == 'Female' -> yes else no", [1, 0, -1]),
        ("sex != female -> no", [-1, 0, -1]),
        ("评论 contains REFUND -> no", [-1, 0, -1]),
        ("评论包含好吃 → yes 否则 no", [1, 0, -1]),
    ],
)
def test_a_rule_votes_and_abstains_on_a_missing_cell(rule, votes):
    Path("rows.csv").write_text("age,sex,评论\n4,female,很好吃\n30,male,a refund\nNA,NA,\n", "utf-8")
    assert parse_rule(rule).votes(read_table("rows.csv", None, True), ["no", "yes"]).tolist() == votes


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (None, "Give the rules"),
        ("absent.txt", "Cannot read absent.txt"),
        ("a is big -> high", "Cannot read the rule"),
        ("a > 0 or b > 0 -> high", "a rule of its own"),
        ("a > big -> high", "must be numbers"),
        ("z > 0 -> high", "column"),
        ("a > 0 -> hihg", "Did you mean"),
        ("label = high -> high", "tests the target"),
        ("a > 0 -> high", "no row as 'low'"),
    ],
)
def test_a_faulty_rule_is_explained(frame, rules, message):
    with pytest.raises(HornbookError, match=message):
        hornbook.train("label-model", frame, set={"rules": rules} if rules else {}, quiet=True)


def test_a_table_with_no_label_at_all_is_refused(frame):
    with pytest.raises(HornbookError, match="Label a few of each class"):
        hornbook.train("self-training", frame.assign(label=None), quiet=True)
