"""Language models, and the recipes that size them to a text and a budget."""

from hornbook.catalogue.descent import DESCENT, DROPOUT, SIZE, fill_descent
from hornbook.catalogue.entry import OWN_MODEL, Entry, Recipe, Scale, fill
from hornbook.engine.budget import Budget
from hornbook.settings import Setting, Settings

TASK = "language-model"


def _tokens(default: str) -> dict[str, Setting]:
    return {
        "tokens": Setting(str, "what the text is cut into", default, choices=("char", "word", "bpe")),
        "max_vocab": Setting(int, "the most tokens in the vocabulary", least=3),
        "min_count": Setting(int, "a token seen less often than this is unknown", least=1),
    }


_NETWORK = {
    **_tokens("char"),
    "window": Setting(int, "tokens in each row of a batch", least=1, most=1 << 16),
    **DESCENT,
}
_SHAPE = {
    "layers": Setting(int, "stacked layers", least=1, most=256),
    "width": Setting(int, "the size of a token's vector", least=1),
    "dropout": DROPOUT,
}


def tune_gpt(settings: Settings, scale: Scale) -> Budget:
    fill(settings, layers=2, width=128, context=64, dropout=0.0, activation="gelu", batch_size=16)
    fill(settings, heads=settings["width"] // 32, window=settings["context"])
    fill_descent(settings, "muon", 6e-3, 0.1)
    return scale.budget.fitted(5)


def tune_recurrent(settings: Settings, scale: Scale) -> Budget:
    fill(settings, layers=1, width=256, window=20, dropout=0.1, batch_size=48)
    fill_descent(settings, "muon", 4e-3, 0.1)
    return scale.budget.fitted(5)


def tune_own(settings: Settings, scale: Scale) -> Budget:
    fill(settings, window=64, batch_size=16)
    fill_descent(settings, "adamw", 2e-3, 0.1)
    return scale.budget.fitted(usual_epochs=min(10, 4e6 / scale.facts["tokens"]))


def _recurrent(builder: str, **architecture: Setting) -> Recipe:
    return Recipe(
        TASK,
        "hornbook.tasks.language.recurrent:RecurrentLanguageModelling",
        f"hornbook.models.text.recurrent:{builder}",
        {**_SHAPE, **architecture},
        {"size": SIZE, **_NETWORK, "bidirectional": Setting(bool, "refused here, since it would see the future")},
        tune_recurrent,
    )


ENTRIES = [
    Entry(
        "ngram",
        1948,
        "Counts which tokens follow which, with Kneser-Ney smoothing.",
        "Shannon, A Mathematical Theory of Communication",
        "hornbook.models.text.ngram",
        (
            Recipe(
                TASK,
                "hornbook.tasks.language.counting:CountedLanguageModelling",
                "hornbook.models.text.ngram:NGram",
                {
                    "order": Setting(int, "n: the next token depends on the n - 1 before it", 3, least=1, most=64),
                    "smoothing": Setting(
                        str, "`none` is plain counts", "kneser-ney", choices=("kneser-ney", "add-k", "none")
                    ),
                    "k": Setting(float, "what add-k adds to each count; 1 if left out"),
                },
                _tokens("word"),
                adopts=(".arpa",),
            ),
        ),
    ),
    Entry(
        "rnn",
        1990,
        "A hidden state, updated by each token, carries the past.",
        "Elman, Finding Structure in Time",
        "hornbook.models.text.recurrent",
        (_recurrent("RNN"),),
    ),
    Entry(
        "lstm",
        1997,
        "Gates guard a memory cell, so that gradients reach far back.",
        "Hochreiter and Schmidhuber, Long Short-Term Memory",
        "hornbook.models.text.recurrent",
        (
            _recurrent(
                "LSTM",
                gate=Setting(
                    str, "the gates' activation", "sigmoid", choices=("sigmoid", "hard-sigmoid", "tanh", "relu")
                ),
            ),
        ),
    ),
    Entry(
        "gpt",
        2018,
        "A stack of causal self-attention predicts the next token.",
        "Radford et al., Improving Language Understanding by Generative Pre-Training",
        "hornbook.models.text.gpt",
        (
            Recipe(
                TASK,
                "hornbook.tasks.language.gpt:GPTLanguageModelling",
                "hornbook.models.text.gpt:GPT",
                {
                    **_SHAPE,
                    "heads": Setting(int, "attention heads, which must divide the width", least=1),
                    "context": Setting(int, "the most tokens that it reads at once", least=1, most=1 << 16),
                    "activation": Setting(str, "GPT-2's own is `gelu-tanh`", choices=("relu", "gelu", "gelu-tanh")),
                },
                {"size": SIZE, **_NETWORK},
                tune_gpt,
                adopts=("gpt2",),
            ),
        ),
    ),
]

MORE = {
    OWN_MODEL: [
        Recipe(TASK, "hornbook.tasks.language.neural:NeuralLanguageModelling", training=_NETWORK, tune=tune_own)
    ]
}
