"""What the lessons on generative models claim at their default settings."""

import numpy as np

import hornbook


def test_a_balanced_gan_keeps_both_modes_and_an_unbalanced_one_collapses():
    lesson = hornbook.show("gan-game")
    assert lesson.result["shares"]["balanced"].min() > 0.35
    assert lesson.result["shares"]["unbalanced"].min() < 0.1
    assert "That is mode collapse" in lesson.text()


def test_the_line_joins_the_two_digits_and_the_direction_slants_the_first():
    result = hornbook.show("latent-space").result
    assert (result["digits"][0], result["digits"][-1]) == (0, 6)
    assert (np.diff(result["attribute"]) > 0).all()
