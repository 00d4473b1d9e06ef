"""A small step through each kind of layer that the models use, taken on an accelerator and on the CPU.

torch has had silent faults on MPS: in the gradients of batch normalisation with channels last (pytorch issues 175189
and 188371), and in the dropout between stacked LSTMs, both in its gradient (190056) and after training (180744).

A sound device must never fail. So all is in float32, and the tolerance is far above the rounding of TF32. A function
with a kink or a choice, such as ReLU or a maximum, takes only the inputs themselves, which no rounding has touched.
"""

import copy
import itertools
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.i18n import tr_noop
from hornbook.models.layers.cells import lstm_step

TOLERANCE = 0.02
"""Of the norm of a difference, over the norm of the CPU's result. TF32 rounds a factor by up to 0.0005."""

_CPU = torch.device("cpu")
_MAPS = (4, 16, 8, 8)  # (batch, channels, height, width)
_ROWS = 8
_TIME_STEPS = 2
_WIDTH = 4
_DROPOUT = 0.5


def _numbers(*shapes: Sequence[int]) -> list[Tensor]:
    """The same numbers at every call. Feature maps and kernels have their channels last, as in the models."""
    rng = np.random.default_rng(len(shapes))
    tensors = [torch.from_numpy(rng.standard_normal(shape, np.float32)) for shape in shapes]
    return [tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor for tensor in tensors]


def _with_gradients(outputs: Sequence[Tensor], leaves: Sequence[Tensor]) -> list[Tensor]:
    """The outputs, and the gradients of a sum of them. It has weights, since a normalisation fixes the plain sum."""
    weights = _numbers(*(output.shape for output in outputs))
    sums = [(output * weight.to(output.device)).sum() for output, weight in zip(outputs, weights, strict=True)]
    return [*outputs, *torch.autograd.grad(torch.stack(sums).sum(), leaves)]


def _are_close(results: Sequence[Tensor], expected: Sequence[Tensor]) -> bool:
    return all(
        result.shape == right.shape and (result.cpu() - right).norm() <= TOLERANCE * right.norm()
        for result, right in zip(results, expected, strict=True)
    )


def _agrees(layers: Callable[..., list[Tensor]], shapes: Sequence[Sequence[int]], device: torch.device) -> bool:
    """Whether the outputs and the gradients are the CPU's, for arguments of these shapes."""

    def step(place: torch.device) -> list[Tensor]:
        leaves = [tensor.to(place).requires_grad_() for tensor in _numbers(*shapes)]
        return _with_gradients(layers(*leaves), leaves)

    return _are_close(step(device), step(_CPU))


def _convolutions(x: Tensor, kernel: Tensor, depthwise: Tensor, bias: Tensor) -> list[Tensor]:
    return [
        F.conv2d(x, kernel, bias, stride=2, padding=1),
        F.conv2d(x, kernel, padding=2, dilation=2),
        F.conv2d(x, depthwise, padding=1, groups=len(depthwise)),
        F.conv_transpose2d(x, kernel, stride=2, padding=1),
    ]


def _batch_norms(x: Tensor, kernel: Tensor, scale: Tensor, shift: Tensor) -> list[Tensor]:
    mean = shift.detach()
    variance = scale.detach().exp()
    return [
        F.batch_norm(x, None, None, scale, shift, training=True),
        F.batch_norm(x, mean, variance, scale, shift),
        F.conv2d(F.batch_norm(F.conv2d(x, kernel), None, None, scale, shift, training=True), kernel / 12),
        F.batch_norm(x.mean((2, 3)), None, None, scale, shift, training=True),
    ]


def _resamplings(x: Tensor) -> list[Tensor]:
    pooled, indices = F.max_pool2d(x, 2, return_indices=True)
    return [
        F.max_pool2d(x, 3, stride=2, padding=1),
        F.max_pool2d(x, 2).flatten(1),  # its gradient comes back with the channels first
        F.max_unpool2d(pooled, indices, (2, 2)),
        F.avg_pool2d(x, 2),
        F.avg_pool2d(x.contiguous(), 3, stride=2, padding=1),
        F.adaptive_avg_pool2d(x, 1),
        F.interpolate(x, (12, 12), mode="bilinear"),
        F.interpolate(x, (16, 16)),
        F.pixel_unshuffle(x, 2),
    ]


