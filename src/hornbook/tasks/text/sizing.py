"""Choosing the size, the optimizer and the length of training of the models that classify and tag text."""

import math

from hornbook.engine.budget import Budget
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.cost import FLOPS_A_SECOND, Scale
from hornbook.tasks.language.settings import TextFacts, TokenFacts
from hornbook.tasks.language.sizing import (
    LARGE_MODEL,
    SECONDS_PER_TOKEN,
    Presets,
    affordable_epochs,
    dropout_for,
    heads_for,
    tune_from_scratch,
    tune_pretrained,
    two_digits,
)
from hornbook.tasks.text.settings import (
    BagFacts,
    BagSettings,
    BERTClassifySettings,
    BERTFacts,
    BERTSettings,
    LinearBagSettings,
    RecurrentSettings,
)


def tune_bag(settings: BagSettings, scale: Scale[BagFacts]) -> Budget:
    """The vocabulary is limited, since the solver keeps dozens of arrays of one number for each class and feature."""
    settings.fill(min_count=2 if scale.facts.characters > 5e6 else 1)
    settings.fill(max_vocab=min(500_000, 4_000_000 // scale.facts.classes))
    if isinstance(settings, LinearBagSettings) and scale.facts.is_multi_label:  # a rare label's ratios are mostly noise
        settings.fill(weighting="tfidf", C=20.0)
    elif isinstance(settings, LinearBagSettings):
        settings.fill(weighting="ratio", C=5.0)
    return scale.budget


# Recurrent networks

_RECURRENT_SIZES = {
    "tiny": RecurrentSettings(dim=32, width=32, layers=1),
    "small": RecurrentSettings(dim=96, width=96, layers=1),
    "base": RecurrentSettings(dim=128, width=128, layers=2),
    "paper": RecurrentSettings(dim=50, width=300, layers=1),  # Huang et al.'s tagger
}


def tune_recurrent_classifier(settings: RecurrentSettings, scale: Scale[TextFacts]) -> Budget:
    """A classifier has one label for each text."""
    return _tune_recurrent(settings, scale, epochs=5, labels=scale.facts.texts)


def tune_recurrent_tagger(settings: RecurrentSettings, scale: Scale[TextFacts]) -> Budget:
    """A tagger has one label for each word."""
    return _tune_recurrent(settings, scale, epochs=10, labels=scale.facts.tokens)


def _tune_recurrent(settings: RecurrentSettings, scale: Scale[TextFacts], epochs: float, labels: int) -> Budget:
    size = settings.size or _recurrent_size(scale, epochs, labels)
    settings.fill(**_RECURRENT_SIZES[size].to_dict())
    settings.fill(batch_size=32, dropout=0.5 if settings.width > 64 else 0.2, word_dropout=0.25)
    settings.fill_optimizer("adamw", lr=4e-3, weight_decay=0.1)
    epochs_for_300_steps = 300 * settings.batch_size // scale.facts.texts
    epochs = max(epochs, min(epochs_for_300_steps, 60))
    return scale.budget.fitted(two_digits(min(epochs, _affordable_epochs(settings, scale))), most_epochs=epochs)


def _recurrent_size(scale: Scale[TextFacts], epochs: float, labels: int) -> str:
    """A second layer needs many labels to learn from, and the time to see them."""
    if labels > 100_000 and _affordable_epochs(_RECURRENT_SIZES["base"], scale) >= epochs:
        return "base"
    return "small" if _affordable_epochs(_RECURRENT_SIZES["small"], scale) >= 0.5 else "tiny"


def _affordable_epochs(shape: RecurrentSettings, scale: Scale[TextFacts]) -> float:
    """The weights are counted as for an LSTM: four gates in two directions, each on the input and the hidden state."""
    inputs = shape.dim + 2 * shape.width * (shape.layers - 1)
    parameters = 8 * shape.width * (inputs + shape.width * shape.layers)
    seconds_per_token = SECONDS_PER_TOKEN + 6 * parameters / FLOPS_A_SECOND["language model"]
    return scale.seconds() / (scale.facts.tokens * seconds_per_token)


# BERT

_BERT_PRESETS = Presets(
    {
        "tiny": BERTSettings(layers=2, width=96, context=128, window=32, batch_size=64),
        "small": BERTSettings(layers=3, width=128, context=128, window=32, batch_size=96),
        "4 x 256": BERTSettings(layers=4, width=256, context=256, window=64, batch_size=64),
        "base": BERTSettings(layers=6, width=384, context=256, window=128, batch_size=64),
        "paper": BERTSettings(layers=12, width=768, context=512, window=128, batch_size=32),
    },
    parameters=lambda shape: shape.block_parameters,
    tokens_per_parameter=10,
    usual_epochs=60,  # an epoch predicts only 15% of the tokens
    most_epochs=200,
)
_FEWEST_FINE_TUNED = 1000  # texts. Fine-tuning that sees fewer does worse than a linear head that has the same time
_FEWEST_HEAD_STEPS = 400
_HEAD_EPOCHS = 24
_HEAD_C = 8  # the inverse of the strength of the L2 regularization


def tune_pretraining(settings: BERTSettings, scale: Scale[TokenFacts]) -> Budget:
    """Pre-training from scratch, or further pre-training of --weights at a lower learning rate."""
    settings.fill(frozen=0, checks=4 if scale.pretrained else 10)
    if scale.pretrained:
        settings.fill(window=min(settings.context, 128), batch_size=8)
        settings.fill_optimizer("adamw", lr=two_digits(0.06 / settings.width), weight_decay=0.01)

    # If the user gave only one of window and context, the other gives way, so that the window fits in the context.
    completed = settings.replace()
    _BERT_PRESETS.fill(completed, scale)
    settings.fill(window=min(completed.window, completed.context), context=max(completed.window, completed.context))
    _BERT_PRESETS.fill(settings, scale)

    settings.fill(heads=heads_for(settings.width), d_ff=4 * settings.width)
    budget, epochs = _BERT_PRESETS.budget(settings, scale, settings.batch_size * settings.window)
    settings.fill(dropout=dropout_for(epochs, harmless=40, most=0.1))
    settings.fill_optimizer("muon", lr=two_digits(min(0.8 / settings.width, 0.02)), weight_decay=0.1)
    return budget


def tune_bert(settings: BERTSettings, scale: Scale[TextFacts]) -> Budget:
    """For a BERT that classifies or tags."""
    if scale.pretrained:
        return tune_pretrained(settings, scale, epochs=3, lr_by_width=0.06)
    budget = tune_from_scratch(settings, scale, _BERT_PRESETS, epochs=5)
    settings.fill(d_ff=4 * settings.width)
    return budget


def tune_bert_classifier(settings: BERTClassifySettings, scale: Scale[BERTFacts]) -> Budget:
    """Where --time is too short for fine-tuning to learn, a linear head is trained on the frozen model instead."""
    if scale.pretrained and not (scale.facts.has_head or settings.asks_for_fine_tuning) and _is_short(settings, scale):
        settings.fill(frozen=settings.layers)
    if settings.is_probe:
        return _tune_probe(settings, scale)
    if settings.echo:
        raise HornbookError(tr("Features are echoed only where every layer is frozen: leave echo out."))
    return tune_bert(settings, scale)


def _is_short(settings: BERTSettings, scale: Scale[TextFacts]) -> bool:
    if not scale.budget.seconds or scale.budget.counted or settings.block_parameters < LARGE_MODEL:
        return False
    epochs = affordable_epochs(settings, scale, frozen=settings.layers // 2)
    return epochs < 3 and epochs * scale.facts.texts < _FEWEST_FINE_TUNED


def _tune_probe(settings: BERTClassifySettings, scale: Scale[TextFacts]) -> Budget:
    """The texts are read in the first half of the epochs. Where the user counts them, all are read in the first."""
    texts = scale.facts.texts
    settings.fill(batch_size=64, dropout=0.0, checks=2)
    settings.fill_optimizer("sgd", lr=1.0, weight_decay=two_digits(1 / (_HEAD_C * texts)))
    epochs = max(_HEAD_EPOCHS, math.ceil(_FEWEST_HEAD_STEPS / math.ceil(texts / settings.batch_size)))
    settings.fill(echo=1 if scale.budget.counted else _HEAD_EPOCHS // 2)
    epochs = max(epochs, 2 * math.ceil(settings.echo or 1))
    return scale.budget.fitted(epochs, most_epochs=epochs)
