"""Each kind of export, used by its own consumer in a venv with no Hornbook, gives what `predict` gives.

The consumers of pictures are the examples of docs/pictures/onnx.md. test_table_exports.py has the tables.
"""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

import hornbook
from hornbook.data.annotations import masks
from hornbook.data.annotations.shapes import sample_shapes
from hornbook.data.pose.figures import sample_figures

pytestmark = [pytest.mark.xdist_group("table exports"), pytest.mark.usefixtures("blank_plots")]

ROOT = Path(__file__).parent.parent.parent
SAVED = ROOT / "tests" / "verbs" / "format-1"
SECTIONS = (ROOT / "docs" / "pictures" / "onnx.md").read_text("utf-8").split("\n## ")[1:]
EXAMPLES = {section.partition("\n")[0]: re.search(r"```python\n(.*?)```", section, re.S)[1] for section in SECTIONS}
OPENING = EXAMPLES["Opening a file"]
QUICK = {"size": "tiny", "checks": 1, "quiet": True}
TEXTS = ["the cat sees my aunt", "my aunt paints a dog"]


@pytest.fixture
def consume(python):
    """Runs some code there, and gives the value of an expression."""

    def run(*code, value):
        start = "import importlib.util, json\nassert importlib.util.find_spec('hornbook') is None"
        end = f"print(json.dumps({value}, default=lambda array: array.tolist()))"
        printed = subprocess.check_output([python, "-E", "-c", "\n".join([start, *code, end])], text=True)
        return json.loads(printed.splitlines()[-1])

    return run


def export_with_picture(run, pixels, size):
    run.export("onnx", "model.onnx")
    Image.fromarray(pixels).resize(size).save("picture.png")


def test_a_classifier(consume):
    run = hornbook.load(SAVED / "resnet")
    export_with_picture(run, sample_shapes().images[0].source, (70, 50))
    found = consume(OPENING, value="session.run(None, {'pixels': rgb[None]})[0][0]")
    (row,) = run.predictions(["picture.png"]).rows()
    np.testing.assert_allclose(found, [row[f"probability_{name}"] for name in run.task.classes.names], atol=2e-3)


def test_a_segmenter(consume):
    run = hornbook.train("fcn", steps=40, scale=0, **QUICK)
    export_with_picture(run, sample_shapes().images[0].source, (70, 50))
    expected = run.predict("picture.png")
    assert len(np.unique(expected)) > 1
    assert (consume(OPENING, value="session.run(None, inputs)[0]") == expected).mean() > 0.99


@pytest.mark.parametrize("model", ["yolov2", "rcnn", "sppnet", "fast-rcnn", "faster-rcnn", "mask-rcnn"])
def test_a_detector(consume, model):
    """The picture has the input's own size. Resizing would change the order of weak boxes, and selective search's."""
    searches = model in ("rcnn", "sppnet", "fast-rcnn")
    few = {"proposals": 20, "search_size": 48} if searches else {}
    few |= {"svm_pictures": 8} if model in ("rcnn", "sppnet") else {}
    run = hornbook.train(model, steps=25, batch_size=4, aspect=1.5, confidence=0.01, most_boxes=8, **QUICK, **few)
    export_with_picture(run, sample_shapes().images[0].source, (run.task.frame.width, run.task.frame.height))
    code = [OPENING, EXAMPLES["Proposals"] if searches else "", EXAMPLES["Detectors"]]
    code += [EXAMPLES["Masks"] if model == "mask-rcnn" else "masks = []"]
    code += ["nothing = session.run(None, inputs | {'confidence': np.array(1, np.float32)})"]
    names, scores, boxes, pasted, counts = consume(*code, value="[names, scores, boxes, masks, [*map(len, nothing)]]")

    expected = run.predict("picture.png")
    assert names == [found["label"] for found in expected] != []
    np.testing.assert_allclose(scores, [found["score"] for found in expected], atol=1e-4)
    np.testing.assert_allclose(boxes, [found["box"] for found in expected], atol=0.01)
    assert set(counts) == {0}
    if model == "mask-rcnn":
        shape = np.shape(pasted)[1:]
        own = np.array([masks.decode(found["segmentation"], shape, shape) for found in expected], bool)
        assert (own & pasted).sum() > 0.9 * (own | pasted).sum() > 0


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("cpm", {"window": "box"}),
        ("cpm", {"window": "picture", "channels": 1}),
        ("openpose", {"confidence": 0.05}),
        ("ppn", {"confidence": 0.05}),
    ],
)
def test_a_pose_model(consume, model, settings):
    run = hornbook.train(model, steps=80, stages=2, hidden=16, batch_size=4, **QUICK, **settings)
    export_with_picture(run, sample_figures(1, seed=1).images[0].source, (150, 131))
    example = EXAMPLES["One person's pose" if model == "cpm" else "Everyone's pose"]
    people = np.array(sorted(consume(OPENING, example, value="people"), key=lambda one: -np.mean(one, 0)[2]))
    expected = np.array([np.reshape(person["keypoints"], (-1, 3)) for person in run.predict("picture.png")])
    assert len(people) == len(expected) > 0
    np.testing.assert_allclose(people[..., 2], expected[..., 2], atol=0.01)
    np.testing.assert_allclose(people[expected[..., 2] > 0], expected[expected[..., 2] > 0], atol=0.2)


