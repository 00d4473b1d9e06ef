"""Learning with few labels: self-training beside the labels alone, and the label model beside the majority vote."""

import statistics
import tempfile
from pathlib import Path

import polars as pl
import race

import hornbook

RULES = Path(__file__).parent / "rules"
TITANIC = race.DATA / "tables/titanic/train.csv"
SEEDS = range(3)


def _red_wine():
    frame = pl.read_csv(race.DATA / "tables/wine-quality/winequality-red.csv", separator=";", infer_schema_length=None)
    return frame.with_columns(quality=pl.when(pl.col("quality") >= 6).then(pl.lit("good")).otherwise(pl.lit("poor")))


def _accuracies(data, model, name, values, **settings):
    """For each value of the setting `name`, the mean accuracy over the seeds and the five folds of each."""
    scores = {value: [] for value in values}
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as out:
            ranking = hornbook.compare(data, model, set={name: values, **settings}, seed=seed, out=out, quiet=True)
        by_name = {trial.name: trial.metrics["accuracy"] for trial in ranking.trials}
        for value in values:
            scores[value].append(by_name[f"{model} {name}={value}"])
    return [statistics.fmean(scores[value]) for value in values]


def self_training():
    """Accuracy when all but a few training labels are hidden."""
    for name, data, target, labels in [
        ("penguins", race.DATA / "tables/penguins/penguins.csv", "species", 6),
        ("penguins", race.DATA / "tables/penguins/penguins.csv", "species", 15),
        ("Titanic", TITANIC, "Survived", 30),
        ("red wine", _red_wine(), "quality", 30),
    ]:
        alone, with_pseudo_labels = _accuracies(data, "self-training", "rounds", [0, 10], target=target, labels=labels)
        yield {"data": name, "labels": labels, "the labels alone": alone, "self-training": with_pseudo_labels}


def label_model():
    """Accuracy of logistic regression that has learnt from the rules' labels only."""
    for name, data, target, way in [
        ("titanic", TITANIC, "Survived", "confusion"),
        ("red-wine", _red_wine(), "quality", "accuracy"),
        ("waimai", race.DATA / "text/waimai/test.csv", "label", "confusion"),
    ]:
        rules = str(RULES / f"{name}.txt")
        majority, weighted = _accuracies(data, "label-model", "combine", ["majority", way], target=target, rules=rules)
        yield {"data": name, "combine": way, "majority vote": majority, "label model": weighted}


if __name__ == "__main__":
    race.main(self_training, label_model)
