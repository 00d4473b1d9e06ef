"""Splitting labelled texts and tagged sentences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hornbook.data import duplicates
from hornbook.data.label_sets import strata
from hornbook.data.notes import Notes
from hornbook.data.splits import Indices
from hornbook.data.text.duplicates import equal_texts, similar_texts
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.language.splitting import NEAR_COPY, TextItemSplitter

if TYPE_CHECKING:
    from hornbook.data.tables.table import Table


class TextSplitter(TextItemSplitter[Texts]):
    """A stratified split of labelled texts. If they came from a table, its other columns may name a group or a time."""

    noun = "texts"

    def subset(self, data: Texts, items: Indices, notes: Notes) -> Texts:
        return data.take(items, notes)

    def texts(self, data: Texts) -> Sequence[str]:
        return data.texts

    def labels(self, data: Texts) -> list[str]:
        return strata(data.labels)

    def table(self, data: Texts) -> "Table | None":
        return data.other_columns

    def repeats(self, train: Texts, val: Texts) -> NDArray[np.bool_]:
        """Near copies count too, since a change of one word seldom changes the label."""
        texts = [*train.texts, *val.texts]
        return duplicates.repeated(similar_texts(texts, equal_texts(texts), NEAR_COPY), len(train))


class SentenceSplitter(TextItemSplitter[Tagged]):
    """Splits tagged data between whole sentences."""

    noun = "sentences"

    def subset(self, data: Tagged, items: Indices, notes: Notes) -> Tagged:
        return data.take(items, notes)

    def hold_out(self, data: Tagged) -> tuple[Tagged, Tagged]:
        if len(data) < 2:
            raise HornbookError(
                tr("{name} is one sentence. Put a blank line after each, or give --val.", name=data.name)
            )
        return super().hold_out(data)

    def texts(self, data: Tagged) -> Sequence[str]:
        return [" ".join(words) for words in data.sentences]