@pytest.mark.parametrize("kind", ["align", "verify", "classify"])
def test_a_face_model(consume, kind):
    """The model that verifies has an aligner inside."""
    few = QUICK | {"steps": 30, "image_size": 32}
    run = hornbook.train("face-align", **few) if kind != "classify" else None
    if kind != "align":
        run = hornbook.train("face", task=kind, **few, **({"aligner": str(run.path)} if run else {}))
    run.task.settings.detector = "cascade"
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        export_with_picture(run, np.asarray(Image.open(file)), (256, 300))
    about, (face,) = consume(OPENING, EXAMPLES["Faces"], value="[about, faces]")

    (row,) = run.predictions(["picture.png"]).rows()
    if kind == "align":
        np.testing.assert_allclose(face[0], [row["prediction"][name] for name in about["landmarks"]], atol=0.5)
    elif kind == "verify":
        assert np.dot(face[0], row["prediction"]) > 0.995
        assert about["threshold"] == run.task.threshold()
    else:
        assert about["classes"][np.argmax(face[1])] == row["prediction"]
        assert max(face[1]) == pytest.approx(row["similarity"], abs=1e-3)


@pytest.mark.parametrize("name", ["ar", "lstm-forecast"])
def test_a_forecaster(consume, name):
    run = hornbook.load(SAVED / name)
    run.export("onnx", "model.onnx")
    hours = np.datetime64("2024-03-01T00:00:00") + 3600 * np.arange(200)
    demand = 70 + 9 * np.sin(np.arange(200) / 3.8)
    inputs = {"demand": [demand.tolist()], "time": [hours.astype(float).tolist()]}
    found = consume("import onnxruntime", value=f"onnxruntime.InferenceSession('model.onnx').run(None, {inputs})")
    np.testing.assert_allclose(found[0][0], run.predict([{"time": hours.astype(str), "demand": demand}]), rtol=1e-4)


@pytest.mark.parametrize("name", ["bow", "naive-bayes-classify-text", "lstm-classify", "lstm-tag"])
def test_a_classifier_or_a_tagger_of_text(consume, name):
    run = hornbook.load(SAVED / name)
    run.export("onnx", "model.onnx")
    tags = run.record.task == "tag"
    inputs = {"words": TEXTS[0].split()} if tags else {"text": TEXTS}
    found = consume("import onnxruntime", value=f"onnxruntime.InferenceSession('model.onnx').run(None, {inputs})")
    assert found[0] == run.predict(TEXTS[0] if tags else TEXTS)
    if not tags:
        np.testing.assert_allclose(np.max(found[1], 1), run.predictions(TEXTS).columns["probability"], atol=1e-5)


