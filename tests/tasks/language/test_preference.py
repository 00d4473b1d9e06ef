import signal
from contextlib import suppress

import numpy as np
import pytest

import hornbook
from hornbook.data.language.preferences import read_preferences
from hornbook.engine.loop import Loop
from hornbook.tasks.language.preference_scoring import plain_rules

pytestmark = pytest.mark.usefixtures("blank_plots")

SMALL = {"layers": 1, "width": 32, "checks": 1, "lr": 0.02, "quiet": True}


def test_dpo_learns_the_preferences_with_no_reward_model():
    run = hornbook.train("rlhf", method="dpo", steps=50, **SMALL)
    assert run.metrics["accuracy"] > 0.75
    assert run.metrics["kl"] > 0
    assert "reward_accuracy" not in run.metrics
    assert not any(name.startswith("reward_model") for name in run.task.weights())
    (answer,) = run.predict(["Where is my red hat"])
    assert answer.startswith("Gladly")
    assert hornbook.chat(run, temperature=0).respond("Where is my red hat") == answer


def test_the_reference_is_the_chatbot_of_weights_and_never_changes():
    chatbot = hornbook.train("gpt", task="chat", steps=2, **SMALL)
    run = hornbook.train("rlhf", weights=chatbot, steps=4, batch_size=4, quiet=True)
    assert run.record.settings["sft"] == 0
    before = chatbot.task.weights()
    after = run.task.weights()
    np.testing.assert_equal({name: after[f"reference.{name}"] for name in before}, before)
    assert not np.array_equal(after["policy.tokens.weight"], before["tokens.weight"])
    assert hornbook.load(run.export("hf", "exported")).task.weights().keys() == before.keys()

    extended = hornbook.resume(run, steps=6, quiet=True).task.weights()
    assert {name.partition(".")[0] for name in after if not np.array_equal(after[name], extended[name])} == {"policy"}


def test_a_run_that_is_stopped_in_its_last_stage_resumes_exactly(monkeypatch):
    whole = hornbook.train("rlhf", steps=8, batch_size=2, **SMALL)
    step = Loop._step

    def interrupted(loop):
        step(loop)
        if loop.state.step == 7:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Loop, "_step", interrupted)
    with suppress(KeyboardInterrupt):
        hornbook.train("rlhf", steps=8, batch_size=2, out="run", **SMALL)
    np.testing.assert_equal(hornbook.resume("run", quiet=True).task.weights(), whole.task.weights())


def test_long_pairs_are_cut_and_a_policy_that_was_not_updated_scores_as_chance():
    pairs = [(f"{word} " * 30, f"{word} yes " * 30, "no") for word in ("red", "green", "blue", "black", "white")]
    run = hornbook.train("rlhf", pairs, steps=1, window=8, **SMALL)
    assert any("pairs are cut" in note for note in run.record.notes)
    assert (run.metrics["accuracy"], run.metrics["kl"], run.record.baseline["accuracy"]) == (0.5, 0, 1)


def test_the_rules_of_length_count_a_tie_as_half():
    data = read_preferences([("a", "long", "no"), ("b", "long", "no"), ("c", "no", "long"), ("d", "so", "no")])
    assert list(plain_rules(data).values()) == [0.5, 0.625, 0.375]


def test_what_cannot_work_is_refused():
    with pytest.raises(hornbook.HornbookError, match="beta above 0"):
        hornbook.train("rlhf", method="dpo", beta=0)
    with pytest.raises(hornbook.HornbookError, match="must be a gpt, not rnn"):
        hornbook.train("rlhf", weights=hornbook.train("rnn", steps=1, width=8, quiet=True))
