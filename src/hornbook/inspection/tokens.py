"""The text that a model reads, and its tokens in a form that a person can read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hornbook.data.notes import Notes
from hornbook.data.text.unlabelled import read_unlabelled
from hornbook.data.tokens.base import Tokenizer
from hornbook.data.tokens.wordpiece import WordPieceTokenizer
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.inspection.case import Case
from hornbook.report.text import printable
from hornbook.tasks.text.reader import layout_of

if TYPE_CHECKING:
    from torch import Tensor

_MOST_TOKENS = 64
_VISIBLE = str.maketrans({" ": "␣", "\n": "↵"})
_END_OF_TURN = "<end>"


def classified_text(case: Case) -> str:
    """The text that a classifier finds in the input."""
    task = case.task
    ((_, text),) = read_unlabelled(case.input, case.encoding, layout_of(task.setup), task.classes.names, Notes())
    return text


def only_row(batch: "Tensor") -> "Tensor":
    """The one sequence of a batch (B, T, ...). A text that is read in parts, or is too long to draw, is refused."""
    if not (batch == batch[:1]).all():
        raise read_in_parts()
    require_few(batch.size(1))
    return batch[0]


def require_few(count: int) -> None:
    """Refuse a number of tokens that is too large to draw."""
    if count > _MOST_TOKENS:
        message = tr(
            "This text has {count} tokens, and at most {most} can be shown. Give a shorter text.",
            count=count,
            most=_MOST_TOKENS,
        )
        raise HornbookError(message)


def read_in_parts() -> HornbookError:
    """The refusal of a text that is longer than the model's window."""
    return HornbookError(tr("The model reads a text of this length in several parts. Give a shorter text."))


def empty_text() -> HornbookError:
    """The refusal of a text on which the model does not run at all."""
    return HornbookError(tr("The text is empty. Give a few words."))


def readable(tokenizer: Tokenizer | WordPieceTokenizer, ids: Sequence[int]) -> list[str]:
    """A label for each token. Spaces and line ends are made visible."""
    if isinstance(tokenizer, WordPieceTokenizer):
        labels = tokenizer.tokens(ids)
    else:
        known = [token for token in ids if token < len(tokenizer)]  # a chat model has one token more
        texts = iter(_texts(tokenizer, known))
        labels = [next(texts) if token < len(tokenizer) else _END_OF_TURN for token in ids]
    return [printable(label.translate(_VISIBLE)) for label in labels]


def _texts(tokenizer: Tokenizer, ids: Sequence[int]) -> list[str]:
    """A byte piece may be only a part of a character. The three pieces of 猫 are 猫(1/3), 猫(2/3) and 猫(3/3)."""
    if tokenizer.kind != "bpe":
        return [tokenizer.vocabulary[token] for token in ids]
    texts: list[str] = []
    for count, text in enumerate(tokenizer.decode_stream(ids), 1):
        pieces = count - len(texts)
        if text and pieces == 1:
            texts.append(text)
        elif text:
            texts += [f"{text}({piece}/{pieces})" for piece in range(1, pieces + 1)]
    return texts + ["\ufffd"] * (len(ids) - len(texts))
