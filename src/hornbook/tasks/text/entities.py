"""Scoring named entities, each of which must be found whole and of the right kind, as in the CoNLL-2003 task."""

import re
from collections.abc import Collection, Iterable, Sequence

from hornbook.engine.learner import Metrics

Entity = tuple[int, int, int, str]
"""Its sentence, its first word, the word after its last, and its kind."""

_TAG = re.compile(r"([BIESMLU])(?:[-_](.+))?|O")


def mark_entities(tags: Collection[str]) -> bool:
    """Whether tags are those of BIO, or of its relatives BIOES, BILOU and BMES."""
    return all(map(_TAG.fullmatch, tags)) and any(tag[0] in "BI" for tag in tags)


def entities(sentences: Iterable[Sequence[str]]) -> set[Entity]:
    """An inner tag that follows nothing of its kind opens an entity, so the older IOB1 is read too."""
    found = set()
    for number, tags in enumerate(sentences):
        start, kind = 0, None
        for index, tag in enumerate([*tags, "O"]):
            if kind is not None and (tag[0] not in "IMEL" or tag[2:] != kind or tags[index - 1][0] in "ESLU"):
                found.add((number, start, index, kind))
                kind = None
            if kind is None and tag != "O":
                start, kind = index, tag[2:]
    return found


def entity_metrics(true: set[Entity], predicted: set[Entity]) -> Metrics:
    hits = len(true & predicted)
    return {
        "precision": hits / max(len(predicted), 1),
        "recall": hits / max(len(true), 1),
        "f1": 2 * hits / max(len(true) + len(predicted), 1),
    }
