import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbook


@pytest.mark.parametrize(("causal", "heads"), [(False, 1), (True, 1), (True, 2)])
def test_attention_equals_torchs(causal, heads):
    q, k, v = np.random.default_rng(0).normal(size=(3, 5, 4))
    split = [torch.tensor(each).unflatten(1, (heads, -1)).transpose(0, 1) for each in (q, k, v)]
    expected = torch.nn.functional.scaled_dot_product_attention(*split, is_causal=causal).transpose(0, 1).flatten(1)
    result = hornbook.show("attention", q=q, k=k, v=v, causal=causal, heads=heads).result
    np.testing.assert_allclose(result["output"], expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [({"q": "1 2 3"}, "dot product.*q is 1 × 3"), ({"v": "1; 2"}, "one value"), ({"heads": 3}, "must divide")],
)
def test_attention_teaches_the_shapes(values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show("attention", **values)


def test_attention_on_a_sentence_projects_its_words():
    lesson = hornbook.show("attention", sentence="我喜欢学习", causal=True)
    x, *matrices = (torch.tensor(each["values"]).double() for each in lesson.to_dict()["steps"][0]["matrices"])
    expected = torch.nn.functional.scaled_dot_product_attention(*(x @ w for w in matrices), is_causal=True)
    np.testing.assert_allclose(lesson.result["output"], expected, atol=1e-5)
    assert "not trained" in lesson.text()


def test_the_encoding_is_the_papers():
    expected = [wave(7 / divisor) for divisor in (1, 10, 100, 1000) for wave in (math.sin, math.cos)]
    assert hornbook.show("positional-encoding", position=7, width=8).result["encoding"] == pytest.approx(expected)


@pytest.mark.parametrize("sentence", ["dog bites man", "one for one", "猫追老鼠"])
def test_attention_tells_the_order_only_with_positions(sentence):
    result = hornbook.show("positional-encoding", sentence=sentence).result
    assert result["change_without_positions"] == 0
    assert result["change_with_positions"] > 0.1


def test_beam_search_finds_what_greedy_decoding_misses():
    lesson = hornbook.show("decoding")
    assert lesson.result["greedy"] == {"words": ["the", "cat", "sleeps"], "probability": pytest.approx(1 / 6)}
    assert lesson.result["beam"] == {"words": ["it", "rains"], "probability": pytest.approx(1 / 3)}
    assert "likelier than the greedy" in lesson.text()
    assert "just as likely" in hornbook.show("decoding", beam=1).text()


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_a_beam_that_drops_nothing_finds_the_likeliest_text(seed):
    p = np.random.default_rng(seed).dirichlet(np.full(3, 5), 3)
    ended = [p[0, 2], *(p[0, a] * p[a + 1, 2] for a in range(2))]
    cut_off = [p[0, a] * p[a + 1, b] for a, b in itertools.product(range(2), repeat=2)]
    result = hornbook.show("decoding", p=p, length=2, beam=5).result
    assert result["beam"]["probability"] == pytest.approx(max(ended + cut_off))


def test_the_temperature_divides_the_logits():
    result = hornbook.show("decoding", logits="1 3 0 2", temperature=2, top_k=3).result
    np.testing.assert_allclose(result["distribution"], torch.tensor([0.5, 1.5, -math.inf, 1]).softmax(0), atol=1e-6)


@settings(max_examples=15)
@given(st.lists(st.sampled_from("abcdef"), min_size=3, max_size=40))
def test_the_examples_of_pretraining_come_from_the_text(words):
    result = hornbook.show("pretraining", text=" ".join(words)).result
    assert result["gpt"] == {"input": words[:-1], "targets": words[1:]}
    restored = result["bert"]["input"]
    for position, target in zip(result["bert"]["positions"], result["bert"]["targets"], strict=True):
        restored[position] = target
    assert restored == words
    assert len(result["bert"]["targets"]) == max(1, round(0.15 * len(words)))


def test_one_pair_of_sentences_follows_and_one_does_not():
    (table,) = hornbook.show("pretraining", text="a b. c d. e f. g h.").to_dict()["steps"][2]["tables"]
    true, false = table["rows"]
    assert true == ["[CLS] a b [SEP] c d [SEP]", "yes"]
    assert false[0] != true[0]
    assert false[1] == "no"


@pytest.mark.parametrize("name", ["pretraining", "scaling"])
def test_too_little_training_claims_nothing(name, check_lesson):
    random_state = torch.get_rng_state()
    lesson = hornbook.show(name, steps=1)
    check_lesson(lesson)
    assert "Try more steps" in lesson.text()
    assert torch.equal(torch.get_rng_state(), random_state)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("positional-encoding", {"width": 5}, "must be even"),
        ("positional-encoding", {"sentence": "no no"}, "two different words"),
        ("decoding", {"p": "0.5 0.5"}, "p is square"),
        ("decoding", {"p": "1 1; 1 0"}, "add up to 1"),
        ("pretraining", {"text": "hello"}, "three words"),
    ],
)
def test_wrong_inputs_get_a_message_that_teaches(name, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(name, **values)
