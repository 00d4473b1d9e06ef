import io
import json
import os
from pathlib import Path

import pytest
import safetensors.torch
import torch
import transformers as hf
from local_hub import serving, use_as_hub

import hornbook
from hornbook.data.hub import WEIGHTS
from hornbook.data.language.corpus import Corpus
from hornbook.data.tokens.published import read_bert_tokenizer
from hornbook.data.tokens.wordpiece import WordPieceTokenizer, bert_tokenizer
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")

OLD_SETTINGS = ("_size", "_layers", "_heads", "_act", "max_position_embeddings")
SMALL = {"layers": 2, "width": 16, "steps": 4, "checks": 1, "device": "cpu", "quiet": True}


@pytest.fixture
def publish(story):
    def save(kind):
        torch.manual_seed(0)
        tokenizer = WordPieceTokenizer.fit(Corpus.of([story]), 60, 2)
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 24}
        model = kind(hf.BertConfig(vocab_size=len(tokenizer) + 3, max_position_embeddings=24, **sizes)).eval()
        for weight in model.parameters():
            torch.nn.init.normal_(weight, std=0.4)
        model.save_pretrained("bert")
        Path("bert/tokenizer.json").write_text(tokenizer.to_json(), encoding="utf-8")
        return model

    return save


@pytest.mark.parametrize("old_names", [False, True])
def test_bert_equals_transformers_on_copied_weights(publish, old_names):
    theirs = publish(hf.BertForPreTraining)
    if old_names:
        stored = safetensors.torch.load_file("bert/model.safetensors")
        renamed = {
            n.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): t for n, t in stored.items()
        }
        safetensors.torch.save_file(
            {name: tensor.clone() for name, tensor in renamed.items()}, "bert/model.safetensors"
        )
    ours, ids, segments = (
        hornbook.load("bert", device="cpu").model,
        torch.randint(50, (3, 24)),
        torch.randint(2, (3, 24)),
    )
    expected = theirs(ids, token_type_ids=segments)
    words, follows = ours(ids, segments)
    torch.testing.assert_close(words, expected.prediction_logits[:, 1:].flatten(0, 1))
    torch.testing.assert_close(follows, expected.seq_relationship_logits)

    real = torch.arange(24) < torch.tensor([[24], [3], [10]])
    torch.testing.assert_close(
        ours.body(ids, attention_mask=real)[real], theirs.bert(ids, real).last_hidden_state[real]
    )


def as_first_published(model, form):
    """Lay the folder out as the first BERTs and most Chinese ones are."""
    vocabulary = json.loads(Path("bert/tokenizer.json").read_bytes())["model"]["vocab"]
    config = json.loads(Path("bert/config.json").read_bytes())
    files = {"vocab.txt": "".join(f"{token}\n" for token in sorted(vocabulary, key=vocabulary.get)).encode()}
    files["config.json"] = json.dumps({key: config[key] for key in config if key.endswith(OLD_SETTINGS)}).encode()
    tensors = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in model.state_dict(keep_vars=True).items()
    }

    def saved(names):
        if "safetensors" in form:
            return safetensors.torch.save({name: tensors[name].detach().clone() for name in names})
        file = io.BytesIO()
        torch.save({name: tensors[name] for name in names}, file, _use_new_zipfile_serialization="index" in form)
        return file.getvalue()

    if "index" not in form:
        return files | {form: saved(tensors)}
    stem, suffix, *_ = form.split(".")
    shards = {name: f"{stem}-{number % 2 + 1}-of-2.{suffix}" for number, name in enumerate(tensors)}
    files |= {shard: saved([name for name in shards if shards[name] == shard]) for shard in set(shards.values())}
    return files | {form: json.dumps({"metadata": {}, "weight_map": shards}).encode()}


@pytest.mark.parametrize("form", WEIGHTS)
def test_an_old_bert_is_fetched_and_equals_transformers(publish, form, monkeypatch, tmp_path):
    with serving() as hub:
        use_as_hub(hub.url, monkeypatch, tmp_path)
        hub.files = as_first_published(publish(hf.BertForPreTraining), form)
        run = hornbook.load("someone/old-bert", device="cpu")
    theirs = hf.BertForPreTraining.from_pretrained(run.path)
    ids = hf.BertTokenizer.from_pretrained(run.path)("The cat sees 猫", return_tensors="pt").input_ids
    assert run.task.encoder.tokenizer.encode_each(["The cat sees 猫"]) == ids[:, 1:-1].tolist()
    words, follows = run.model(ids, torch.zeros_like(ids))
    torch.testing.assert_close(words, theirs(ids).prediction_logits[0, 1:])
    torch.testing.assert_close(follows, theirs(ids).seq_relationship_logits)


