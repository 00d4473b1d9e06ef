"""The classes of a text classifier, and its predictions, whatever the model. This module needs no torch."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.hub import read_config, reading_published
from hornbook.data.notes import Notes
from hornbook.data.text.texts import Texts
from hornbook.data.text.unlabelled import is_one_text, read_unlabelled
from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr
from hornbook.tasks.common.classification import Classes, Decisions, class_values, require_one_label
from hornbook.tasks.common.multi_label import USUAL_THRESHOLD, MultiLabel, is_multi_label, note_multi_label
from hornbook.tasks.common.outcomes import Outcomes, classifier_outcomes
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.setup import Schema, Setup
from hornbook.tasks.text.reader import layout_of
from hornbook.tasks.text.settings import LabelledTextSettings

Array = NDArray[Any]

_MULTI_LABEL = "multi_label_classification"
_SURELY_CLASSES = 20  # up to so many different labels are accepted, however few the texts are


class TextClasses(Classes):
    """Labels that differ only in their spelling, such as `Spam` and `spam`, are one class."""

    def __init__(self, setup: Setup[LabelledTextSettings]) -> None:
        super().__init__(setup.schema)
        self.setup = setup

    def fit(self, train: Texts) -> None:
        """Find the classes of the training set, or refuse labels that cannot be classes."""
        _require_column(train, "text", self.setup.settings.text, train.layout.text)
        _require_column(train, "target", self.setup.settings.target, train.layout.target)
        self.schema["layout"] = asdict(train.layout)
        self._fit_classes(train)

    def _fit_classes(self, train: Texts) -> None:
        import polars as pl  # it is slow to load, and `predict` does without it

        from hornbook.data.tables.categories import distinct_values
        from hornbook.data.tables.table import IN_MEMORY

        names = distinct_values(pl.Series(train.labels))
        if len(names) < 2:
            raise HornbookError(
                tr(
                    "{name}: every training text has the label {label!r}. Give other classes.",
                    name=train.name,
                    label=names[0],
                )
            )
        if len(names) > max(_SURELY_CLASSES, len(train) / 2):
            raise HornbookError(
                tr(
                    "{name} has {count:,} labels for {texts:,} texts, too many to be classes. "
                    "In a table, choose another --target.",
                    name=train.name,
                    count=len(names),
                    texts=len(train),
                )
            )
        if variants := sorted(set(train.labels) - set(names)):
            train.notes.say(
                tr("These labels are taken for other spellings of a class: {variants}.", variants=variants[:10])
            )
        self.schema["classes"] = class_values(names, in_memory=train.name == IN_MEMORY)
        self.count(self.targets_of(train))

    def targets(self, labels: Sequence[object]) -> tuple[NDArray[np.int64], list[str]]:
        import polars as pl

        from hornbook.data.tables.categories import distinct_values, indices_among

        require_one_label(labels)
        cells = pl.Series(labels)
        is_new = indices_among(cells, self.names) < 0
        names = self.names + distinct_values(cells.filter(pl.Series(is_new)))
        return indices_among(cells, names).copy(), names

    def targets_of(self, data: Texts) -> Array:
        """Each text's class as an index, or its multi-hot row. The notes tell of any class that training never saw."""
        targets, names = self.targets(data.labels)
        if unseen := names[len(self) :]:
            data.notes.say_once(
                tr("Training saw no text of these classes, so theirs count as mistakes: {unseen}.", unseen=unseen[:10]),
            )
        return targets

    def outcomes(self, val: Texts, probabilities: Array) -> Outcomes:
        """Of a model that gave these probabilities (texts, classes)."""
        return classifier_outcomes(self, *self.targets(val.labels), Decisions(probabilities), val.places)

    def predict(
        self, inputs: Sequence[Any], encoding: str | None, classify: Callable[[list[str], Notes], Array]
    ) -> Predictions:
        """A string is a text. A table has one in each row, a folder in each file, and a file on each line.

        `classify` gives the probabilities (texts, classes) of some texts, and may add to the notes.
        """
        layout = layout_of(self.setup)
        notes = Notes()
        names = []
        texts = []
        for item in inputs:
            for name, text in read_unlabelled(item, encoding, layout, self.names, notes):
                names.append(name)
                texts.append(text)
        probabilities = classify(texts, notes) if texts else np.empty((0, len(self)))
        columns = {"input": names} | self.columns(Decisions(probabilities))
        return Predictions(columns, all(map(is_one_text, inputs)), notes)


class TextLabels(MultiLabel, TextClasses):
    """For texts that may each have several labels."""

    def _fit_classes(self, train: Texts) -> None:
        self.fit_labels(train.labels, train.name, train.notes)


def classes_of(setup: Setup[LabelledTextSettings]) -> TextClasses:
    """What the model can answer: one class, or several labels."""
    return TextLabels(setup) if is_multi_label(setup) else TextClasses(setup)


def fit_classes(setup: Setup[LabelledTextSettings], train: Texts) -> None:
    """Record in the schema the classes or the labels of the training set."""
    note_multi_label(setup, train.labels)
    classes_of(setup).fit(train)


def read_problem_type(folder: Path, schema: Schema) -> None:
    """Note in the schema whether a published classifier gives several labels, and from which probabilities."""
    config = read_config(folder)
    if config.get("problem_type") == _MULTI_LABEL:
        schema["multi_label"] = True
        with reading_published(folder, tr("a classifier")):
            thresholds = np.array(config.get("label_thresholds", USUAL_THRESHOLD), np.float64)
            schema["thresholds"] = np.full(len(schema["classes"]), thresholds).tolist()


def write_problem_type(folder: Path, classes: Classes) -> None:
    """Tell transformers that the classifier in this folder gives several labels, if it does."""
    if isinstance(classes, MultiLabel):
        config = read_config(folder) | {"problem_type": _MULTI_LABEL, "label_thresholds": classes.thresholds.tolist()}
        write(folder / "config.json", json.dumps(config, indent=2))


def _require_column(train: Texts, setting: str, given: str | None, found: object) -> None:
    if given is not None and not found:
        raise HornbookError(
            tr(
                "{name} is not a table with a header, so it has no column {given!r}. "
                "Leave out {setting}, or for a table give the column's number.",
                name=train.name,
                given=given,
                setting=setting,
            )
        )
