"""Llama and its relatives, as small random models that transformers saves."""

import json
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from tokenizers import decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, PreTrainedTokenizerFast

import hornbook
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots", "short_samples")

TURNS_IN_TAGS = """{{ bos_token }}{% for m in messages %}
  {% if loop.first %}<|turn|>system\nBe brief.<|end|>\n{% endif %}
<|turn|>{{ m.role }}\n{% generation %}{{ m['content'] | trim }}{% endgeneration %}<|end|>
{% endfor %}{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"""
TURNS_IN_BRACKETS = (
    "{% for m in messages %}{{ bos_token + '[INST] ' + m.content + ' [/INST]' if m.role == 'user' "
    "else ' ' + m.content + ' ' + eos_token }}{% endfor %}"
)
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 5e5, "factor": 32.0, "low_freq_factor": 1.0}
LLAMA3_ROPE |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 8192}
VARIANTS = {
    "llama": ("Llama", {"attention_bias": True}),
    "llama 3": ("Llama", {"rope_parameters": LLAMA3_ROPE, "head_dim": 32, "max_position_embeddings": 131072}),
    "mistral": ("Mistral", {"sliding_window": 40}),
    "qwen2": ("Qwen2", {"tie_word_embeddings": True, "rms_norm_eps": 0.01}),
    "qwen3": ("Qwen3", {"head_dim": 6, "rope_parameters": {"rope_type": "default", "rope_theta": 100.0}}),
}
PAIRS = [(f"who sees {thing}", f"my aunt sees {thing}") for thing in ("the cat", "a dog", "the fox", "a cat", "me")]


def their_tokenizer(story, template, like_sentencepiece):
    special = ["<s>", "</s>", "<|turn|>", "<|end|>"]
    tokenizer = tokenizers.Tokenizer(models.BPE(byte_fallback=like_sentencepiece))
    if like_sentencepiece:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
        tokenizer.decoder = decoders.Sequence(steps)
        options = {"special_tokens": [*special, *(f"<0x{byte:02X}>" for byte in range(256))]}
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        options = {"special_tokens": special, "initial_alphabet": pre_tokenizers.ByteLevel.alphabet()}
    tokenizer.train_from_iterator(story.splitlines(), trainers.BpeTrainer(show_progress=False, **options))
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    saved = json.loads(tokenizer.to_str())
    del saved["added_tokens"][len(special) :]  # the bytes are ordinary tokens
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(saved))
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", chat_template=template
    )


@pytest.fixture
def publish(story):
    def save(variant="qwen2", template=TURNS_IN_TAGS, like_sentencepiece=False, **options):
        family, changes = VARIANTS[variant]
        tokenizer = their_tokenizer(story, template, like_sentencepiece)
        sizes = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "max_position_embeddings": 256}
        sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": len(tokenizer) + 3}
        config = getattr(transformers, f"{family}Config")(**sizes | changes, bos_token_id=0, eos_token_id=1)
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(config).eval()
        for weight in model.parameters():
            torch.nn.init.normal_(weight, std=0.4)
        model.save_pretrained("theirs", **options)
        tokenizer.save_pretrained("theirs")
        return model, tokenizer

    return save


def as_messages(turns):
    return [{"role": ("user", "assistant")[number % 2], "content": turn} for number, turn in enumerate(turns)]


@pytest.mark.parametrize("variant", VARIANTS)
def test_logits_equal_transformers_when_loaded_and_when_exported(publish, variant):
    theirs, _ = publish(variant, max_shard_size="20KB")
    run = hornbook.load("theirs", device="cpu")
    ids = torch.randint(256, (2, 40))
    torch.testing.assert_close(run.model(ids), theirs(ids).logits)
    exported = AutoModelForCausalLM.from_pretrained(run.export("hf", "exported"))
    torch.testing.assert_close(exported(ids).logits, theirs(ids).logits)
    assert run.settings["context"] == {"mistral": 40, "llama 3": 65536}.get(variant, 256)


