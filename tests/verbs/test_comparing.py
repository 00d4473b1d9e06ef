import csv

import pytest

import hornbook
from hornbook import HornbookError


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
