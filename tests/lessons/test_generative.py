import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, spatial

import hornbook
from hornbook.models.generative.game import game_value
from hornbook.models.generative.gan import MinimaxLoss


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=5))
def test_the_optimum_and_the_divergence_equal_scipys(counts):
    p, q = (np.array(each) / sum(each) for each in zip((1, 2), *counts, strict=True))
    result = hornbook.show("gan-game", p_data=p, p_g=q, steps=0).result
    best = optimize.minimize_scalar(lambda d: -p[0] * np.log(d) - q[0] * np.log(1 - d), bounds=(0, 1))
    assert result["optimal_discriminator"][0] == pytest.approx(best.x, abs=1e-4)
    assert result["js_divergence"] == pytest.approx(np.nan_to_num(spatial.distance.jensenshannon(p, q)) ** 2, abs=1e-9)


def test_the_value_of_the_game_is_minus_the_loss_on_which_the_discriminator_trains():
    logits = torch.tensor([1.0, -2.0])
    loss = MinimaxLoss().discriminator(real=logits[[0, 0, 0, 1]], fake=logits)
    assert game_value(np.array([0.75, 0.25]), np.array([0.5, 0.5]), logits.sigmoid().numpy()) == pytest.approx(-loss)


def test_the_gan_exercise_is_worked_without_training():
    answer = hornbook.show("最优判别器", quiz=True, seed=1).answer
    p, q = (np.array(answer.inputs[name].split(), float) for name in ("p_data", "p_g"))
    assert answer.result["optimal_discriminator"] == pytest.approx(p / (p + q))
    assert len(answer.steps) == 2


def test_the_two_distributions_need_the_same_outcomes():
    with pytest.raises(hornbook.HornbookError, match="same outcomes"):
        hornbook.show("gan-game", p_data="1 1", p_g="1 1 1")


def test_a_discriminator_nears_the_optimum_against_a_fixed_generator(check_lesson):
    state = torch.get_rng_state()
    lesson = hornbook.show("gan-game", steps=2, modes="0 5 5 9", lang="zh")
    assert lesson.result["gap"]["against_fixed_generator"] < 0.05 < lesson.result["gap"]["in_play"]
    assert torch.equal(torch.get_rng_state(), state)
    check_lesson(lesson)


def test_latent_space_interpolates_between_the_two_codes(check_lesson):
    lesson = hornbook.show("latent-space", steps=2, code=2, a=3, b=8)
    result = lesson.result
    assert result["interpolation"] == pytest.approx(np.linspace(result["z_a"], result["z_b"], 5))
    assert "a typical 3 and a typical 8" in lesson.text()
    check_lesson(lesson)
