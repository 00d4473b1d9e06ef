"""Choosing the size of a network on tokens, and its regularization, for the amount of text and the time there is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from hornbook.engine.budget import Budget
from hornbook.tasks.common.cost import FLOPS_A_SECOND, Scale
from hornbook.tasks.language.settings import (
    FineTuningSettings,
    LanguageModelSettings,
    StackSettings,
    TextFacts,
    TokenFacts,
    TransformerSettings,
)

S = TypeVar("S", bound=StackSettings)
L = TypeVar("L", bound=LanguageModelSettings)
T = TypeVar("T", bound=TransformerSettings)

LARGE_MODEL = 10_000_000
"""A model with so many parameters no longer fits in a processor's cache, and is costly to train and to score."""

SECONDS_PER_TOKEN = 8e-6
"""What a training token costs on the reference machine, apart from the matrix products."""

_SECONDS_PER_UNPADDED_TOKEN = 3.5e-6  # in running text
_FEWEST_SOFTMAX_SAMPLES = 384
_FEWEST_TOKENS_PER_PARAMETER = 2
_FINE_TUNING_SECONDS = 180  # what a fine-tuning with no budget aims at
_FINE_TUNING_SECONDS_PER_TOKEN = 1e-5
_FEWEST_SEEN = 2000  # texts in a whole fine-tuning, below which the batches are small
_FEWEST_STEPS = 300  # for a model that is trained from scratch


@dataclass(frozen=True)
class Presets(Generic[S]):
    """Ready-made architectures of one model, from the smallest up.

    Attributes:
        sizes: The settings of each. Those with a name that --size accepts can also be asked for.
        parameters: Counts the weights of an architecture, without the embeddings.
        tokens_per_parameter: A size is worth its cost once training can show it this many tokens for each weight.
        usual_epochs: The most epochs of a run with no budget.
        most_epochs: The most epochs of a run with only a time limit. Beyond them a model mostly overfits.
    """

    sizes: Mapping[str, S]
    parameters: Callable[[S], float]
    tokens_per_parameter: float
    usual_epochs: float = 12
    most_epochs: float = 30

    def choose(self, size: str | None, scale: Scale[TokenFacts]) -> S:
        """The named size, or else the largest for which there is enough time and enough text."""
        if size is not None:
            return self.sizes[size]
        chosen, *larger = self.sizes.values()
        for preset in larger:
            tokens = min(self._affordable_tokens(preset, scale), self.usual_epochs * scale.facts.tokens)
            if tokens >= self.tokens_per_parameter * self._parameters_to_learn(preset, scale):
                chosen = preset
        return chosen

    def fill(self, settings: S, scale: Scale[TokenFacts]) -> None:
        """Fill in the settings of the size that `choose` gives."""
        settings.fill(**self.choose(settings.size, scale).to_dict())

    def budget(self, settings: S, scale: Scale[TokenFacts], tokens_per_step: float) -> tuple[Budget, float]:
        """The completed budget, and the number of epochs that it is expected to hold."""
        affordable = self._affordable_tokens(settings, scale) / scale.facts.tokens
        budget = scale.budget.fitted(two_digits(min(affordable, self.usual_epochs)), self.most_epochs)
        epochs = budget.epochs or (budget.steps or 0) * tokens_per_step / scale.facts.tokens
        if budget.seconds:
            epochs = min(epochs, affordable)
        return budget, epochs

    def _parameters_to_learn(self, shape: S, scale: Scale[TokenFacts]) -> float:
        """The embeddings count for less, since they learn quickly."""
        return self.parameters(shape) + scale.facts.vocab_size * shape.width / 4

    def _affordable_tokens(self, shape: S, scale: Scale[TokenFacts]) -> float:
        """Training costs about six FLOPs for each weight and token."""
        flops = 6 * (self.parameters(shape) + scale.facts.vocab_size * shape.width)
        return scale.seconds() / (SECONDS_PER_TOKEN / max(scale.speed, 1) + flops / FLOPS_A_SECOND["language model"])


@dataclass(frozen=True, kw_only=True)
class LanguageModelPresets(Presets[L]):
    """Those of a model of running text, whose output layer is cheap under a sampled softmax.

    Attributes:
        hurried: The architecture for a run of seconds, in which the smallest of the sizes would see too little text.
    """

    hurried: L

    def choose(self, size: str | None, scale: Scale[TokenFacts]) -> L:
        smallest = next(iter(self.sizes.values()))
        needed = _FEWEST_TOKENS_PER_PARAMETER * self._parameters_to_learn(smallest, scale)
        if size is None and self._affordable_tokens(smallest, scale) < needed:
            return self.hurried
        return super().choose(size, scale)

    def fill(self, settings: L, scale: Scale[TokenFacts]) -> None:
        """Fill in the size, and the softmax. It is the full one where that leaves time for all the epochs."""
        super().fill(settings, scale)
        affordable = self._affordable_tokens(settings.replace(softmax_samples=0), scale)
        has_time = affordable >= self.most_epochs * scale.facts.tokens
        settings.fill(softmax_samples=0 if has_time else _softmax_samples(settings, scale))

    def _affordable_tokens(self, shape: L, scale: Scale[TokenFacts]) -> float:
        """Speed is measured on convolutions. On a slow processor, a language model loses less than they do."""
        samples = _softmax_samples(shape, scale) if shape.softmax_samples is None else shape.softmax_samples
        outputs = min(samples or math.inf, scale.facts.vocab_size)
        flops = 6 * (self.parameters(shape) + outputs * shape.width)
        seconds = _SECONDS_PER_UNPADDED_TOKEN / max(scale.speed, 1) + flops / FLOPS_A_SECOND["language model"]
        return scale.seconds() / seconds / min(scale.speed, 1) ** 0.25


