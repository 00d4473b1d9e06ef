"""Texts with their labels, as the readers give them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hornbook.data.label_sets import LabelSet, why_unlabelled
from hornbook.data.notes import Notes
from hornbook.i18n import tr
from hornbook.settings import canonical

if TYPE_CHECKING:
    from hornbook.data.tables.table import Table


TextRow = tuple[str, str | None, str | LabelSet | None]
"""Where an example stood, such as "line 3", its text, and its label."""


@dataclass(frozen=True)
class Layout:
    """Where the texts and the labels are. What the user leaves open is fixed by the training data.

    Attributes:
        text: A table's columns of text, which are joined.
        target: Its column of labels, or its yes/no columns joined by `+`.
        documents: Whether each file is one text, as in class folders. Otherwise each line is.
        separator: What stands between the labels of one text, as `label_sets` explains.
    """

    text: Sequence[str] = ()
    target: str | None = None
    documents: bool = False
    separator: str | None = None

    @classmethod
    def given(cls, settings: Mapping[str, object]) -> "Layout":
        """What the user's settings say of it."""
        values = {canonical(name): str(value) for name, value in settings.items() if value is not None}
        text = [values["text"]] if "text" in values else ()
        return cls(text, values.get("target"), separator=values.get("label_separator"))


@dataclass(eq=False)
class Texts:
    """A data set for text classification.

    Attributes:
        texts: None of them is blank.
        labels: A label for each text, or a set of labels for each.
        places: Where each text stood.
        name: What messages call the data.
        notes: What was decided and left out in reading it.
        layout: Where later data is expected to have its texts and labels.
        other_columns: The rest of each text's row, if the texts came from a table that has more columns.
    """

    texts: list[str]
    labels: list[str | LabelSet]
    places: list[str]
    name: str
    notes: Notes = field(default_factory=Notes)
    layout: Layout = field(default_factory=Layout)
    other_columns: "Table | None" = None

    @classmethod
    def of(cls, rows: Iterable[TextRow], name: str, notes: Notes, layout: Layout) -> "Texts":
        """Gather the rows that have both a text and a label, and note the others."""
        data = cls([], [], [], name, layout=layout)
        skipped = Notes()
        for place, text, label in rows:
            if label is None or label == "":
                skipped.skip(place, why_unlabelled(layout.separator))
            elif not text or text.isspace():
                skipped.skip(place, tr("no text"))
            else:
                data.texts.append(text.strip())
                data.labels.append(label)
                data.places.append(place)
        skipped.check_enough(len(data), name)
        data.notes = notes + skipped
        return data

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256("\0".join([*self.texts, *map(str, self.labels)]).encode(errors="replace")).hexdigest()

    def take(self, items: Iterable[int], notes: Notes | None = None) -> "Texts":
        """Some of the examples, with these notes."""
        rows = list(items)
        texts = [self.texts[row] for row in rows]
        labels = [self.labels[row] for row in rows]
        places = [self.places[row] for row in rows]
        others = None if self.other_columns is None else self.other_columns.take(np.array(rows, np.int64))
        return Texts(texts, labels, places, self.name, notes or Notes(), self.layout, others)
