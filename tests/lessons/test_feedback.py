import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import hornbook


def test_pseudo_labels_spread_as_worked_by_hand():
    """1 is A at 11/12, and 3 at 9/12. Then 6 has the distances 3 and 5, and 5/8 is below the threshold."""
    lesson = hornbook.show("半监督学习", points="0 1 3 6 11 12", threshold=0.7)
    assert lesson.result == {"labels": ["A", "A", "A", "?", "B", "B"], "rounds": 1}
    assert "3 → A (0.75)" in lesson.text()


def test_a_confidence_equal_to_the_threshold_is_not_above_it():
    assert hornbook.show("semi-supervised", points="0 1 5", labels="猫 ？ 狗").result["labels"] == ["猫", "?", "狗"]


def test_both_methods_beat_their_baselines_on_the_generated_data():
    result = hornbook.show("semi-supervised").result
    assert result["self_training_accuracy"] > result["supervised_accuracy"] + 0.2
    assert result["label_model_accuracy"] > result["majority_accuracy"] + 0.05
    np.testing.assert_allclose(result["accuracies"], [0.95, 0.85, 0.65, 0.6, 0.55], atol=0.05)


def test_self_training_that_does_not_help_says_so():
    assert "It did not help" in hornbook.show("semi-supervised", threshold=1).text()


def test_one_good_rule_outvotes_two_poor_ones():
    result = hornbook.show("弱监督学习", votes="A B B; ? B A", accuracies="0.9 0.6 0.6").result
    for_a = 0.9 * 0.4 * 0.4
    for_b = 0.1 * 0.6 * 0.6
    np.testing.assert_allclose(np.array(result["posterior"])[:, 0], [for_a / (for_a + for_b), 0.5])
    np.testing.assert_equal(result["majority"], [[0, 1], [0.5, 0.5]])


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-3, 3)), min_size=2, max_size=6), st.sampled_from([0.5, 1, 4]))
def test_rlhf_with_given_rewards_follows_the_papers_formulas(answers, beta):
    counts, rewards = np.array(answers).T
    result = hornbook.show("rlhf", counts=counts, rewards=rewards, beta=beta, preferences="B>A", tuning_steps=0).result
    weights = counts * np.exp(rewards / beta)
    np.testing.assert_allclose(result["optimal_policy"], weights / weights.sum())
    assert result["reward_loss"] == pytest.approx(-np.log(expit(rewards[1] - rewards[0])))
    assert result["dpo_loss"] == pytest.approx(result["reward_loss"])


def test_each_stage_of_rlhf_favours_a_better_answer():
    result = hornbook.show("人类反馈强化学习", steps=300).result
    assert [np.argmax(result[stage]) for stage in ("pretrained", "tuned", "policy")] == [3, 0, 1]
    np.testing.assert_allclose(result["policy"], result["optimal_policy"], atol=0.01)


def test_the_students_own_preferences_decide_and_the_penalty_restrains():
    values = {"answers": "好；很好；不好", "preferences": "c ＞ b ＞ a"}
    free, restrained = (hornbook.show("rlhf", beta=beta, **values).result for beta in (0.1, 5))
    assert np.argsort(free["rewards"]).tolist() == [0, 1, 2]
    assert np.argmax(free["policy"]) == 2
    assert restrained["kl"] < free["kl"] / 10


def test_updates_that_overshoot_are_named():
    assert "overshot" in hornbook.show("rlhf", beta=20).text()
    assert "overshot" not in hornbook.show("rlhf").text()


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("semi-supervised", {"points": "1 2 3", "labels": "A B"}, "3 points and 2 labels"),
        ("semi-supervised", {"labels": "A ? A"}, "2 to 5 classes"),
        ("semi-supervised", {"points": "1 2 3; 4 5 6"}, "rows of x and y"),
        ("semi-supervised", {"votes": "A B; A"}, "equally long"),
        ("semi-supervised", {"votes": "A B", "accuracies": "0.9"}, "one accuracy"),
        ("semi-supervised", {"accuracies": "1 0.6"}, "infinite"),
        ("rlhf", {"preferences": "A>A"}, "different answers"),
        ("rlhf", {"answers": "yes; no", "preferences": "C>A"}, "no answer C"),
        ("rlhf", {"answers": "yes; no", "counts": "1 2 3"}, "equally long"),
        ("rlhf", {"counts": "1 0"}, "above 0"),
    ],
)
def test_wrong_inputs_get_a_message_that_teaches(name, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(name, **values)
