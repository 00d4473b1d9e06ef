import numpy as np
import pytest
import torch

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
