import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tokenizers
import torch
import transformers as hf
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import hornbook
from hornbook.data.text.sentence_encoder import read_pooling
from hornbook.engine.budget import Budget
from hornbook.engine.descent import Descent
from hornbook.errors import HornbookError
from hornbook.models.text.sentence_encoder import LinearProbe, SentenceEncoder
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.text.embedding import Embedder
from hornbook.tasks.text.settings import BERTClassifySettings, BERTFacts
from hornbook.tasks.text.sizing import tune_bert_classifier

pytestmark = pytest.mark.usefixtures("blank_reports")

WORDS = ["cat", "dog", "fox", "owl", "sees", "likes", "the", "a"]
TEXTS = ["the cat sees a dog", "", "an owl", "the fox likes the cat " * 5]
QUIET = {"task": "classify", "checks": 1, "device": "cpu", "quiet": True}


def publish(folder, pooling=None, modules=("Transformer", "Pooling", "Normalize"), layers=1):
    """A random BERT with XLM-R's special tokens. With a `pooling`, it is laid out as a sentence encoder."""
    vocabulary = {word: n for n, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *WORDS, "<mask>"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.add_special_tokens(["</s>"])
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": layers, "num_attention_heads": 2, "intermediate_size": 24}
    model = hf.BertModel(hf.BertConfig(vocab_size=16, max_position_embeddings=32, initializer_range=0.3, **sizes))
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    if pooling:
        paths = ["", "1_Pooling", "2_Normalize"]
        listed = [{"type": f"library.{kind}", "path": path} for kind, path in zip(modules, paths, strict=False)]
        (folder / "modules.json").write_text(json.dumps(listed))
        (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 12, "do_lower_case": false}')
        (folder / "1_Pooling").mkdir(exist_ok=True)
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    tokenizer.enable_truncation(12)
    return model.eval(), [torch.tensor([encoding.ids]) for encoding in tokenizer.encode_batch(TEXTS)]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    publish(folder, {"pooling_mode": "mean"})
    return folder


def labelled(count):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS, rng.integers(4, 10))) for _ in range(count)]
    return [(text, "yes" if "cat" in text else "no") for text in texts]


@pytest.mark.parametrize(
    ("pooling", "normalizes", "pool"),
    [
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, True, lambda x: x.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, False, lambda x: x[0]),
        ({"pooling_mode": "max"}, False, lambda x: x.amax(0)),
    ],
)
def test_embeddings_equal_those_of_transformers(tmp_path, pooling, normalizes, pool):
    theirs, rows = publish(tmp_path, pooling, ("Transformer", "Pooling", "Normalize")[: 2 + normalizes])
    expected = torch.stack([pool(theirs(ids).last_hidden_state[0]) for ids in rows]).detach()
    if normalizes:
        expected /= expected.norm(dim=1, keepdim=True)
    np.testing.assert_allclose(Embedder(hornbook.load(tmp_path, device="cpu").task)(TEXTS), expected, atol=1e-5)


def test_a_plain_bert_gives_its_last_four_layers(tmp_path):
    theirs, (ids, *_) = publish(tmp_path, layers=5)
    task = hornbook.load(tmp_path, device="cpu").task
    states = theirs(ids, output_hidden_states=True).hidden_states[-4:]
    expected = torch.cat([pooled for x in states for pooled in (x[:, 0], x.mean(1))], 1)
    padded = torch.nn.functional.pad(ids, (0, 3))
    torch.testing.assert_close(SentenceEncoder(task.model.body)(padded, torch.tensor([ids.size(1)])), expected)
    with pytest.raises(HornbookError, match="not a sentence encoder"):
        Embedder(task)


def test_what_would_be_pooled_wrongly_is_no_sentence_encoder(tmp_path):
    publish(tmp_path, {"pooling_mode": "mean"}, ("Transformer", "Pooling", "Dense"))
    assert read_pooling(tmp_path) is None
    publish(tmp_path, {"pooling_mode_mean_tokens": True, "pooling_mode_lasttoken": True})
    assert read_pooling(tmp_path) is None
    (tmp_path / "modules.json").write_text("[1]")
    with pytest.raises(HornbookError, match="not a sentence encoder that Hornbook can read"):
        hornbook.load(tmp_path)


def test_the_head_nears_logistic_regression_on_features_that_are_computed_once(encoder, monkeypatch):
    data = labelled(300)
    read = []
    features = LinearProbe.features
    monkeypatch.setattr(LinearProbe, "features", lambda *args: read.append(len(args[1])) or features(*args))
    run = hornbook.train("bert", data, val=[("a cat", "yes"), ("a dog", "no")], weights=encoder, **QUIET)
    train = run.parts[0]
    assert len(train) <= sum(read) <= len(train) + 8
    assert (run.settings["frozen"], run.settings["window"]) == (1, 12)

    x = scale(Embedder(hornbook.load(encoder).task)(train.texts).astype(float)) / 4
    expected = LogisticRegression(C=16).fit(x, train.labels).predict_proba(x)
    assert np.abs(hornbook.load(run.path).task.probabilities(train.texts) - expected).mean() < 0.05

    again = hornbook.train("bert", data, weights=run, steps=1, lr=0, frozen=1, **QUIET)
    assert torch.equal(again.model.head.weight, run.model.head.weight)
    with pytest.raises(HornbookError, match="Use --format onnx"):
        run.export("hf", "exported")


