import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel

import hornbook
from hornbook.data.corpus import Corpus
from hornbook.data.tokens import fit_tokenizer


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

    prompt = torch.tensor([run.task.tokenizer.encode("the cat").tolist()])
    expected = theirs.generate(prompt, max_new_tokens=12, do_sample=False)[0].tolist()
    assert run.generate("the cat", n=12, temperature=0) == run.task.tokenizer.decode(expected)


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
    assert ids[0].tolist() == run.task.tokenizer.encode("the cat\nsees").tolist()
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(folder)(ids).logits, run.model(ids))
    assert hornbook.predict(folder, "the 猫") == pytest.approx(run.predict("the 猫"))
