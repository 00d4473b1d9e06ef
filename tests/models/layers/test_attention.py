import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from hornbook.models.layers.attention import Block, KeyValueCache, attend, attention_weights, watching

REAL = torch.arange(5) < torch.tensor([[5], [2], [3]])


def block(**options):
    torch.manual_seed(0)
    made = Block(8, 2, activation="relu", dropout=0.0, feed=12, **options)
    for weight in made.parameters():
        nn.init.normal_(weight, std=0.4)
    return made.eval()


def torchs(ours):
    """The same weights in torch's own encoder or decoder layer."""
    cross = hasattr(ours, "cross")
    kind = nn.TransformerDecoderLayer if cross else nn.TransformerEncoderLayer
    layer = kind(8, 2, 12, 0.0, batch_first=True, norm_first=ours.norm_first)
    layer.linear1, layer.linear2, layer.norm1 = ours.expand, ours.contract, ours.attention_norm
    layer.norm2, layer.norm3 = ours.cross_norm if cross else ours.feed_norm, ours.feed_norm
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
    torch.testing.assert_close(ours(x, real=REAL), torchs(ours)(x, src_key_padding_mask=~REAL))


@pytest.mark.parametrize("norm_first", [False, True])
def test_a_decoder_block_equals_torchs(norm_first):
    ours, x, source = block(causal=True, cross=True, norm_first=norm_first), torch.randn(3, 4, 8), torch.randn(3, 5, 8)
    theirs = torchs(ours)(x, source, torch.ones(4, 4).triu(1).bool(), memory_key_padding_mask=~REAL)
    torch.testing.assert_close(ours(x, source=source, source_real=REAL), theirs)


@pytest.mark.parametrize("causal", [False, True])
def test_padding_gets_no_weight_by_either_route(causal):
    q, k, v = torch.randn(3, 3, 2, 5, 4)
    weights = attention_weights(q, k, causal, REAL)
    assert weights.movedim(3, 1)[~REAL].eq(0).all()
    torch.testing.assert_close(attend(q, k, v, causal, REAL), weights @ v)


@given(st.lists(st.tuples(st.integers(1, 4), st.lists(st.integers(0, 2), min_size=3, max_size=3)), max_size=5))
@torch.no_grad()
def test_a_reordered_cache_equals_reading_afresh(steps):
    layer, cache = block(causal=True, cross=True), KeyValueCache()
    read, source, real = torch.empty(3, 0, 8), torch.randn(3, 5, 8), REAL
    for count, rows in steps:
        read = torch.cat([read, torch.randn(3, count, 8)], dim=1)
        cached = layer(read[:, -count:], cache, source=source, source_real=real)
        torch.testing.assert_close(cached, layer(read, source=source, source_real=real)[:, -count:])
        cache.keep_rows(torch.tensor(rows))
        cache.keep_sources(torch.tensor(rows))
        read, source, real = read[rows], source[rows], real[rows]


def test_beams_share_their_source():
    layer, x, source = block(causal=True, cross=True), torch.randn(6, 2, 8), torch.randn(3, 5, 8)
    repeated = layer(x, source=source.repeat_interleave(2, 0), source_real=REAL.repeat_interleave(2, 0))
    torch.testing.assert_close(layer(x, source=source, source_real=REAL), repeated)


def test_watching_gives_the_weights():
    layer, x = block(causal=False, norm_first=False), torch.randn(3, 5, 8)
    with watching(layer.attention) as seen:
        layer(x, real=REAL)
    layer(x)
    _, theirs = torchs(layer).self_attn(x, x, x, key_padding_mask=~REAL, average_attn_weights=False)
    torch.testing.assert_close(seen, [theirs])


def test_a_block_can_start_as_the_identity():
    layer, x = block(causal=True, cross=True), torch.randn(3, 5, 8)
    layer.start_as_identity()
    assert torch.equal(layer(x, source=x), x)
