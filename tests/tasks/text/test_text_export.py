import json
import re
from functools import cache

import numpy as np
import onnxruntime
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import hornbook
from hornbook.data.text.lexicon import Lexicon
from hornbook.data.text.splitting import split
from hornbook.data.tokens.chinese import segmented
from hornbook.engine.onnx_graph import Graph
from hornbook.files import normalised
from hornbook.tasks.text import string_graph
from hornbook.tasks.text.recurrent_export import _feature_ids

pytestmark = pytest.mark.usefixtures("blank_reports")

ALPHABET = "aZ9_ .,'\t\n\u3000\u00a0\0éẞİΣΣςΑʰ™½…ﬁＡ！送餐太慢のｶﾞㅋㅠ한กำ😀\u200b"
TEXTS = [
    "Not BAD, not bad at all!",
    "",
    "  ",
    "送餐太慢了，差评 OK",
    "ｇｏｏｄ cafe\u0301",
    "good film. " * 9,
    "never seen",
]
LABELLED = [{"text": f"{text} {n}", "label": f"class {n % 3}"} for n, text in enumerate(TEXTS * 6)]
TINY = {"dim": 4, "width": 4, "steps": 2, "checks": 1, "min_count": 1, "quiet": True}


def session_of(function, dtype, shape):
    graph = Graph()
    graph.output("y", function(graph.input("x", str, ["n"])), dtype, shape)
    session = onnxruntime.InferenceSession(graph.model().SerializeToString())
    return lambda strings: session.run(None, {"x": np.array(strings, object)})[0].tolist()


@cache
def splitter(tokens, lower):
    return session_of(lambda text: string_graph.split(text, tokens, lower), str, ["tokens"])


@pytest.mark.parametrize(("tokens", "lower"), [("word", True), ("char", False)])
@given(text=st.text(ALPHABET, max_size=12).map(normalised))
@example(text="Α.Σ. ΟΔΟΣ'Α Σ ㅋㅠ ｶﾞ Vie\u0323\u0302t")
def test_the_graph_cuts_a_text_as_python_does(tokens, lower, text):
    spaced = re.sub("[送餐太慢]+", lambda run: segmented(run[0]).strip(), text) if tokens == "word" else text
    assert splitter(tokens, lower)([spaced]) == split(text.lower() if lower else text, tokens)


def test_the_graph_finds_the_features_of_any_word():
    rng = np.random.default_rng(0)
    words = ["".join(ALPHABET[n] for n in rng.integers(len(ALPHABET), size=size % 9)) for size in range(300)]
    words += ["aaaaBBBB1111" * 4]
    lexicon = Lexicon.fit(words[::2], 9999, 1)
    ids = session_of(lambda x: _feature_ids(x, lexicon), np.int64, ["n", 6])
    assert ids(words) == lexicon.encode(words).tolist()


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("bow", {"weighting": "tfidf", "ngrams": 3, "tokens": "char"}),
        ("lstm", TINY | {"max_length": 6, "layers": 2, "tokens": "word"}),
        pytest.param("naive-bayes", {"weighting": "count", "tokens": "word"}, marks=pytest.mark.slow),
        pytest.param("bow", {"tokens": "word"}, marks=pytest.mark.slow),
        pytest.param("naive-bayes", {"tokens": "char"}, marks=pytest.mark.slow),
        pytest.param("lstm", TINY | {"max_length": 2, "gate": "hard-sigmoid"}, marks=pytest.mark.slow),
        pytest.param("rnn", TINY | {"max_length": 9, "bidirectional": False, "tokens": "char"}, marks=pytest.mark.slow),
    ],
)
def test_a_classifier_answers_as_predict_does(model, settings):
    run = hornbook.train(model, LABELLED, task="classify", text="text", **settings | {"quiet": True})
    for has_windows in (True, False)[: 1 + (model == "rnn")]:  # a run of an earlier release reads only both ends
        run.task.schema["windows"] = has_windows
        session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
        texts = [segmented(text) if settings.get("tokens") != "char" else text for text in TEXTS]
        prediction, probabilities = session.run(None, {"text": np.array(texts, object)})
        expected = run.predictions(TEXTS).columns
        assert prediction.tolist() == expected["prediction"]
        np.testing.assert_allclose(probabilities.max(1), expected["probability"], atol=1e-5)


def test_a_tagger_answers_as_predict_does_or_not_at_all():
    run = hornbook.train("lstm", task="tag", **TINY)
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    sentence = "They didn't see McCoy's 3.5 fish."
    words = re.findall(json.loads(session.get_modelmeta().custom_metadata_map["token_pattern"]), sentence)
    prediction, probabilities = session.run(None, {"words": np.array(words, object)})
    assert prediction.tolist() == run.predict(sentence)
    np.testing.assert_allclose(probabilities, run.task.probabilities([words]), atol=1e-5)
    with pytest.raises(Exception, match="out of data bounds"):
        session.run(None, {"words": np.array(["fish"] * 501, object)})
