import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from hornbook.kernels.attention import fused_attention
from hornbook.models.layers.attention import attention, attention_weights
from hornbook.models.layers.transformer import KeyValueCache, PostNormBlock, TransformerBlock, record_attention

MASK = torch.arange(5) < torch.tensor([[5], [2], [3]])


def block(norm_first=True, **options):
    torch.manual_seed(0)
    kind = TransformerBlock if norm_first else PostNormBlock
    made = kind(8, 2, activation="relu", dropout=0.0, d_ff=12, **options)
    for weight in made.parameters():
        nn.init.normal_(weight, std=0.4)
    return made.eval()


def torchs(ours):
    """The same weights in torch's own encoder or decoder layer."""
    cross = hasattr(ours, "cross")
    kind = nn.TransformerDecoderLayer if cross else nn.TransformerEncoderLayer
    layer = kind(8, 2, 12, 0.0, batch_first=True, norm_first=not isinstance(ours, PostNormBlock))
    layer.linear1, layer.linear2, layer.norm1 = (
        ours.feed_forward.linear1,
        ours.feed_forward.linear2,
        ours.attention_norm,
    )
    layer.norm2, layer.norm3 = ours.cross_norm if cross else ours.feed_forward_norm, ours.feed_forward_norm
    attentions = [(layer.self_attn, [ours.attention.qkv], ours.attention.out)]
    if cross:
        attentions.append((layer.multihead_attn, [ours.cross.q, ours.cross.kv], ours.cross.out))
    for theirs, inputs, theirs.out_proj in attentions:
        theirs.in_proj_weight.data = torch.cat([part.weight for part in inputs])
        theirs.in_proj_bias.data = torch.cat([part.bias for part in inputs])
    return layer


@pytest.mark.parametrize("norm_first", [False, True])
def test_an_encoder_block_equals_torchs(norm_first):
    ours, x = block(causal=False, norm_first=norm_first), torch.randn(3, 5, 8)
    torch.testing.assert_close(ours(x, attention_mask=MASK), torchs(ours)(x, src_key_padding_mask=~MASK))


@pytest.mark.parametrize("norm_first", [False, True])
def test_a_decoder_block_equals_torchs(norm_first):
    ours, x, source = block(causal=True, cross=True, norm_first=norm_first), torch.randn(3, 4, 8), torch.randn(3, 5, 8)
    theirs = torchs(ours)(x, source, torch.ones(4, 4).triu(1).bool(), memory_key_padding_mask=~MASK)
    torch.testing.assert_close(ours(x, source=source, source_mask=MASK), theirs)


@pytest.mark.parametrize("causal", [False, True])
def test_the_definition_equals_torchs(causal):
    q, k, v = torch.randn(3, 2, 4, 9, 8, dtype=torch.float64)
    torch.testing.assert_close(attention(q, k, v, causal), F.scaled_dot_product_attention(q, k, v, is_causal=causal))


@pytest.mark.parametrize(
    ("causal", "queries", "mask"), [(False, 5, None), (False, 3, MASK), (True, 5, None), (True, 1, MASK)]
)
def test_the_fused_kernel_equals_the_definition(causal, queries, mask):
    q, k, v = torch.randn(3, 3, 2, 5, 4)
    q = q[:, :, -queries:]
    torch.testing.assert_close(fused_attention(q, k, v, causal, mask), attention(q, k, v, causal, mask))


@pytest.mark.parametrize("causal", [False, True])
def test_padding_gets_no_weight(causal):
    q, k, v = torch.randn(3, 3, 2, 5, 4)
    weights = attention_weights(q, k, causal, MASK)
    assert weights.movedim(3, 1)[~MASK].eq(0).all()
    torch.testing.assert_close(attention(q, k, v, causal, MASK), weights @ v)


@given(st.lists(st.tuples(st.integers(1, 4), st.lists(st.integers(0, 2), min_size=3, max_size=3)), max_size=5))
@torch.no_grad()
def test_a_reordered_cache_equals_reading_afresh(steps):
    layer, cache = block(causal=True, cross=True), KeyValueCache()
    read, source, mask = torch.empty(3, 0, 8), torch.randn(3, 5, 8), MASK
    for count, rows in steps:
        read = torch.cat([read, torch.randn(3, count, 8)], dim=1)
        cached = layer(read[:, -count:], cache, source=source, source_mask=mask)
        torch.testing.assert_close(cached, layer(read, source=source, source_mask=mask)[:, -count:])
        cache.keep_rows(torch.tensor(rows))
        cache.keep_sources(torch.tensor(rows))
        read, source, mask = read[rows], source[rows], mask[rows]


def test_beams_share_their_source():
    layer, x, source = block(causal=True, cross=True), torch.randn(6, 2, 8), torch.randn(3, 5, 8)
    repeated = layer(x, source=source.repeat_interleave(2, 0), source_mask=MASK.repeat_interleave(2, 0))
    torch.testing.assert_close(layer(x, source=source, source_mask=MASK), repeated)


def test_recording_gives_the_weights():
    layer, x = block(causal=False, norm_first=False), torch.randn(3, 5, 8)
    with record_attention(layer.attention) as seen:
        layer(x, attention_mask=MASK)
    layer(x)
    _, theirs = torchs(layer).self_attn(x, x, x, key_padding_mask=~MASK, average_attn_weights=False)
    torch.testing.assert_close(seen, [theirs])


def test_a_block_can_start_as_the_identity():
    layer, x = block(causal=True, cross=True), torch.randn(3, 5, 8)
    layer.start_as_identity()
    assert torch.equal(layer(x, source=x), x)
