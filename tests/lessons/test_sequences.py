import math

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import hornbook

SAM = "I am Sam. Sam I am. I do not like green eggs and ham."  # the corpus of Jurafsky and Martin's worked example


def test_bags_count_the_words_of_each_sentence():
    lesson = hornbook.show("word-vectors", text="Dog bites man. Man bites dog. Dog, dog!")
    assert lesson.result["bag_of_words"].tolist() == [[1, 1, 1], [1, 1, 1], [2, 0, 0]]
    assert '"dog bites man" and "man bites dog" have the same vector' in lesson.text()


@pytest.mark.parametrize(("text", "expected"), [("我喜欢学习。", "我 喜欢 学习"), ("我 喜 欢学习", "我 喜 欢学习")])
def test_chinese_is_cut_into_words_unless_it_has_spaces(text, expected):
    assert hornbook.show("word-vectors", text=text).result["vocabulary"] == expected.split()


@pytest.mark.parametrize(("model", "sources", "target"), [("cbow", [0, 2], 1), ("skipgram", [1], 0)])
def test_a_word2vec_update_follows_autograd(model, sources, target):
    v, u = np.random.default_rng(0).normal(size=(2, 5, 3))
    result = hornbook.show("word-vectors", text="a b c d e", centre="b", negatives="d e", v=v, u=u, lr=0.3).result[
        model
    ]
    h = torch.tensor(v[sources].mean(0), requires_grad=True)
    outputs = torch.tensor(u, requires_grad=True)
    labels = torch.tensor([1, 0, 0], dtype=torch.float64)
    loss = F.binary_cross_entropy_with_logits(outputs[[target, 3, 4]] @ h, labels, reduction="sum")
    loss.backward()
    v[sources] -= 0.3 * h.grad.numpy()
    assert result["loss"] == pytest.approx(loss.item())
    np.testing.assert_allclose(result["v"], v)
    np.testing.assert_allclose(result["u"], u - 0.3 * outputs.grad.numpy())


def test_bigrams_give_the_textbooks_example():
    result = hornbook.show("ngram", text=SAM, sentence="I am Sam").result
    assert result["probabilities"] == pytest.approx([2 / 3, 2 / 3, 1 / 2, 1 / 2])
    assert (result["probability"], result["perplexity"]) == pytest.approx((1 / 9, math.sqrt(3)))


def test_smoothing_makes_an_unseen_bigram_possible():
    lesson = hornbook.show("ngram", text=SAM, sentence="Sam am")
    assert (lesson.result["probability"], lesson.result["perplexity"]) == (0, math.inf)
    assert '"sam am" was never seen' in lesson.text()
    smoothed = hornbook.show("ngram", text=SAM, sentence="Sam am", k=1).result
    assert smoothed["probabilities"] == pytest.approx([2 / 14, 1 / 13, 2 / 13])


@pytest.mark.parametrize("n", [1, 2, 3])
def test_kneser_ney_equals_the_model_that_is_trained(n):
    from hornbook.models import NGram

    model = NGram(4, n, end=3).fit([0, 1, 3, 1, 0, 2, 3, 0, 1, 3])
    result = hornbook.show("ngram", text="a b. b a c. a b.", sentence="c a b", n=n, smoothing="kneser-ney").result
    np.testing.assert_allclose(result["probabilities"], np.exp(model.log_probs([2, 0, 1, 3])), rtol=1e-5)


def run_torchs(module, x, state=None, **weights):
    """Each keyword is the suffix of a layer in torch's names, with that layer's W, U and b."""
    with torch.no_grad():
        for suffix, (W, U, b) in weights.items():
            for name, value in {"weight_ih": W, "weight_hh": U, "bias_ih": b, "bias_hh": 0 * b}.items():
                getattr(module.double(), f"{name}_{suffix}").copy_(torch.tensor(value))
        return module(torch.tensor(x), state)


def test_the_rnns_equal_torchs():
    x, w, u = np.random.default_rng(0).normal(size=(3, 3, 3))
    result = hornbook.show("rnn", x=x, w=w, u=u, b="1 0 -1").result
    first = (w, u, np.array([1, 0, -1]))
    second, backward = (result["weights"][name].values() for name in ("second", "backward"))
    np.testing.assert_allclose(result["states"], run_torchs(nn.RNN(3, 3), x, l0=first)[0])
    np.testing.assert_allclose(result["deep"], run_torchs(nn.RNN(3, 3, 2), x, l0=first, l1=second)[0])
    both, _ = run_torchs(nn.RNN(3, 3, bidirectional=True), x, l0=first, l0_reverse=backward)
    np.testing.assert_allclose(result["bidirectional"], both)


def test_the_lstm_equals_torchs():
    x, w, u, b = np.random.default_rng(0).normal(size=(4, 4, 1))
    result = hornbook.show("lstm-gates", x=x, w=w, u=u, b=b, h0=0.5, c0=2).result
    state = tuple(torch.tensor([[[0.5]], [[2]]], dtype=torch.float64))
    h, (_, c) = run_torchs(nn.LSTM(1, 1), x, state, l0=(w, u, b[:, 0]))
    np.testing.assert_allclose(result["h"], h[:, 0])
    assert result["c"][-1] == pytest.approx(c.item())


def test_the_cell_remembers_until_its_forget_gate_closes():
    lesson = hornbook.show("lstm-gates")
    assert lesson.result["c"][-1] == pytest.approx(math.tanh(0.8), abs=0.05)
    assert "Most of it is kept" in lesson.text()
    forgetful = hornbook.show("lstm-gates", b="-5 0 0 -5")
    assert forgetful.result["kept"] == pytest.approx(0.5**5)
    assert "is forgotten" in forgetful.text()


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("word-vectors", {"centre": "king"}, "not among these: the dog"),
        ("word-vectors", {"v": "1 2"}, "a row for each of the 6 words"),
        ("word-vectors", {"text": "a. b. c."}, "no context"),
        ("ngram", {"sentence": "?"}, "has 0 words"),
        ("ngram", {"k": 2, "smoothing": "none"}, "belongs to add-k"),
        ("rnn", {"w": "1 2; 3 4", "u": "1"}, "u must be 2 × 2, not 1 × 1"),
        ("rnn", {"x": "1", "sentence": "a"}, "not both"),
        ("lstm-gates", {"w": "1 2"}, "a row for each of i, f, g and o"),
        ("lstm-gates", {"read": 9}, "from 1 to 6"),
    ],
)
def test_wrong_inputs_get_a_message_that_teaches(name, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(name, **values)
