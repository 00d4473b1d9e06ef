import pytest

import hornbook

pytestmark = pytest.mark.usefixtures("blank_reports")


def test_a_classifier_names_the_words_that_its_sample_lacks(cli):
    run = hornbook.train("bow", quiet=True)
    assert "does not know these words: hate, it, 差." in cli("predict", run.path, "I hate it! 差").err
    assert cli("predict", run.path, "The film was GOOD.").err == ""


def test_a_language_model_names_those_of_its_prompt(cli):
    run = hornbook.train("ngram", order=2, quiet=True)
    assert "these words: queen." in cli("generate", run.path, "--prompt", "the queen", "-n", 3).err


@pytest.mark.parametrize(("model", "task"), [("transformer", "translate"), ("lstm", "tag"), ("gpt", "chat")])
def test_the_other_tasks_on_text_do_too(cli, model, task):
    run = hornbook.train(model, task=task, size="tiny", steps=1, quiet=True)
    assert "these words: zebra." in cli("predict", run.path, "zebra").err


def test_a_model_of_the_users_own_data_does_not_speak_of_a_sample(cli, book):
    run = hornbook.train("ngram", book, quiet=True)
    assert "sample" not in cli("predict", run.path, "the queen").err