def _softmax_samples(shape: StackSettings, scale: Scale[TokenFacts]) -> int:
    """So many that the output layer costs at most half of what the other layers do. 0 if that would save little."""
    samples = max(4 * shape.layers * shape.width, _FEWEST_SOFTMAX_SAMPLES)
    return samples if 3 * samples <= scale.facts.vocab_size and not scale.pretrained else 0


def two_digits(number: float) -> float:
    """Round to two significant digits, so that a chosen setting is easy to read."""
    return float(f"{number:.2g}")


def heads_for(width: int, head_width: int | None = None) -> int:
    """The most attention heads that divide the width and are so wide or more: by default 64, or 32 if it is narrow."""
    head_width = head_width or (32 if width < 192 else 64)
    most = max(width // head_width, 1)
    return max(heads for heads in range(1, most + 1) if width % heads == 0)


def dropout_for(epochs: float, harmless: float, most: float) -> float:
    """No dropout for up to `harmless` epochs, and then 0.1 more for each doubling, up to `most`."""
    return round(min(most, 0.1 * math.log2(max(epochs / harmless, 1))), 2)


# A GPT or a BERT on separate texts


def tune_pretrained(settings: FineTuningSettings, scale: Scale[TextFacts], epochs: int, lr_by_width: float) -> Budget:
    """Fine-tuning. The lower half of a large model is frozen, unless there is time for twice the usual epochs."""
    if settings.block_parameters < LARGE_MODEL:
        epochs *= 2
        settings.fill(frozen=0, checks=10)
    else:
        is_hurried = affordable_epochs(settings, scale, frozen=0) < 2 * epochs
        settings.fill(frozen=settings.layers // 2 if is_hurried else 0, checks=4)

    texts = scale.facts.texts
    if scale.budget.seconds and texts * affordable_epochs(settings, scale, settings.frozen or 0) < _FEWEST_SEEN:
        settings.fill(batch_size=8)  # or there would be only a few steps
    if texts >= 4000 and scale.facts.tokens <= 64 * texts:  # many short texts
        settings.fill(batch_size=32)
    settings.fill(batch_size=16 if texts >= 400 else 8, dropout=0.1)
    settings.fill_optimizer("adamw", lr=two_digits(lr_by_width / settings.width), weight_decay=0.01)
    return _budget(settings, scale, epochs)


def tune_from_scratch(
    settings: FineTuningSettings, scale: Scale[TextFacts], presets: Presets[T], epochs: int
) -> Budget:
    """Training with no --weights. Labels teach little, so a small model does as well as any."""
    preset = presets.sizes[settings.size or ("tiny" if scale.facts.tokens < 500_000 else "small")]
    settings.fill(layers=preset.layers, width=preset.width, context=max(settings.window, preset.context))
    settings.fill(heads=heads_for(settings.width), frozen=0, dropout=0.1, checks=10)
    settings.fill(batch_size=32 if scale.facts.texts >= 400 else 8)
    settings.fill_optimizer("muon", lr=two_digits(min(0.3 / settings.width, 0.01)), weight_decay=0.1)
    return _budget(settings, scale, max(epochs, _FEWEST_STEPS * settings.batch_size // scale.facts.texts))


def _budget(settings: FineTuningSettings, scale: Scale[TextFacts], epochs: int) -> Budget:
    affordable = affordable_epochs(settings, scale, settings.frozen or 0)
    rounded = round(affordable) or two_digits(affordable)
    return scale.budget.fitted(min(epochs, rounded), most_epochs=epochs + 1)


def affordable_epochs(settings: FineTuningSettings, scale: Scale[TextFacts], frozen: int) -> float:
    """A frozen layer costs only its forward pass, which is a third of the whole."""
    frozen_share = min(frozen / settings.layers, 1)
    flops = settings.block_parameters * (6 - 4 * frozen_share)
    seconds_per_token = _FINE_TUNING_SECONDS_PER_TOKEN + flops / FLOPS_A_SECOND["fine-tuned text model"]
    return scale.seconds(usual=_FINE_TUNING_SECONDS) / seconds_per_token / scale.facts.tokens