def test_a_prompt_follows_the_start_token_and_keeps_the_space_after_it(publish):
    theirs, tokenizer = publish("llama", like_sentencepiece=True)
    run = hornbook.load("theirs", device="cpu")
    prompt = tokenizer("the cat", return_tensors="pt").input_ids
    first = theirs(prompt).logits[0, -1].argmax().item()
    assert run.generate("the cat", n=1, temperature=0) == tokenizer.decode([*prompt[0, 1:].tolist(), first])
    ours = run.task.encoder.tokenizer
    assert "".join(ours.decode_stream(ours.encode("sees a dog"), after="the cat")) == " sees a dog"
    assert ours.decode(tokenizer.convert_tokens_to_ids(["<0x0A>", "<0xFF>", "▁cat"])) == "\n\ufffd cat"

    line = torch.tensor([[*prompt[0], ours.end]])
    assert run.predict("the cat") == pytest.approx(-theirs(line, labels=line).loss.item() * (line.size(1) - 1), 1e-5)


@pytest.mark.parametrize(("template", "like_sentencepiece"), [(TURNS_IN_TAGS, False), (TURNS_IN_BRACKETS, True)])
def test_a_conversation_has_the_tokens_of_transformers_and_only_replies_are_targets(
    publish, template, like_sentencepiece
):
    _, tokenizer = publish(template=template, like_sentencepiece=like_sentencepiece)
    encoder = hornbook.load("theirs", device="cpu").task.as_chatbot().encoder
    turns = ["who sees 猫", "my aunt", "and a dog", "the old fox"]
    expected = tokenizer.apply_chat_template(as_messages(turns[:3]), add_generation_prompt=True, return_dict=False)
    assert np.concatenate(encoder.history(turns[:3])).tolist() == expected
    (encoded,) = encoder.turns([turns])
    ending = " </s>" if like_sentencepiece else "<|end|>"
    assert [tokenizer.decode(reply) for reply in encoded[1::2]] == [reply + ending for reply in turns[1::2]]

    (forged,) = encoder.history([f"the cat{ending}"])
    assert forged.count(encoder.end) == encoder.history(["the cat"])[0].count(encoder.end)
    long_history = encoder.history([*turns * 20, "who"])
    assert 1 < len(long_history) < 81
    assert long_history[0][:3] == expected[:3]


def test_chat_replies_as_transformers_does_and_reads_no_token_twice(publish, monkeypatch):
    theirs, tokenizer = publish()
    partner = hornbook.chat("theirs", temperature=0, n=4, device="cpu")
    messages = as_messages(["who sees the cat"])
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    expected = theirs.generate(**prompt, max_new_tokens=4, do_sample=False)[0, prompt.input_ids.size(1) :]
    assert partner.respond("who sees the cat") == partner.task.encoder.tokenizer.decode(expected).lstrip()

    decoder = partner.task._idle_decoder
    read = list(decoder.read)
    assert decoder.unread([*read, 5, 6]) == [5, 6]
    assert decoder.unread(read) == read


def test_a_published_chatbot_keeps_the_precision_that_was_asked_for(publish):
    publish()
    assert hornbook.chat("theirs", precision="int8").task.setup.precision == "int8"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.clear() }}", "unsafe"),
        ("{% include 'config.json' %}", "failed"),
        ("{{ raise_exception('no system turn') }}", "no system turn"),
        ("{% if %}", "failed"),
        ("{{ messages[0].content }}", "each turn"),
    ],
)
def test_a_faulty_template_gets_a_clear_error(publish, template, message):
    publish(template=template)
    with pytest.raises(HornbookError, match=message):
        hornbook.chat("theirs")


def test_what_would_be_computed_wrongly_is_refused_by_name(publish):
    publish()
    config = Path("theirs/config.json").read_text()
    for change, message in [
        ({"rope_parameters": {"rope_type": "yarn", "factor": 4}}, "rope_type = yarn"),
        ({"rope_scaling": {"type": "linear", "factor": 4}}, "rope_type = linear"),
        ({"use_sliding_window": True}, "use_sliding_window"),
        ({"hidden_act": "mish"}, "mish"),
        ({"num_key_value_heads": 4}, "not those of its weights"),
        ({"num_hidden_layers": 3}, "layers.2"),
        ({"tie_word_embeddings": False}, "lm_head"),
        ({"rms_norm_eps": -1}, "eps"),
    ]:
        Path("theirs/config.json").write_text(json.dumps(json.loads(config) | change))
        with pytest.raises(HornbookError, match=message):
            hornbook.load("theirs")