def _regions(x: Tensor) -> list[Tensor]:
    try:
        from torchvision import ops
    except Exception:  # that is no fault of the device, and the detectors will tell of it
        return [x]
    rois = x.new_tensor([[0, 0, 0, 5, 5], [1, 0, 0, 5, 6], [3, 3, 4, 7, 7]])
    kept = ops.nms(rois[:, 1:], x.new_tensor([0.9, 0.8, 0.7]), 0.5)
    return [ops.roi_align(x.contiguous(), rois, 2, 1.0, 2, aligned=True)[kept], ops.roi_pool(x.contiguous(), rois, 2)]


def _attention(q: Tensor, k: Tensor, v: Tensor) -> list[Tensor]:
    q, k, v = (each.unflatten(2, (2, -1)).transpose(1, 2) for each in (q, k, v))  # (B, heads, T, d)
    attention_mask = torch.arange(k.size(2), device=k.device) < k.size(2) - 3
    return [
        F.scaled_dot_product_attention(q, k, v, is_causal=True),
        F.scaled_dot_product_attention(q, k, v, attention_mask.repeat(len(k), 1, 1, 1)),
    ]


def _dense_layers(table: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    ids = torch.arange(2 * len(table), device=table.device) % 7
    x = F.embedding(ids, table)
    logits = F.linear(x, weight, bias)
    normalised = [F.layer_norm(x, bias.shape, bias), F.rms_norm(x, bias.shape, bias), F.group_norm(x, 1, bias, bias)]
    activated = [F.relu(x), F.leaky_relu(x), F.gelu(x), F.silu(x), x.tanh(), x.sigmoid()]
    losses = [
        F.cross_entropy(logits / 4, ids, reduction="none"),
        F.binary_cross_entropy_with_logits(x, torch.ones_like(x), reduction="none"),
    ]
    return [logits, *normalised, *activated, *losses]


def _dropout_agrees(device: torch.device) -> bool:
    """Each device draws its own mask, so the CPU is given the one that the output shows."""
    (x,) = _numbers((32, 32))
    far = x.to(device, copy=True).requires_grad_()
    dropped = F.dropout(far, _DROPOUT)
    mask = dropped.cpu() != 0
    expected = _with_gradients([x.requires_grad_() * mask / (1 - _DROPOUT)], [x])
    return _is_plausible(mask) and _are_close(_with_gradients([dropped], [far]), expected)


def _is_plausible(mask: Tensor) -> bool:
    """A fair mask of 64 entries or more fails this less than once in a hundred million."""
    return 0.1 < mask.float().mean().item() < 0.9


def _stack(kind: type[nn.RNN] | type[nn.LSTM], dropout: float) -> tuple[nn.Module, Tensor]:
    """Two recurrent layers and their input, made so that each entry of a mask between them changes the output."""
    stack = kind(_WIDTH, _WIDTH, 2, batch_first=True, dropout=dropout, device=_CPU, dtype=torch.float32)
    x, *values = _numbers((_ROWS, _TIME_STEPS, _WIDTH), *(weight.shape for weight in stack.parameters()))
    weights = dict(zip(stack.state_dict(), (value / 10 for value in values), strict=True))
    weights["bias_ih_l0"] += 1  # no output of the first layer is near zero
    gates = len(weights["weight_ih_l1"]) // _WIDTH
    weights["weight_ih_l1"] += torch.eye(_WIDTH, dtype=torch.float32, device=_CPU).repeat(gates, 1)
    stack.load_state_dict(weights)
    return stack, x


def _stack_step(stack: nn.Module, x: Tensor, device: torch.device) -> list[Tensor]:
    x = x.to(device, copy=True).requires_grad_()
    return _with_gradients([stack(x)[0]], [x, *stack.parameters()])


def _recurrence_agrees(device: torch.device) -> bool:
    stacks = [_stack(nn.RNN, 0.0), _stack(nn.LSTM, 0.0)]
    return all(
        _are_close(_stack_step(copy.deepcopy(stack).to(device), x, device), _stack_step(stack, x, _CPU))
        for stack, x in stacks
    )


def _masked_lstm(stack: nn.Module, x: Tensor, mask: Tensor) -> Tensor:
    """The definition of two LSTMs with this mask of dropout between them. `x` and `mask` are (..., T, width)."""

    def layer(inputs: Tensor, W: Tensor, U: Tensor, b_W: Tensor, b_U: Tensor) -> Tensor:
        h = c = torch.zeros_like(inputs[..., 0, :])
        outputs = []
        for x_t in inputs.unbind(-2):
            step = lstm_step(x_t, h, c, W, U, b_W + b_U)
            h = step.h
            c = step.c
            outputs.append(h)
        return torch.stack(outputs, -2)

    weights = list(stack.parameters())
    return layer(layer(x, *weights[:4]) * mask / (1 - _DROPOUT), *weights[4:])


@torch.no_grad()
def _mask_behind(output: Tensor, stack: nn.Module, x: Tensor) -> Tensor:
    """A fused LSTM hides its mask. But a row has only 256 possible ones, so the CPU tries them all."""
    masks = x.new_tensor(list(itertools.product((0, 1), repeat=_TIME_STEPS * _WIDTH))).view(-1, _TIME_STEPS, _WIDTH)
    candidates = _masked_lstm(stack, x, masks[:, None])  # (masks, rows, T, width)
    return masks[(candidates - output.cpu()).square().sum((2, 3)).argmin(0)]


def _lstm_dropout_agrees(device: torch.device) -> bool:
    """Two steps of training must draw two masks, and each must be right for its own. Evaluation must draw none."""
    stack, x = _stack(nn.LSTM, _DROPOUT)
    far = copy.deepcopy(stack).to(device)
    masks = []
    for _ in range(2):
        results = _stack_step(far, x, device)
        mask = _mask_behind(results[0], stack, x)
        leaf = x.clone().requires_grad_()
        expected = _with_gradients([_masked_lstm(stack, leaf, mask)], [leaf, *stack.parameters()])
        if not (_is_plausible(mask) and _are_close(results, expected)):
            return False
        masks.append(mask)
    with torch.no_grad():
        for weight in (*stack.parameters(), *far.parameters()):
            weight.mul_(0.9)  # in place, as an optimizer does
        batches = (x, x[:3])  # the size that it trained with, and another
        outputs = [far.eval()(batch.to(device))[0] for batch in batches]
        return not torch.equal(*masks) and _are_close(outputs, [stack.eval()(batch)[0] for batch in batches])


STEPS: dict[str, Callable[[torch.device], bool]] = {
    tr_noop("dense layers"): partial(_agrees, _dense_layers, [(16, 16), (16, 16), (16,)]),
    tr_noop("convolutions"): partial(_agrees, _convolutions, [_MAPS, (16, 16, 3, 3), (16, 1, 3, 3), (16,)]),
    tr_noop("batch normalisation"): partial(_agrees, _batch_norms, [_MAPS, (16, 16, 3, 3), (16,), (16,)]),
    tr_noop("pooling and resizing"): partial(_agrees, _resamplings, [_MAPS]),
    tr_noop("RoI pooling and NMS"): partial(_agrees, _regions, [_MAPS]),
    tr_noop("attention"): partial(_agrees, _attention, [(2, 16, 64)] * 3),
    tr_noop("dropout"): _dropout_agrees,
    tr_noop("recurrent layers"): _recurrence_agrees,
    tr_noop("dropout in stacked LSTMs"): _lstm_dropout_agrees,
}
"""Each tells whether a device agrees with the CPU. It raises what torch raises, as for an operator that is lacking."""
