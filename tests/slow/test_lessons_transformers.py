"""What the lessons on Transformers claim at their usual settings."""

import pytest

import hornbook


def test_pretraining_makes_a_few_labels_enough():
    result = hornbook.show("pretraining", steps=400).result
    assert result["fine_tuned"][0] > 0.9
    assert result["from_scratch"][0] < 0.7
    assert result["from_scratch"][-1] > 0.95  # so the model from scratch is trained well enough


def test_exact_match_rises_later_than_the_accuracy_of_a_digit():
    lesson = hornbook.show("scaling")
    result = lesson.result
    assert result["loss"][-1] < result["loss"][2] < result["loss"][0]
    assert result["exact_match"][0] < 0.05 < 0.9 < result["exact_match"][-1]
    assert result["digit_accuracy"][0] > 0.2
    assert result["exact_match"] == pytest.approx([p**6 for p in result["digit_accuracy"]], abs=0.15)
    assert "seems to emerge" in lesson.text()
