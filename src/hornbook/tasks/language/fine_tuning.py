"""Fine-tuning a GPT or a BERT: which weights carry over from --weights, and which stay frozen.

The model of such a task is a GPT or a BERT, either alone or as the `body` under a `head`. It can start from a run of
any task of the same model. The schema says whether it is `pretrained`, and keeps what is `special` in the
texts of a published model.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import torch
from torch import nn

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.language.gpt import GPT
from hornbook.models.layers.lora import add_lora, merged
from hornbook.models.text.bert import BERT
from hornbook.tasks.common.network import NetworkTask, SkipInit
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import copy_weights, fix_text_model
from hornbook.tasks.language.settings import FineTuningSettings, LoRASettings

TransformerTask = NetworkTask[Any, FineTuningSettings, Any]

_BYTES_A_FROZEN_PARAMETER = 14  # in float32: the weight, and two copies while the best is replaced; and 16 bits


def start_from(task: TransformerTask, origin: AnyTask) -> None:
    """Take the architecture of --weights."""
    if origin.setup.model != task.setup.model:
        raise HornbookError(
            tr("--weights must be a {model}, not {given}.", model=task.setup.model, given=origin.setup.model)
        )
    fix_text_model(task.settings, origin.settings.to_dict())
    note_origin(task, origin)


def note_origin(task: NetworkTask[Any, Any, Any], origin: AnyTask) -> None:
    """Note in the schema what carries over from --weights. A model that only LoRA can train is refused without it."""
    task.schema["pretrained"] = True
    if "special" in origin.schema:
        task.schema["special"] = origin.schema["special"]
    if isinstance(task.settings, LoRASettings) and not task.settings.lora and isinstance(origin, NetworkTask):
        needed = origin.parameter_count() * task.bytes_a_parameter
        if needed > task.hardware.memory:
            raise HornbookError(
                tr("Training all of this model takes {size:.0f} GB of memory. Add --set lora=8.", size=needed / 2**30)
            )


def has_lora(task: NetworkTask[Any, Any, Any]) -> bool:
    """Whether the task trains LoRA's adapters."""
    return isinstance(task.settings, LoRASettings) and bool(task.settings.lora)


def construct_body(task: NetworkTask[Any, Any, Any], vocab_size: int) -> Any:
    """The GPT or the BERT, with LoRA's adapters if the settings ask for them."""
    if has_lora(task):
        task.bytes_a_parameter = _BYTES_A_FROZEN_PARAMETER
    is_subclass = task.setup.builder not in (BERT, GPT)  # it may have layers that --weights lacks
    with SkipInit() if task.schema.get("pretrained") and not is_subclass else nullcontext():
        body = task.construct(vocab_size=vocab_size)
    torch.default_generator.manual_seed(task.setup.seed + 1)  # for the adapters and the head
    if has_lora(task):
        add_lora(body, task.settings.lora)
        if vocab_size > len(task.encoder.tokenizer):  # a new token has yet to learn its embedding
            (body.output_tokens or body.tokens).requires_grad_(True)
    if task.settings.window > body.context:
        raise HornbookError(tr("window must be at most the context, which is {context}.", context=body.context))
    return body


def build_body(task: TransformerTask, vocab_size: int) -> Any:
    """Build the GPT or the BERT, and freeze its lowest layers if the settings say so."""
    body = construct_body(task, vocab_size)
    if task.settings.frozen:
        _freeze(body, task.settings.frozen)
    return body


def _freeze(body: Any, layers: int) -> None:
    """All that lies below the blocks is frozen too, or its gradient would have to pass through the frozen blocks."""
    if layers >= len(body.blocks):
        raise HornbookError(
            tr("frozen must be less than the number of layers, which is {count}.", count=len(body.blocks))
        )
    below: list[nn.Module] = [module for module in body.children() if isinstance(module, nn.Embedding)]
    if isinstance(body, BERT):
        below.append(body.norm)
    for module in (*below, *body.blocks[:layers]):
        module.requires_grad_(False)


def load_origin(task: TransformerTask, notes: Notes, head_fits: bool = True) -> None:
    """Copy in the weights of --weights, if it was given.

    Its head is kept only if it has the same classes, and if it reads the same features, which `head_fits` says.
    """
    origin = task.setup.origin
    if origin is None:
        if task.settings.frozen:
            raise HornbookError(
                tr("Frozen layers would keep their random weights. Give --weights, or leave out frozen.")
            )
        return
    old_classes = [str(name) for name in origin.schema.get("classes", ())]
    new_classes = [str(name) for name in task.schema.get("classes", ())]
    weights = merged(origin.weights())
    head = {name: weights.pop(name) for name in list(weights) if name.startswith("head.")}
    if head_fits and sorted(old_classes) == sorted(new_classes):
        order = [old_classes.index(name) for name in new_classes]
        weights |= {name: array[order] for name, array in head.items()}
    elif head_fits and old_classes and new_classes:
        notes.say(
            tr(
                "The last layer starts anew, since --weights has other classes: {old_classes}.",
                old_classes=old_classes[:10],
            )
        )
    is_frozen = task.settings.frozen == task.settings.layers
    load_pretrained(task.model, weights, share_frozen=has_lora(task) or is_frozen)
    task.setup.origin = None  # its memory is needed for training


def load_pretrained(model: nn.Module, weights: Mapping[str, Any], share_frozen: bool = False) -> None:
    """Copy in the weights that have a place in the model. A new token's embedding is the mean of the rest.

    With `share_frozen`, a weight that is not trained takes the given array itself, and needs no memory of its own.
    """
    given = {name.removeprefix("body."): torch.as_tensor(array) for name, array in weights.items()}
    fitted = {}
    for name, ours in model.state_dict().items():
        theirs = given.get(name.removeprefix("body."))
        if theirs is None:
            continue
        if name.endswith("tokens.weight") and len(theirs) != len(ours):
            theirs = torch.cat([theirs, theirs.mean(0, keepdim=True)])[: len(ours)]
        if theirs.shape != ours.shape:
            raise HornbookError(
                tr("The saved weights do not fit this model: {name} is {shape}.", name=name, shape=list(theirs.shape))
            )
        fitted[name] = theirs
    for name, weight in model.named_parameters():
        if share_frozen and name in fitted and weight.is_cpu and not weight.requires_grad:
            weight.data = fitted.pop(name)
    copy_weights(model, fitted)
