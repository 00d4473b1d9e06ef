import json
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel

import hornbook
from hornbook.data.language.corpus import Corpus
from hornbook.data.tokens import fit_tokenizer
from hornbook.data.tokens.published import read_gpt2_tokenizer
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots", "short_samples")


@pytest.fixture
def theirs(story, tmp_path):
    torch.manual_seed(0)
    tokenizer = fit_tokenizer("bpe", Corpus.of([story]))
    sizes = {"vocab_size": len(tokenizer), "n_positions": 24, "n_embd": 16, "n_layer": 2, "n_head": 4}
    model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=None, eos_token_id=None)).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.4)
    model.save_pretrained(tmp_path / "gpt2")
    (tmp_path / "gpt2" / "tokenizer.json").write_text(tokenizer.to_json(), encoding="utf-8")
    return model


def test_gpt_equals_transformers_on_copied_weights(theirs):
    run, ids = hornbook.load("gpt2", device="cpu"), torch.randint(256, (3, 24))
    torch.testing.assert_close(run.model(ids), theirs(ids).logits)

    prompt = torch.tensor([run.task.encoder.tokenizer.encode("the cat").tolist()])
    expected = theirs.generate(prompt, max_new_tokens=12, do_sample=False)[0].tolist()
    assert run.generate("the cat", n=12, temperature=0) == run.task.encoder.tokenizer.decode(expected)


def test_published_weights_are_fine_tuned(theirs, book):
    before = hornbook.evaluate("gpt2", book)["loss"]
    run = hornbook.train("gpt", book, weights="gpt2", steps=30, lr=0.01, quiet=True)
    assert run.settings["width"] == 16
    assert run.metrics["loss"] < before - 1


@pytest.mark.parametrize("tokens", ["char", "bpe"])
def test_transformers_loads_an_export(book, small, tokens):
    run = hornbook.train("gpt", book, steps=5, tokens=tokens, device="cpu", **small)
    folder = run.export("hf", "exported")
    ids = AutoTokenizer.from_pretrained(folder)("the cat\nsees", return_tensors="pt").input_ids
    assert ids[0].tolist() == run.task.encoder.tokenizer.encode("the cat\nsees").tolist()
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(folder)(ids).logits, run.model(ids))
    assert hornbook.predict(folder, "the 猫") == pytest.approx(run.predict("the 猫"))


def changed(name, **changes):
    path = Path("gpt2", name)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


def test_other_spellings_of_its_settings_and_its_added_tokens_are_obeyed(theirs):
    changed("config.json", activation_function="gelu_pytorch_tanh", n_inner=64)
    ids = torch.randint(256, (1, 24))
    torch.testing.assert_close(hornbook.load("gpt2", device="cpu").model(ids), theirs(ids).logits)
    added = {str(theirs.config.vocab_size): {"content": "<|endoftext|>", "special": True}}
    changed("tokenizer_config.json", added_tokens_decoder=added)
    text = "the cat<|endoftext|> sees\n\n a dog"
    assert (
        read_gpt2_tokenizer(Path("gpt2")).encode(text).tolist() == AutoTokenizer.from_pretrained("gpt2")(text).input_ids
    )


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("config.json", {"layer_norm_epsilon": 1e-6}),
        ("config.json", {"scale_attn_weights": False}),
        ("config.json", {"add_cross_attention": True}),
        ("config.json", {"tokenizer_class": "BertTokenizer"}),
        ("tokenizer_config.json", {"add_prefix_space": True}),
    ],
)
def test_a_setting_that_is_not_obeyed_is_refused_by_name(theirs, file, change):
    changed(file, **change)
    with pytest.raises(HornbookError, match=next(iter(change))):
        hornbook.load("gpt2")


@pytest.mark.slow
def test_a_large_gpt_decodes_from_16_bit_weights_unless_float32_is_asked_for(theirs, monkeypatch):
    monkeypatch.setattr("hornbook.tasks.language.inference.LARGE_MODEL", 0)
    expected = theirs(torch.tensor([[5, 6, 7]])).logits[0, -1].detach().numpy()
    logits = {name: hornbook.load("gpt2", device="cpu", precision=name).task.new_decoder() for name in (None, "fp32")}
    errors = {name: abs(next_logits([5, 6, 7]) - expected).max() for name, next_logits in logits.items()}
    assert errors["fp32"] < 1e-5 < errors[None] < 1e-3


def test_int8_is_refused_where_it_would_not_be_used(theirs, book, cli):
    run = hornbook.train("ngram", book, quiet=True)
    assert "only for generating text" in cli("generate", run.path, "--precision", "int8").error
    assert "for the CPU" in cli("generate", "gpt2", "--precision", "int8", "--device", "cuda").error
    assert "--precision" in cli("chat", "eliza", "--precision", "int8").error
    assert "int8" in cli("train", "gpt", book, "--precision", "int8").error
