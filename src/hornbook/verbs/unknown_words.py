"""A built-in sample has few words. A model that was trained on one says which words of an input it has never seen."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hornbook.data.tokens.chinese import HAN
from hornbook.engine.folder import Record
from hornbook.i18n import tr
from hornbook.tasks.common.task import AnyTask

_WORD = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+")  # Chinese is taken a character at a time
_MOST_SHOWN = 12


def unknown_words_warning(record: Record, task: AnyTask, texts: Iterable[object]) -> str:
    """The warning about these inputs, or "" if none is due. A fine-tuned model may know words from elsewhere."""
    data = record.data
    if not data or data["in_memory"] or data["train"] or data.get("weights"):
        return ""
    known = _vocabulary(task.reader.sample_text())
    if not known:
        return ""
    unknown = [word for word in _words(" ".join(map(str, texts)).replace("[MASK]", " ")) if word not in known]
    if not unknown:
        return ""
    shown = [*unknown[:_MOST_SHOWN], "..."] if len(unknown) > _MOST_SHOWN else unknown
    return tr(
        "This model was trained on a small built-in sample, and does not know these words: {words}. "
        "Its answer means little. To train on real data, see: hornbook datasets",
        words=", ".join(shown),
    )


@lru_cache(1)  # a server asks at every request
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(_words(text))


def _words(text: str) -> list[str]:
    """Each different word once, in lower case."""
    return list(dict.fromkeys(_WORD.findall(text.lower())))
