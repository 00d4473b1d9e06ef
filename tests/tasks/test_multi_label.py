import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn import linear_model, metrics, naive_bayes
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

import hornbook
from hornbook.errors import HornbookError
from hornbook.models import LogisticRegression, MultinomialNB
from hornbook.models.text.one_vs_rest import OneVsRest
from hornbook.tasks.common.logits import classification_loss
from hornbook.tasks.common.multi_label import multi_label_metrics, validation_metrics
from hornbook.tasks.common.thresholds import threshold_for_f1

COLOURS = ["red", "green", "blue"]


def label_sets(count, seed):
    rng = random.Random(seed)
    return [[name for name in COLOURS if rng.random() < 0.4] for _ in range(count)]


def texts(name="texts.jsonl", count=100, seed=0):
    """Each text names its labels, among other words."""
    rng = random.Random(seed + 100)
    records = []
    for labels in label_sets(count, seed):
        words = [*labels, *("".join(rng.choices("abcdefgh", k=2)) for _ in range(6))]
        records.append({"text": " ".join(rng.sample(words, len(words))), "tags": labels})
    Path(name).write_text("\n".join(map(json.dumps, records)))
    return name


def pictures(count=80):
    """A channel is bright where its colour is a label. The table has a yes/no column for each."""
    rng = np.random.default_rng(0)
    lines = [",".join(["file", *COLOURS])]
    for number, labels in enumerate(label_sets(count, 0)):
        is_on = np.isin(COLOURS, labels).astype(int)
        Image.fromarray((rng.integers(120, size=(8, 8, 3)) + 130 * is_on).astype(np.uint8)).save(f"{number}.png")
        lines.append(",".join(map(str, [f"{number}.png", *is_on])))
    Path("pictures.csv").write_text("\n".join(lines))
    return "pictures.csv"


def random_scores(seed):
    rng = np.random.default_rng(seed)
    true = rng.random((40, 4)) < [0.5, 0.3, 0.1, 0.2]
    true[0] = True
    return true, ((rng.random(true.shape) + 0.3 * true) / 1.5 + 0.06).round(1)


@pytest.mark.parametrize("seed", range(3))
def test_metrics_and_the_loss_are_those_of_scikit_learn(seed):
    true, scores = random_scores(seed)
    predicted = scores > 0.5
    assert multi_label_metrics(true, predicted, scores) == pytest.approx(
        {
            "micro_f1": metrics.f1_score(true, predicted, average="micro"),
            "macro_f1": metrics.f1_score(true, predicted, average="macro"),
            "average_precision": metrics.average_precision_score(true, scores),
            "micro_precision": metrics.precision_score(true, predicted, average="micro"),
            "micro_recall": metrics.recall_score(true, predicted, average="micro"),
            "exact_match": metrics.accuracy_score(true, predicted),
        }
    )
    loss = pytest.approx(true.shape[1] * metrics.log_loss(true.ravel(), scores.ravel()))
    assert classification_loss(torch.tensor(scores).logit(), torch.tensor(true)).item() == loss
    assert validation_metrics(true, scores)["loss"] == loss


@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_has_the_best_f1_on_scikit_learns_curve(seed):
    true, scores = (array.ravel() for array in random_scores(seed))
    precision, recall, _ = metrics.precision_recall_curve(true, scores)
    best = np.max(2 * precision * recall / (precision + recall))
    assert metrics.f1_score(true, scores >= threshold_for_f1(scores, true, usual=0.99)) == pytest.approx(best)
    assert threshold_for_f1(true * 0.8, true, usual=0.5) == threshold_for_f1(scores, np.zeros_like(true), 0.5) == 0.5


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (LogisticRegression(tol=1e-8), linear_model.LogisticRegression(tol=1e-8)),
        (MultinomialNB(), naive_bayes.MultinomialNB()),
    ],
)
def test_one_against_the_rest_is_scikit_learns(ours, theirs):
    true, counts = random_scores(0)
    expected = OneVsRestClassifier(theirs).fit(counts, true).predict_proba(counts)
    with_an_absent_label = np.pad(true, ((0, 0), (0, 1)))
    probabilities = OneVsRest(ours).fit(counts, with_an_absent_label).predict_proba(counts)
    assert probabilities == pytest.approx(np.column_stack([expected, np.full(40, 1 / 42)]), abs=1e-4)


def test_a_bag_of_words_through_the_verbs(cli):
    run = hornbook.train("bow", texts(), val=texts("val.jsonl", 30, seed=1), ngrams=1, quiet=True)
    assert run.metrics["micro_f1"] > 0.95 > 0.7 > run.record.baseline["micro_f1"]
    assert "By label" in run.report.read_text("utf-8")
    (row,) = cli("predict", run.path, "red aa blue bb", "--json").json["predictions"]
    assert sorted(row["prediction"]) == ["blue", "red"]
    assert row["probability"] == sorted([row["probability_blue"], row["probability_red"]], reverse=True)
    assert hornbook.load(run.path).adjust(threshold=1).predict("red") == []
    shares = hornbook.inspect(run, "green aa").result
    (row,) = run.predictions(["green aa"]).rows()
    assert 1 / (1 + np.exp(-shares["score"])) == pytest.approx(row["probability_green"])

    later = (["red aa", "blue green", "aa bb"], [["Red", "pink"], ["blue"], []])
    binarizer = MultiLabelBinarizer().fit([[*COLOURS, "pink"]])
    true = binarizer.transform([["red", "pink"], ["blue"], []])
    expected = metrics.f1_score(true, binarizer.transform(run.predict(later[0])), average="macro")
    assert run.evaluate(later)["macro_f1"] == pytest.approx(expected)
    assert {row[0] for row in hornbook.preview("texts.jsonl").sections[-1].rows} == {*COLOURS}


