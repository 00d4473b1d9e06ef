"""An LSTM's gates and cell state, token by token."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.data.text.splitting import split
from hornbook.i18n import tr, tr_noop
from hornbook.inspection.case import Case
from hornbook.inspection.next_token import next_token_steps
from hornbook.inspection.reading import read_text
from hornbook.inspection.recording import as_array, first_calls
from hornbook.inspection.tokens import classified_text, empty_text, only_row, read_in_parts, readable
from hornbook.kernels.blocks import Array
from hornbook.lessons.steps import Animation, Formula, Part, Plot, Solution, Step, Table
from hornbook.models.layers.cells import lstm_step
from hornbook.models.layers.recurrent import Bidirectional
from hornbook.tasks.text.tagging import Tagging

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Trace = dict[str, Array]
"""Each field of an `LSTMStep` over time, as (tokens, width)."""

_GATES = {
    "input_gate": tr_noop("input gate"),
    "forget_gate": tr_noop("forget gate"),
    "output_gate": tr_noop("output gate"),
}
_STATES = {"c": tr_noop("cell state"), "h": tr_noop("hidden state")}
_MOST_UNITS = 24


def view(case: Case) -> Solution:
    """The gates and the states of each layer, in each direction in which it reads."""
    model = case.task.model
    core = model.core
    forwards = list(core.forwards) if isinstance(core, Bidirectional) else [core]
    backwards = list(core.backwards) if isinstance(core, Bidirectional) else []
    with first_calls([model.tokens, *forwards, *backwards]) as calls:
        read_text(case)
    if not calls:
        raise empty_text()
    ids = only_row(calls[0].input)
    tokens = _tokens(case, ids)
    traces = [
        trace
        for index, stack in enumerate([*forwards, *backwards], 1)
        for trace in _traces(stack, calls[index].input[0])
    ]
    depth = len(traces) - len(backwards)
    steps = [_definition()]
    for number, trace in enumerate(traces[:depth], 1):
        steps.append(_step(tr("Layer {number}, reading forwards", number=number), tokens, trace))
    for number, trace in enumerate(traces[depth:], 1):
        steps.append(_step(tr("Layer {number}, reading backwards", number=number), tokens[::-1], trace))
    steps += next_token_steps(case, ids)
    return Solution(steps, {"tokens": tokens, "forwards": traces[:depth], "backwards": traces[depth:]})


def _tokens(case: Case, ids: Tensor) -> list[str]:
    task = case.task
    if not isinstance(task.model.core, Bidirectional):
        return readable(task.encoder.tokenizer, ids.tolist())
    if isinstance(task, Tagging):
        return list(case.prediction["input"])
    words = split(classified_text(case), task.settings.tokens) or [""]
    if len(words) != len(ids):
        raise read_in_parts()
    return words


@torch.no_grad()
def _traces(stack: Any, inputs: Tensor) -> Iterator[Trace]:
    """Run each layer of a stack step by step on the inputs (tokens, features), since torch's fused form hides gates."""
    for step, width in _cells(stack):
        h = c = inputs.new_zeros(width)
        steps = []
        for x in inputs:
            steps.append(step(x, h, c))
            h = steps[-1].h
            c = steps[-1].c
        yield {name: as_array(torch.stack([getattr(each, name) for each in steps])) for name in vars(steps[0])}
        inputs = torch.stack([each.h for each in steps])


def _cells(stack: Any) -> Iterator[tuple[Any, int]]:
    """Each layer's function from x, h and c to its next step, and its width."""
    if isinstance(stack, nn.LSTM):
        layers: Any = stack.all_weights
        for W, U, input_bias, hidden_bias in layers:
            yield partial(lstm_step, W=W, U=U, b=input_bias + hidden_bias), stack.hidden_size
        return
    for cell in stack.cells:
        W, U, b = cell.weights()
        yield partial(lstm_step, W=W, U=U, b=b, gate=cell.gate), cell.width


def _definition() -> Step:
    parts: list[Part] = [
        tr(
            "At each token, the forget gate f says how much of the cell state c is kept, the input gate i how much of "
            "the candidate g is added, and the output gate o how much of the result is passed on as h."
        ),
        Formula(r"c_t = f_t \odot c_{t-1} + i_t \odot g_t"),
        Formula(r"h_t = o_t \odot \tanh(c_t)"),
    ]
    return Step(tr("How to read the gates"), parts)


def _step(title: str, tokens: Sequence[str], trace: Trace) -> Step:
    units = np.argsort(-trace["c"].var(0), kind="stable")[:_MOST_UNITS]
    frames = [
        [_plot(tr(label), tokens, trace[name][:, units], name in _GATES)] for name, label in (_GATES | _STATES).items()
    ]
    means = np.column_stack([*(trace[name].mean(1) for name in _GATES), np.abs(trace["c"]).mean(1)])
    rows = [[token, *values] for token, values in zip(tokens, means.tolist(), strict=True)]
    caption = tr("The means over all {count} units:", count=trace["c"].shape[1])
    return Step(title, [Animation(frames), caption, Table(["", *map(tr, _GATES.values()), "|c|"], rows)])


def _plot(title: str, tokens: Sequence[str], values: Array, is_gate: bool) -> Plot:
    limit = float(np.abs(values).max()) or 1
    lowest, highest = (min(values.min(), 0), max(values.max(), 1)) if is_gate else (-limit, limit)

    def draw(axes: "Axes") -> None:
        colours = "Blues" if is_gate else "RdBu"
        image = axes.imshow(values.T, cmap=colours, vmin=lowest, vmax=highest, aspect="auto", interpolation="none")
        axes.figure.colorbar(image, ax=axes)
        axes.set_xticks(range(len(tokens)), tokens, rotation=90)
        axes.set(title=title, yticks=[])

    caption = tr("Each row is one unit. These are the units whose cell state varies most.")
    return Plot(draw, caption, float(np.clip(1.5 + 0.3 * len(tokens), 5, 11)), 4)
