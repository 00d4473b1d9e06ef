import json
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from PIL import Image

import hornbook

pytestmark = pytest.mark.usefixtures("blank_plots")

HELPERS = runpy.run_path(str(Path(__file__).with_name("mixed_table.py")))
TABLE = HELPERS["mixed_table"](120)
NEW = HELPERS["awkward_rows"]()
FEATURES = list(NEW)
CASES = [
    ("logistic", "dear", {"class_weight": "balanced", "missing": "age:7+南"}),
    ("svm", "band", {"recall": 0.9, "positive": "2"}),
    ("perceptron", "dear", {"calibrate": False, "max_iter": 5}),
    ("naive-bayes", "band", {}),
    ("naive-bayes", "dear", {"likelihood": "multinomial", "columns": "extras+remark"}),
    ("knn", "dear", {"k": 4, "columns": "district+extras", "miss_cost": 3}),  # most distances are tied
    ("knn", "price", {"k": 3, "distance": "manhattan", "votes": "distance", "columns": "district+age"}),
    ("knn", "price", {"k": 3, "distance": "cosine", "votes": "distance"}),
    ("boosting", "band", {"trees": 4, "calibrate": False}),
    ("boosting", "price", {"trees": 12, "components": 2}),
    ("ensemble", "band", {"members": "extra-trees trees=4", "calibrate": False}),
    ("ensemble", "price", {"members": "extra-trees trees=4"}),
    ("ridge", "price", {"scale": "shared"}),
    ("kmeans", None, {"k": 3}),
    ("pca", None, {"whiten": True}),
    ("gaussian", None, {}),
]


def exported(run):
    path = hornbook.export(run.path, "onnx", "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


@pytest.mark.parametrize(("model", "target", "settings"), CASES)
def test_the_file_predicts_as_the_run_does(model, target, settings):
    data = TABLE[[*FEATURES, target]] if target else TABLE[FEATURES]
    run = hornbook.train(model, data, target=target, quiet=True, split="random", **settings)
    session = exported(run)
    inputs = HELPERS["onnx_inputs"](NEW, [each.name for each in session.get_inputs()])
    found = dict(zip([each.name for each in session.get_outputs()], session.run(None, inputs), strict=True))
    expected = run.task.predict([NEW], None).columns
    if target in ("dear", "band"):
        assert found["prediction"].tolist() == expected["prediction"]
        classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
        if "scores" not in found:
            wanted = [expected[f"probability_{name}"] for name in classes]
            np.testing.assert_allclose(found["probabilities"].T, wanted, atol=1e-6)
    else:
        for name, values in found.items():
            np.testing.assert_allclose(values, expected[name], rtol=1e-5, atol=1e-8)


def test_the_file_says_what_form_each_input_must_have():
    sizes = np.arange(30) % 7
    frame = pd.DataFrame({"prediction": [f"{size} kg" for size in sizes], "rate": [f"{n % 9}%" for n in range(30)]})
    session = exported(hornbook.train("linear", frame.assign(y=2.0 * sizes), quiet=True))
    forms = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    assert forms["prediction"] == "number in kg"
    assert "45% is 0.45" in forms["rate"]
    assert session.run(None, {"prediction": [3.0], "rate": [0.05]})[0] == pytest.approx([6])


def test_pictures_go_in_as_bytes():
    pixels = np.random.default_rng(0).integers(256, size=(20, 6, 6, 3), dtype=np.uint8)
    for number, picture in enumerate(pixels):
        Path(f"photos/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(f"photos/{number % 2}/{number}.png")
    run = hornbook.train("logistic", "photos", quiet=True)
    prediction, _ = exported(run).run(None, {"picture": pixels[:2]})
    assert prediction.tolist() == run.predict(["photos/0/0.png", "photos/1/1.png"])


def test_boosting_exports_the_mean_targets_of_a_large_category():
    shops = np.random.default_rng(0).integers(50, size=300)
    frame = pd.DataFrame({"town": [f"town {shop}" for shop in shops], "y": shops % 7 + 0.5})
    run = hornbook.train("boosting", frame, trees=5, quiet=True)
    towns = ["town 3", "town 48", "elsewhere"]
    (found,) = exported(run).run(None, {"town": towns})
    assert run.task.model.kept_.size == 0
    assert found == pytest.approx(run.predict({"town": towns}))