def test_no_code_of_a_pickle_is_run(publish):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    publish(hf.BertModel)
    Path("bert/model.safetensors").unlink()
    with pytest.raises(HornbookError, match="has no weights"):
        hornbook.load("bert")
    torch.save({"weight": MakesAFolder()}, "bert/pytorch_model.bin")
    with pytest.raises(HornbookError, match="runs no code"):
        hornbook.load("bert")
    assert not Path("made").exists()
    torch.save([torch.ones(1)], "bert/pytorch_model.bin")
    with pytest.raises(HornbookError, match="damaged"):
        hornbook.load("bert")


def test_a_vocabulary_that_notepad_saved_keeps_its_ids():
    hf.BertConfig().save_pretrained("bert")
    Path("bert/vocab.txt").write_bytes("\r\n".join([*VOCABULARY[:5], "\u2028", "##\u2028", "中"]).encode("utf-8-sig"))
    tokenizer = read_bert_tokenizer(Path("bert"), 20)
    assert tokenizer.encode_each(["中"]) == [[7]]
    assert tokenizer.tokens([0, 5, 6]) == ["[PAD]", "\u2028", "##\u2028"]


def test_a_bert_without_heads_serves_only_as_weights(publish):
    theirs = publish(hf.BertModel)
    with pytest.raises(HornbookError, match="without its layer for masked words"):
        hornbook.predict("bert", "the [MASK]")
    run = hornbook.train("bert", task="classify", weights="bert", frozen=1, steps=3, device="cpu", quiet=True)
    for block, unchanged in enumerate([True, False]):
        before = theirs.encoder.layer[block].intermediate.dense.weight
        assert torch.equal(run.model.body.blocks[block].feed_forward.linear1.weight, before) == unchanged
    assert torch.equal(run.model.body.tokens.weight, theirs.embeddings.word_embeddings.weight)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hidden_act": "relu"}, "hidden_act = relu is not supported"),
        ({"hidden_size": None}, "hidden_size in config.json must be"),
        ({"num_hidden_layers": 3}, "layer.2.* is missing"),
        ({"intermediate_size": 32}, "do not fit"),
    ],
)
def test_another_kind_of_bert_is_refused(publish, change, message):
    publish(hf.BertForMaskedLM)
    config = Path("bert/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(HornbookError, match=message):
        hornbook.load("bert")


def loaded(kind, run):
    folder = run.export("hf", "exported")
    model, report = kind.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    return model, hf.AutoTokenizer.from_pretrained(folder)


def test_transformers_fills_a_mask_as_we_do(book):
    run = hornbook.train("bert", book, **SMALL)
    model, tokenizer = loaded(hf.AutoModelForPreTraining, run)
    chances = model(**tokenizer("The [MASK] sees", return_tensors="pt")).prediction_logits[0, 2].softmax(0)
    for source in (run, hornbook.load("exported")):
        (row,) = source.predictions(["The [MASK] sees"]).rows()
        assert row["probability"] == pytest.approx(chances.max().item(), rel=1e-4)
        assert row["prediction"] == f"The {tokenizer.decode(chances.argmax())} sees"
    with pytest.raises(HornbookError, match="is taken"):
        run.export("hf", "exported")


def test_transformers_classifies_a_pair_as_we_do():
    run = hornbook.train("bert", task="classify", **SMALL)
    model, tokenizer = loaded(hf.AutoModelForSequenceClassification, run)
    chances = model(**tokenizer("The film", "was good", return_tensors="pt")).logits[0].softmax(0)
    (row,) = run.predictions(["The film [SEP] was good"]).rows()
    assert row["probability"] == pytest.approx(chances.max().item(), abs=1e-6)
    assert row["prediction"] == model.config.id2label[int(chances.argmax())]


def test_transformers_tags_first_pieces_as_we_do():
    run, words = hornbook.train("bert", task="tag", **SMALL), ["We", "parking", "today"]
    model, tokenizer = loaded(hf.AutoModelForTokenClassification, run)
    encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    firsts = [encoded.word_ids().index(word) for word in range(3)]
    assert firsts[2] > 3
    expected = model(**encoded).logits[0, firsts].softmax(1)
    torch.testing.assert_close(torch.from_numpy(run.task.probabilities([words])), expected)
    assert hornbook.predict("exported", "We parking today") == run.predict("We parking today")


def changed(name, **changes):
    path = Path("bert", name)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


VOCABULARY = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "cafe",
    "café",
    "Cafe",
    "Café",
    "中",
    "文",
    "##文",
    "<",
    ">",
]