@pytest.mark.slow
def test_each_of_several_labels_is_learnt_as_well_as_it_would_be_alone(encoder):
    texts = [text for text, _ in labelled(300)]
    data = {"text": texts, "labels": [sorted(set(text.split())) for text in texts]}
    run = hornbook.train("bert", data, text="text", target="labels", threshold=0.5, weights=encoder, **QUIET)
    train = run.parts[0]
    x = scale(Embedder(hornbook.load(encoder).task)(train.texts).astype(float)) / 4
    expected = [LogisticRegression(C=8).fit(x, y).predict_proba(x)[:, 1] for y in run.task.classes.targets_of(train).T]
    assert np.abs(run.task.probabilities(train.texts) - np.transpose(expected)).mean() < 0.05


def test_a_head_on_long_texts_resumes_exactly_and_reads_no_text_again(encoder, monkeypatch):
    Path("long.txt").write_text("".join(f"__label__{label} {f'{text} ' * 7}\n" for text, label in labelled(80)))
    options = QUIET | {"weights": encoder, "steps": 6, "echo": 8, "batch_size": 16}
    whole = hornbook.train("bert", "long.txt", **options)
    assert any("enough to read only" in finding for finding in whole.record.findings)
    step = Descent.step
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Descent, "step", lambda self, number, progress: 1 / 0 if number else step(self, 0, progress))
        hornbook.train("bert", "long.txt", out="stopped", **options)
    saved, _ = hornbook.engine.folder.RunFolder(Path("stopped")).read_checkpoint()
    assert any(name.startswith("memory/") for name in saved)
    assert not any("body" in name for name in saved)
    np.testing.assert_equal(hornbook.resume("stopped", quiet=True).task.weights(), whole.task.weights())


@pytest.mark.slow
def test_a_learning_rate_asks_for_fine_tuning_which_transformers_loads(encoder):
    run = hornbook.train("bert", labelled(20), weights=encoder, lr=1e-3, steps=1, **QUIET)
    folder = run.export("hf", "exported")
    inputs = hf.AutoTokenizer.from_pretrained(folder)("a cat", "the dog", return_tensors="pt")
    expected = hf.AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits.softmax(1)
    np.testing.assert_allclose(run.task.probabilities(["a cat [SEP] the dog"]), expected.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("budget", "given", "has_head", "frozen"),
    [
        (Budget(45), {}, False, 12),
        (Budget(300), {}, False, 6),
        (Budget(), {}, False, 6),
        (Budget(45), {"lr": 1e-4}, False, 6),
        (Budget(45), {"frozen": 3}, False, 3),
        (Budget(45), {}, True, 6),
    ],
)
def test_too_short_a_time_for_fine_tuning_trains_the_head(budget, given, has_head, frozen):
    settings = BERTClassifySettings(layers=12, width=768, **given)
    tune_bert_classifier(settings, Scale(BERTFacts(175_000, 30_000, 7000, has_head), budget, 0.25, pretrained=True))
    assert settings.frozen == frozen


def test_watson_finds_by_meaning_and_keeps_the_vectors(encoder, monkeypatch):
    Path("docs.md").write_text(
        "".join(f"# {word}\nThe {word} has a name of {word[::-1]} kind.\n" for word in WORDS[:4])
    )
    clues = [{"clue": f"{word[::-1]} name", "answer": word} for word in WORDS[:4]]
    options = {"docs": "docs.md", "clues": clues}
    assert hornbook.ask("sees", **options)["candidates"] == []
    found = hornbook.ask("sees", encoder=encoder, **options)
    assert sorted(each["scores"]["meaning rank"] for each in found["candidates"]) == [0.25, 0.333, 0.5, 1]
    assert hornbook.ask("the", encoder=encoder, **options)["candidates"] == []
    monkeypatch.setattr("hornbook.verbs.ask_documents.embed_passages", None)
    assert hornbook.ask("sees", encoder=encoder, **options) == found


@pytest.mark.slow
def test_the_head_is_exported_with_its_tokenizer(encoder):
    run = hornbook.train("bert", labelled(40), weights=encoder, steps=9, **QUIET)
    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    tokenizer = tokenizers.Tokenizer.from_file("model.tokenizer.json")

    def answers(texts):
        ids, mask = np.array([(each.ids, each.attention_mask) for each in tokenizer.encode_batch(texts)]).swapaxes(0, 1)
        return session.run(None, {"input_ids": ids, "attention_mask": mask})

    prediction, probabilities = answers([*TEXTS[:3], ("a cat", "the dog")])
    texts = [*TEXTS[:3], "a cat [SEP] the dog"]
    assert prediction.tolist() == run.predict(texts)
    np.testing.assert_allclose(probabilities, run.task.probabilities(texts), atol=1e-5)
    with pytest.raises(Exception, match="out of data bounds"):
        answers(TEXTS[3:])
