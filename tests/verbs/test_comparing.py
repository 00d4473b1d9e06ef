import csv
import random
import re
import shlex
from pathlib import Path

import pytest

import hornbook
from hornbook import HornbookError
from hornbook.models import GPT

pytestmark = pytest.mark.usefixtures("short_samples")


def test_models_are_ranked_on_one_split_and_kept(book, cli):
    arguments = ["--steps=20", "--size=tiny", "--set=order=1,5", "--json"]
    race = cli("compare", book, "lstm", "ngram", *arguments).json
    assert [result["model"] for result in race["results"]] == ["ngram order=5", "lstm", "ngram order=1"]
    assert race["results"][-1]["metrics"]["loss"] == pytest.approx(race["baseline"]["loss"], abs=0.01)
    alone = hornbook.train("ngram", book, tokens="char", order=5, quiet=True)
    assert race["results"][0]["metrics"] == alone.metrics == hornbook.evaluate(race["results"][0]["run"])


def test_optimizers_race_on_one_plot_and_a_failure_is_ranked_last(book, small):
    race = hornbook.compare(book, "gpt", steps=30, optimizer=["sgd", "adamw"], lr=[0.01, 1e30], **small)
    assert [trial.name for trial in race.trials[:2]] == [f"gpt optimizer={name} lr=0.01" for name in ("adamw", "sgd")]
    with (race.path / "results.csv").open() as file:
        assert [row["bits_per_byte"] for row in csv.DictReader(file)][2:4] == ["diverged"] * 2
    plot = race.report.read_text(encoding="utf-8").split("<svg")[1]
    assert all(trial.name in plot for trial in race.trials[:2])
    assert all(f"{trial.name} (diverged)" in plot for trial in race.trials[2:])


def test_train_searches_within_the_training_part(book):
    """The validation text would choose order 1, since it follows none of the training text's patterns."""
    run = hornbook.train("ngram", book, val=["dog the fox a aunt sees"], order="1,3", quiet=True)
    assert run.settings["order"] == 3
    assert [tried["name"] for tried in run.record.search] == ["order=3", "order=1"]
    assert "--set order=1,3" in run.record.commands[0]
    assert "order=1" in run.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ordr": 2}, "Did you mean 'order'"),
        ({"folds": 3}, "one split"),
        ({"lr": "0,001"}, "0.001"),
        ({"width": 33, "heads": 2}, "heads"),
    ],
)
def test_a_mistake_is_found_before_any_training(book, tmp_path, options, message):
    with pytest.raises(HornbookError, match=message):
        hornbook.compare(book, "ngram", "gpt", **options)
    assert not (tmp_path / "runs").exists()


def test_the_built_in_sample_is_compared_on_and_the_printed_command_works(cli):
    race = cli("compare", "knn", "ridge", "--folds=2", "--set=k=1,5", "--json").json
    printed = re.search("(hornbook compare .*?)</pre>", Path(race["report"]).read_text("utf-8"))[1]
    again = cli(*shlex.split(re.sub("<.*?>", "", printed))[1:], "--json").json
    assert len(race["results"]) == 3
    assert [result["metrics"] for result in again["results"]] == [result["metrics"] for result in race["results"]]


def test_models_with_different_samples_are_not_ranked(cli):
    assert "different built-in samples" in cli("compare", "logistic", "bow").error


def test_a_gpt_without_its_causal_mask_does_not_rank_first(small):
    class Unmasked(GPT):
        def __init__(self, **settings):
            super().__init__(**settings)
            for block in self.blocks:
                block.attention.causal = False

    # Each random letter is written twice. So an honest model needs about 1 bit a letter, and no less.
    text = "".join(2 * letter for letter in random.Random(0).choices("abcd", k=4000))
    race = hornbook.compare([text], Unmasked, "gpt", steps=200, **small | {"window": 8, "batch_size": 32})
    assert [trial.name for trial in race.trials] == ["gpt", "Unmasked"]
    honest, unmasked = race.trials
    assert unmasked.history[-1]["train_loss"] < honest.history[-1]["train_loss"] / 2
    assert unmasked.metrics["bits_per_byte"] > 1
    assert "no causal mask" in (Path(unmasked.run) / "report.html").read_text("utf-8")


def test_a_diverging_descent_is_plotted_beside_the_others():
    race = hornbook.compare(None, "linear", solver="gd", lr=[0.6, 0.1], folds=2, quiet=True)
    assert [bool(result["metrics"]) for result in race.results] == [True, False]
    assert race.trials[1].history[-1]["train_loss"] > 100 * race.trials[1].history[0]["train_loss"]
    plot = race.report.read_text("utf-8").split("<svg")[1]
    assert "linear lr=0.1" in plot
    assert "linear lr=0.6 (diverged)" in plot


def test_the_curves_are_drawn_even_if_every_model_diverges(book, small):
    """The loss of the first grows but stays finite, and that of the second does not."""
    with pytest.raises(hornbook.TrainingFailed, match=r"report\.html"):
        hornbook.compare(book, "gpt", steps=10, optimizer="adamw", lr=[30, 1e30], out="race", **small)
    assert Path("race/report.html").read_text("utf-8").count("(diverged)") == 2