@pytest.mark.parametrize("only_vocabulary", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"do_lower_case": False},
        {"do_lower_case": False, "strip_accents": True, "tokenizer_class": "BertTokenizerFast"},
        {"do_lower_case": True, "strip_accents": False},
        {"tokenize_chinese_chars": False},
        {"added_tokens_decoder": {"14": {"content": "<new>", "normalized": True, "special": False}}},
    ],
)
def test_a_text_is_cut_as_transformers_cuts_it(settings, only_vocabulary):
    hf.BertConfig().save_pretrained("bert")
    if only_vocabulary:
        Path("bert/vocab.txt").write_text("\n".join(VOCABULARY) + "\n", "utf-8")
    else:  # it lower-cases and keeps accents, whatever the settings say
        bert_tokenizer({token: number for number, token in enumerate(VOCABULARY)}).save("bert/tokenizer.json")
    changed("tokenizer_config.json", **settings)
    text = "Café cafe [MASK] 中文 <NEW> <new>"
    expected = hf.AutoTokenizer.from_pretrained("bert")(text, add_special_tokens=False).input_ids
    assert read_bert_tokenizer(Path("bert"), 20).encode_each([text]) == [expected]


def test_a_fine_tuned_run_keeps_the_case_of_its_origin(publish):
    publish(hf.BertModel)
    changed("tokenizer_config.json", do_lower_case=False)
    run = hornbook.train("bert", task="classify", weights="bert", steps=1, device="cpu", quiet=True)
    for folder in (run.path, run.export("hf", "exported")):
        tokenizer = hornbook.load(folder).task.encoder.tokenizer
        assert tokenizer.encode_each(["The"]) == [[tokenizer.unknown]] != tokenizer.encode_each(["the"])


@pytest.mark.parametrize(
    "settings", [{"tokenizer_class": "BertJapaneseTokenizer"}, {"mask_token": "<mask>"}, {"split_special_tokens": True}]
)
def test_another_kind_of_tokenizer_is_refused(settings):
    hf.BertConfig().save_pretrained("bert")
    changed("tokenizer_config.json", **settings)
    with pytest.raises(HornbookError, match=next(iter(settings))):
        read_bert_tokenizer(Path("bert"), 20)


def test_an_output_matrix_of_its_own_is_refused(publish):
    publish(hf.BertForMaskedLM)
    stored = safetensors.torch.load_file("bert/model.safetensors")
    stored["cls.predictions.decoder.weight"] = stored["bert.embeddings.word_embeddings.weight"] + 1
    safetensors.torch.save_file({name: tensor.clone() for name, tensor in stored.items()}, "bert/model.safetensors")
    with pytest.raises(HornbookError, match="differs from its token embedding"):
        hornbook.load("bert")


def test_a_published_classifier_predicts_by_its_own_names_and_keeps_its_head(publish):
    theirs = publish(hf.BertForSequenceClassification)
    changed("config.json", id2label={"0": "positive", "1": "negative"})
    run = hornbook.load("bert", device="cpu")
    chances = theirs(torch.tensor(run.task.encoder.encode(["the cat"]).rows.values[None])).logits[0].softmax(0)
    torch.testing.assert_close(torch.from_numpy(run.task.probabilities(["the cat"]))[0], chances)
    assert run.predict("the cat") == ["positive", "negative"][chances.argmax()]

    texts = [("the cat", "negative"), ("a dog", "positive")] * 2
    tuned = hornbook.train("bert", texts, val=texts, task="classify", weights="bert", steps=1, lr=0, quiet=True)
    assert tuned.task.schema["classes"] == ["negative", "positive"]
    torch.testing.assert_close(torch.from_numpy(tuned.task.probabilities(["the cat"]))[0], chances.flip(0))


def test_a_published_model_of_several_labels_gives_the_sigmoids_of_transformers(publish):
    publish(hf.BertForSequenceClassification)
    changed("config.json", problem_type="multi_label_classification")
    hornbook.load("bert").adjust(threshold=0.25).export("hf", "again")
    for folder, threshold in (("bert", 0.5), ("again", 0.25)):
        theirs = hf.pipeline("text-classification", folder, top_k=None)(["the cat"])[0]
        (row,) = hornbook.load(folder).predictions(["the cat"]).rows()
        assert [row[f"probability_{each['label']}"] for each in theirs] == pytest.approx(
            [each["score"] for each in theirs], abs=1e-5
        )
        assert row["prediction"] == [each["label"] for each in theirs if each["score"] >= threshold]


def test_a_head_that_gives_a_score_is_refused_by_name(publish):
    publish(hf.BertForSequenceClassification)
    changed("config.json", id2label={"0": "x"})
    with pytest.raises(HornbookError, match=r"a score.*--weights"):
        hornbook.predict("bert", "the cat")
