import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hornbook.models.text.bert import BERT, BERTForClassification
from hornbook.models.text.masking import mask_tokens


def test_the_defaults_are_bert_base():
    with torch.device("meta"):
        model = BERTForClassification(BERT(), 2)
    assert sum(weight.numel() for part in (model.body, model.pool) for weight in part.parameters()) == 109_482_240


def test_tokens_are_masked_in_the_papers_shares():
    ids = np.full((2000, 42), 7)
    eligible = np.pad(np.ones((2000, 40), bool), ((0, 0), (1, 1)))
    inputs, masked = mask_tokens(ids, eligible, 4, 10_000, np.random.default_rng(0))
    assert (masked.sum(1) == 6).all()
    assert (inputs[~masked] == 7).all()
    assert [(inputs[masked] == token).mean() for token in (4, 7)] == pytest.approx([0.8, 0.1], abs=0.015)


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(0, 100))
def test_only_eligible_tokens_are_masked_and_at_least_one(eligible, seed):
    _, masked = mask_tokens(np.zeros((1, len(eligible)), int), np.array([eligible]), 4, 9, np.random.default_rng(seed))
    assert not (masked & ~np.array(eligible)).any()
    assert masked.any() == any(eligible)
