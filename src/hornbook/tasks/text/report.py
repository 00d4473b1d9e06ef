"""The parts of the report that belong to text classifiers and to taggers."""

import itertools
from collections.abc import Sequence

import numpy as np

from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.i18n import tr
from hornbook.report.page import Section, Shaded, Table
from hornbook.tasks.common.classification import classification_sections
from hornbook.tasks.common.multi_label import Mistake, MultiLabel
from hornbook.tasks.text.classes import Array, TextClasses

_MISTAKES = 10
_CHARACTERS = 300  # of a text that is shown
_FEATURES = 15  # for each class
_CLASSES = 30
_SENTENCES = 8
_WORDS = 60  # of each sentence


def classifier_sections(classes: TextClasses, val: Texts, probabilities: Array) -> list[Section]:
    """The confusion matrix, the scores of each class, and the most confident mistakes."""
    targets, names = classes.targets(val.labels)
    if isinstance(classes, MultiLabel):
        mistakes = classes.mistakes(targets, probabilities, names, _MISTAKES)
        return [classes.table(targets, probabilities, names), *_wrongly_labelled(val, mistakes)]
    predicted = probabilities.argmax(1)
    confidence = probabilities.max(1)
    sections = classification_sections(targets, predicted, names)
    wrong = np.flatnonzero(targets != predicted)
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")[:_MISTAKES]]
    rows = [
        [_shortened(val.texts[i]), val.places[i], names[targets[i]], names[predicted[i]], float(confidence[i])]
        for i in worst
    ]
    if rows:
        columns = [tr("text"), tr("where"), tr("true"), tr("predicted"), tr("probability")]
        sections.append(
            Table(tr("Worst mistakes"), columns, rows, caption=tr("A confident mistake is often a wrong label."))
        )
    return sections


def _wrongly_labelled(val: Texts, mistakes: Sequence[Mistake]) -> list[Section]:
    rows = [
        [_shortened(val.texts[item]), val.places[item], "; ".join(missed), "; ".join(wrong)]
        for item, missed, wrong in mistakes
    ]
    columns = [tr("text"), tr("where"), tr("missed labels"), tr("wrong labels")]
    caption = tr("A confident mistake is often a wrong label.")
    return [Table(tr("Worst mistakes"), columns, rows, caption=caption)] if rows else []


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "…"


def informative_features(classes: Sequence[str], features: Sequence[str], weights: Array) -> Section:
    """For each class, the features whose `weights` (classes, features) most exceed their mean over the classes."""
    rows = []
    for name, excess in zip(classes[:_CLASSES], weights - weights.mean(0), strict=False):
        best = np.argsort(-excess)[:_FEATURES]
        rows.append([name, " · ".join(features[index] for index in best)])
    return Table(tr("Most informative features"), [tr("class"), tr("features")], rows)


def tagged_sentences(val: Tagged, predicted: Sequence[Sequence[str]]) -> Section:
    """Evenly spaced sentences with their `predicted` tags. The mistakes are shaded."""
    spans = []
    for index in range(0, len(val), len(val) // _SENTENCES + 1):
        words = zip(val.sentences[index], val.tags[index], predicted[index], strict=True)
        for word, true_tag, tag in itertools.islice(words, _WORDS):
            shade = 0.0 if tag == true_tag else 0.7
            spans += [(f"{word}/{tag}", shade, tr("true: {true_tag}", true_tag=true_tag)), (" ", 0.0, "")]
        spans.append(("\n\n", 0.0, ""))
    caption = tr("From the validation set. A shaded word has the wrong tag, and its tooltip gives the true one.")
    return Shaded(tr("Some sentences"), spans, caption=caption)