@pytest.mark.parametrize(("model", "options"), [("naive-bayes", {}), ("lstm", {"steps": 3, "size": "tiny"})])
def test_the_validation_set_plays_no_part_in_the_thresholds(model, options, blank_reports):
    runs = [hornbook.train(model, texts(), val=texts("val.jsonl", 20, seed), quiet=True, **options) for seed in (1, 2)]
    assert runs[0].task.schema["thresholds"] == runs[1].task.schema["thresholds"] != [0.5] * 3


def test_a_model_of_one_class_refuses_several_labels_and_a_threshold(blank_reports):
    single = (["red aa", "blue bb"] * 5, ["red", "blue"] * 5)
    with pytest.raises(HornbookError, match="label_separator=;"):
        hornbook.train("bow", single, val=(["red blue", "aa"], [["red", "blue"], ["red"]]), quiet=True)
    with pytest.raises(HornbookError, match="threshold is for data with several labels"):
        hornbook.train("bow", single, threshold=0.3, quiet=True)


def test_pictures_learn_their_labels(blank_plots):
    run = hornbook.train("resnet", pictures(), steps=25, width=8, stages=2, mirror=False, threshold=0.5, quiet=True)
    assert run.metrics["micro_f1"] > 0.9
    assert hornbook.load(run.path).evaluate() == pytest.approx(run.metrics)
    assert "thresholds" not in run.task.schema


@pytest.mark.slow
def test_a_frozen_backbone_learns_labels_and_exports_its_sigmoid():
    import onnxruntime

    first = hornbook.train("resnet", pictures(), steps=25, width=8, stages=2, quiet=True)
    run = hornbook.train("resnet", "pictures.csv", weights=first, frozen=2, patience=5, steps=40, quiet=True)
    assert run.metrics["average_precision"] > 0.95
    files = [Path(f"{number}.png") for number in range(20)]
    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    probabilities, predicted = session.run(None, {"pixels": np.stack([np.asarray(Image.open(file)) for file in files])})
    names = run.task.classes.names
    rows = run.predictions(files).rows()
    expected = np.array([[row[f"probability_{name}"] for name in names] for row in rows])
    assert probabilities == pytest.approx(expected, abs=1e-3)
    assert [list(np.array(names)[row]) for row in predicted] == [sorted(row["prediction"]) for row in rows]
    shown = hornbook.inspect(run, files[0]).result["probabilities"]
    assert shown == pytest.approx(sorted(expected[0], reverse=True), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["rnn", "bert", "gpt"])
def test_each_network_learns_the_labels_of_texts_and_resumes(model, blank_reports):
    run = hornbook.train(model, texts(count=300), steps=120, size="tiny", quiet=True)
    assert run.metrics["micro_f1"] > 0.9
    loaded = hornbook.load(run.path if model == "rnn" else run.export("hf", "exported"))
    assert loaded.evaluate(texts("more.jsonl", seed=1)) == pytest.approx(run.evaluate("more.jsonl"), abs=1e-4)
    assert hornbook.resume(run.path, steps=122, quiet=True).metrics["average_precision"] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "options"), [("bow", {}), ("naive-bayes", {}), ("lstm", {"steps": 20, "size": "tiny", "max_length": 4})]
)
def test_the_onnx_file_of_a_text_classifier_has_its_sigmoid_and_thresholds(model, options, blank_reports):
    import onnxruntime

    run = hornbook.train(model, texts(), quiet=True, **options)
    given = ["red", "aa blue bb cc dd ee green ff", ""]
    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    predicted, probabilities = session.run(None, {"text": np.array(given, object)})
    assert probabilities == pytest.approx(run.task.probabilities(given), abs=1e-4)
    assert [list(np.array(run.task.classes.names)[row]) for row in predicted] == list(map(sorted, run.predict(given)))


@pytest.mark.slow
def test_a_server_answers_with_lists_of_labels(blank_reports):
    from fastapi.testclient import TestClient

    from hornbook.verbs.serve_app import application

    run = hornbook.train("naive-bayes", texts(), threshold=0.5, quiet=True)
    inputs = ["red blue", "green", "aa"]
    with application(run) as app, TestClient(app) as client:
        answer = client.post("/predict", json={"inputs": inputs}).json()
    assert answer["predictions"] == run.predictions(inputs).rows()


@pytest.mark.slow
def test_auto_and_compare_rank_by_average_precision():
    run = hornbook.auto(texts(count=200), time="30s", quiet=True)
    verdict = run.record.auto["verdict"]
    assert (verdict["score"], verdict["baseline"]) == (run.metrics["micro_f1"], run.record.baseline["micro_f1"])
    assert verdict["beats_baseline"]
    assert not any(trial["failure"] for trial in run.record.search)
    assert hornbook.compare("texts.jsonl", "bow", "naive-bayes", quiet=True).metric == "average_precision"
