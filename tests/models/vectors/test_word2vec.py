import numpy as np
import pytest
import torch
from torch.nn import functional as F

from hornbook.models.vectors.negative_sampling import cbow_step, skipgram_step
from hornbook.models.vectors.word2vec import SkipGram
from hornbook.models.vectors.word_vectors import WordVectors


@pytest.mark.parametrize(("step", "examples"), [(cbow_step, [[1, 2, 1]]), (skipgram_step, [[1], [2], [1]])])
def test_a_step_is_that_of_autograd_on_the_papers_loss(step, examples):
    ours = np.random.default_rng(0).normal(0, 0.4, (2, 6, 20))
    v, u = (torch.tensor(matrix, requires_grad=True) for matrix in ours)
    centre = 0
    negatives = [3, 5, 3]
    total = 0.0
    for inputs in examples:
        h = v[inputs].mean(0)
        loss = -F.logsigmoid(u[centre] @ h) - F.logsigmoid(-u[negatives] @ h).sum()
        gradient_v, gradient_u = torch.autograd.grad(loss, [v, u])
        v.data -= 0.1 * gradient_v * len(inputs)  # each input gets the whole gradient of the mean
        u.data -= 0.1 * gradient_u
        total += loss.item()

    assert step(*ours, [1, 2, 1], centre, negatives, lr=0.1) == pytest.approx(total)
    np.testing.assert_allclose(ours, torch.stack([v, u]).detach())


def test_negatives_follow_the_three_quarter_power_and_frequent_words_are_subsampled(monkeypatch):
    rng = np.random.default_rng(0)
    counts = np.array([8100, 1600, 300])
    model = SkipGram(list("abc"), sample=0.01)
    model.initialise(counts, rng)
    monkeypatch.setattr(model, "train_windows", lambda ids, radii, negatives, lr: (ids, negatives))
    ids, negatives = model.train(np.repeat(np.arange(3, dtype=np.int32), counts), 0, rng)
    shares = np.bincount(negatives.ravel()) / negatives.size
    np.testing.assert_allclose(shares, counts**0.75 / (counts**0.75).sum(), atol=0.02)
    np.testing.assert_allclose(np.bincount(ids), [1000, 500, 273], rtol=0.15)


def test_a_relation_is_a_difference_of_vectors():
    points = {"man": (1, 0, 0), "Woman": (1, 1, 0), "king": (1, 0, 1), "queen": (1, 1, 1), "pear": (-1, 0, 0)}
    vectors = WordVectors(list(points), np.array(list(points.values()), np.float32))
    assert [word for word, _ in vectors.nearest(["KING", "woman"], ["man"])] == ["queen", "pear"]
    assert vectors.solve_analogies([["man", "woman", "king"], ["king", "man", "queen"]]) == ["queen", "Woman"]
    assert vectors.nearest(["man"], count=1) == [("Woman", pytest.approx(0.5**0.5))]