@pytest.mark.parametrize("name", ["bow", "lstm-classify", "naive-bayes-classify-text", "rnn-classify"])
def test_a_classifier_of_texts(consume, name):
    run = hornbook.load(SAVED / name)
    run.export("onnx", "model.onnx")
    texts = [*TEXTS, "", "Not BAD, not bad at all!", "a dull film. " * 200]
    session = "onnxruntime.InferenceSession('model.onnx')"
    classes, probabilities = consume("import onnxruntime", value=f"{session}.run(None, dict(text={texts}))")
    expected = run.predictions(texts).columns
    assert classes == expected["prediction"]
    np.testing.assert_allclose(np.max(probabilities, 1), expected["probability"], atol=1e-5)


def test_a_tagger(consume):
    run = hornbook.load(SAVED / "lstm-tag")
    run.export("onnx", "model.onnx")
    sentence = "They didn't see Ada's 3.5 fish."
    code = f"""
import onnxruntime, re
session = onnxruntime.InferenceSession("model.onnx")
words = re.findall(json.loads(session.get_modelmeta().custom_metadata_map["token_pattern"]), {sentence!r})
"""
    assert consume(code, value="session.run(None, dict(words=words))[0]") == run.predict(sentence)


def test_an_arpa_file_in_kenlm(consume, book):
    run = hornbook.train("ngram", book, tokens="word", order=3, quiet=True)
    run.export("arpa", "model.arpa")
    found = consume("import kenlm", value=f"[*map(kenlm.Model('model.arpa').score, {TEXTS})]")
    np.testing.assert_allclose(np.multiply(found, np.log(10)), run.predict(TEXTS), rtol=1e-4)


def test_word_vectors_in_gensim(consume):
    run = hornbook.load(SAVED / "skipgram")
    run.export("word2vec", "vectors.txt")
    vectors = "KeyedVectors.load_word2vec_format('vectors.txt')"
    nearest = f"{vectors}.most_similar(['cat', 'sees'], ['fox'])[0]"
    word, similarity = consume("from gensim.models import KeyedVectors", value=nearest)
    (row,) = run.predictions(["cat - fox + sees"]).rows()
    assert (word, similarity) == (row["prediction"], pytest.approx(row["similarity"], abs=1e-3))


def test_text_models_in_transformers(consume, book):
    """They share one process, since transformers takes long to import."""
    runs = {name: hornbook.load(SAVED / name) for name in ("bert-classify", "gpt-classify", "bert-pretrain")}
    runs["gpt"] = hornbook.train("gpt", book, tokens="bpe", steps=20, **QUICK)
    for name, run in runs.items():
        run.export("hf", name)
    code = f"""
from transformers import pipeline
classes = {{name: pipeline("text-classification", name)({TEXTS}) for name in ("bert-classify", "gpt-classify")}}
filled = pipeline("fill-mask", "bert-pretrain")("the [MASK] of a list")[0]["token_str"]
writer = pipeline("text-generation", "gpt")
written = writer("the cat", do_sample=False, max_new_tokens=3)[0]["generated_text"]
"""
    classes, filled, written = consume(code, value="[classes, filled, written]")
    for name, found in classes.items():
        expected = runs[name].predictions(TEXTS).columns
        assert [one["label"] for one in found] == list(map(str, expected["prediction"]))
        np.testing.assert_allclose([one["score"] for one in found], expected["probability"], atol=1e-3)
    assert filled in runs["bert-pretrain"].predict("the [MASK] of a list")
    assert written == runs["gpt"].generate("the cat", n=3, temperature=0)


def test_every_format_has_a_consumer_here():
    formats = {name for path in SAVED.glob("*/run.json") for name in hornbook.load(path.parent).task.exporters()}
    assert formats == {"onnx", "arpa", "word2vec", "hf"}