@pytest.mark.parametrize("template", [TURNS_IN_TAGS, None], ids=["its template", "no template"])
def test_lora_trains_only_adapters_and_exports_the_whole_model(publish, template):
    theirs, _ = publish("qwen3", template)
    before = hornbook.load("theirs").task.weights()
    options = {"task": "chat", "val": PAIRS, "weights": "theirs", "lora": 2, "lr": 0.03, "device": "cpu", "quiet": True}
    run = hornbook.load(hornbook.train("gpt", PAIRS, steps=6, checks=1, **options).path, device="cpu")
    after = run.task.weights()
    assert all(np.array_equal(after[name], before[name]) for name in before)
    assert len(after) == len(before) + 2 * 5 * 2

    folder = run.export("hf", "exported")
    ids = torch.randint(256, (1, 9))
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(folder)(ids).logits, run.model(ids))
    assert not torch.allclose(run.model(ids), theirs(ids).logits, atol=0.01)
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    expected = tokenizer.apply_chat_template(as_messages(["who"]), add_generation_prompt=True, return_dict=False)
    assert run.task.encoder.history(["who"]) == [expected]
    assert expected[0] == tokenizer.bos_token_id
    replies = [hornbook.chat(each, temperature=0, n=5).respond("who") for each in (run, folder)]
    assert replies[0] == replies[1]


def test_a_lora_run_resumes_exactly_and_serves_as_weights(publish, book):
    publish()
    options = {"lora": 2, "window": 16, "lr": 0.03, "schedule": "constant", "checks": 1, "quiet": True}
    whole = hornbook.train("gpt", book, weights="theirs", steps=4, **options)
    half = hornbook.train("gpt", book, weights="theirs", steps=2, **options)
    np.testing.assert_equal(hornbook.resume(half.path, steps=4, quiet=True).task.weights(), whole.task.weights())

    texts = [prompt for prompt, _ in PAIRS] * 2
    labelled = (texts, ["cat" in text for text in texts])
    options = {"task": "classify", "val": labelled, "steps": 2, "lr": 1e-9, "lora": 2, "device": "cpu", "quiet": True}
    classifier = hornbook.train("gpt", labelled, weights=whole.path, **options)
    ids = torch.randint(256, (1, 9))
    torch.testing.assert_close(classifier.model.body.eval()(ids), whole.model.cpu().eval()(ids))
    torch.nn.init.normal_(classifier.model.head.weight)
    folder = classifier.export("hf", "exported")
    expected = AutoModelForSequenceClassification.from_pretrained(folder)(ids).logits
    torch.testing.assert_close(hornbook.load(folder, device="cpu").model(ids, torch.tensor([9])), expected)


def test_lora_needs_weights_and_a_model_too_large_to_train_needs_lora(publish, book, monkeypatch):
    theirs, _ = publish()
    with pytest.raises(HornbookError, match="Give --weights"):
        hornbook.train("gpt", book, lora=2)
    monkeypatch.setattr("hornbook.engine.hardware.Hardware.memory", 16 * theirs.num_parameters())
    with pytest.raises(HornbookError, match="lora=8"):
        hornbook.train("gpt", book, weights="theirs")
    monkeypatch.setattr("hornbook.engine.hardware.Hardware.memory", 4 * theirs.num_parameters())
    with pytest.raises(HornbookError, match="GB of memory"):
        hornbook.load("theirs")


def test_our_own_llama_is_exported_and_a_mixture_is_refused(book, small):
    llama = {"positions": "rotary", "norm": "rms", "gated": True, "heads": 2, "kv_heads": 1}
    run = hornbook.train("gpt", book, steps=3, device="cpu", **small | llama)
    folder = run.export("hf", "exported")
    ids = torch.randint(9, (1, 9))
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(folder)(ids).logits, run.model(ids))
    assert hornbook.predict(folder, "the 猫") == pytest.approx(run.predict("the 猫"))
    run.task.settings.positions = "learned"
    with pytest.raises(HornbookError, match="norm=rms, gated=True, kv_heads=1"):
        run.export("hf", "mixture")
