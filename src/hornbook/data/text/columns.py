"""Which columns of a table hold the texts, and which the labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from hornbook.data.label_sets import each_label, from_memory
from hornbook.data.tables.label_column import has_classes, labels_in, multi_label_target, target_columns
from hornbook.data.tables.sentences import read_prose, read_sentences
from hornbook.data.tables.table import Table
from hornbook.data.text.lines import USUAL_COLUMNS, read_strings
from hornbook.data.text.texts import Layout, Texts
from hornbook.data.tokens.chinese import HAN
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_USUAL_TARGETS = ("target", "label", "class", "y", "标签", "类别")
# In a script that has no spaces, two characters count as a word.
_WORD = rf"[{HAN}\p{{Hiragana}}\p{{Katakana}}\p{{Thai}}]{{1,2}}|[\p{{L}}\p{{M}}]+"
_SNIFFED_ROWS = 500
_WORDS_IN_PROSE = 3
_FEW_CLASSES = 20


def read_labelled_table(source: object, encoding: str | None, layout: Layout) -> tuple[Table, Layout]:
    """In a pair (texts, labels), each text's labels may be a list, or a row of a multi-hot array."""
    if isinstance(source, tuple) and len(source) == 2 and (found := from_memory(source[1], layout.separator)):
        source = (source[0], [str(list(each_label(label))) for label in found.labels])
        layout = replace(layout, separator=found.separator)
    return read_prose(source, encoding), layout


def from_table(table: Table, layout: Layout) -> Texts:
    """The labelled texts of a table. The columns that the layout leaves open are guessed."""
    if table.frame.width < 2:
        raise HornbookError(
            tr("{name} has one column. Give a column of texts and a column of labels.", name=table.name)
        )
    target = target_column(table, layout)
    targets = target_columns(table, target)
    columns = text_columns(table, layout, *targets)
    if both := [name for name in targets if name in columns]:
        raise HornbookError(tr("{target} is the target, so it cannot be the text as well.", target=both[0]))
    if (tuple(columns), target) != (tuple(layout.text), layout.target):
        table.say(
            tr(
                "The texts are in {columns}, and the labels in {value}.",
                columns=_listed(columns),
                value=_listed(targets),
            )
        )
    place = tr("line {line}")
    places = [place.format(line=line) for line in table.lines]
    labels, separator = labels_in(table, target, layout.separator)
    rows = zip(places, _joined(table, columns), labels, strict=True)
    if table.named:
        layout = Layout(columns, target, separator=separator)
    else:  # a guess holds for this file alone, since the next may have a header or another order
        given_columns = columns if _named_columns(table, layout) else ()
        layout = Layout(given_columns, target if layout.target == target else None, separator=separator)
    texts = Texts.of(rows, table.name, table.notes, layout)
    if others := table.without(*targets, *columns):
        kept = set(texts.places)
        texts.other_columns = others.take(np.flatnonzero([place in kept for place in places]))
    return texts


def texts_in(source: object, encoding: str | None, layout: Layout) -> list[str]:
    """Read a text for every row, even a blank one, so that the predictions line up with the table."""
    strings = read_strings(source, encoding)
    if strings is not None:
        return strings
    table = read_sentences(source, encoding, [*layout.text, layout.target, *USUAL_COLUMNS], every_line=True)
    target = layout.target and table.find(layout.target)
    if table.frame.width == 1 and len(layout.text) < 2 and not (target and table.named):
        return _joined(table, table.columns)
    usual = [column for column in map(table.find, USUAL_COLUMNS) if column]
    if usual and not layout.text:
        return _joined(table, usual[:1])
    return _joined(table, text_columns(table, layout, target))


def target_column(table: Table, layout: Layout) -> str:
    """The column of labels: the one that was given, or has a usual name, or is alone in having few values.

    Several yes/no columns are joined by `+`.
    """
    if table.target:
        return table.target
    if layout.target and (table.named or all(map(table.find, layout.target.split("+")))):
        return "+".join(target_columns(table, layout.target))
    found = [column for column in map(table.find, _USUAL_TARGETS) if column]
    if len(found) != 1:
        texts = text_columns(table, layout)
        others = [name for name in table.columns if name not in texts]
        found = others if len(others) == 1 else [name for name in others if has_classes(table.text(name))]
        if len(found) != 1 and (several := multi_label_target(table, others)):
            return several
    if len(found) != 1:
        raise HornbookError(
            tr(
                "Say which column of {name} holds the labels, with --target: {columns}.",
                name=table.name,
                columns=", ".join(table.columns[:40]),
            )
        )
    return found[0]


def text_columns(table: Table, layout: Layout, *targets: str | None) -> list[str]:
    """The columns of text: those that were named, or else the one with the most words."""
    if named := _named_columns(table, layout):
        return named
    words = {name: _word_counts(table.text(name)).sum() for name in table.columns if name not in targets}
    if not any(words.values()):
        raise HornbookError(
            tr("{name} has no column of text. For a table of numbers, try logistic or knn.", name=table.name)
        )
    return [max(words, key=words.__getitem__)]


def _named_columns(table: Table, layout: Layout) -> list[str]:
    """`a+b` names two columns. A table with no header may lack a single name, since its texts can still be found."""
    names = []
    for name in layout.text:
        parts = [name] if name in table.columns else name.split("+")
        names += [part.strip() for part in parts]
    if len(names) == 1 and not table.named and not table.find(names[0]):
        return []
    return [table.column(name) for name in names]


def is_prose(cells: pl.Series) -> bool:
    """Whether most cells hold several words, and they are not just a few phrases that recur."""
    counts = _word_counts(cells)
    if counts.ge(_WORDS_IN_PROSE).sum() <= len(counts) / 2:
        return False
    return cells.n_unique() > _FEW_CLASSES or not has_classes(cells)


def is_an_index(cells: pl.Series) -> bool:
    """Whether a column only names the rows, or never varies, so that nothing can be learnt from it."""
    return cells.n_unique() == 1 or (cells.n_unique() == len(cells) and not cells.str.contains(r"^-?\d*\.\d+$").any())


def _word_counts(cells: pl.Series) -> pl.Series:
    """The number of words in each of some evenly spaced cells."""
    return cells.gather_every(len(cells) // _SNIFFED_ROWS + 1).fill_null("").str.count_matches(_WORD)


def _joined(table: Table, columns: Sequence[str]) -> list[str]:
    """The text of each row. If it is joined from several columns, a line end stands between them and nowhere else."""
    texts = [table.text(name) for name in columns]
    if len(texts) > 1:
        texts = [cells.str.replace_all("\n", " ", literal=True) for cells in texts]
    return ["\n".join(filter(None, cells)) for cells in zip(*texts, strict=True)]


def _listed(columns: Sequence[str]) -> str:
    names = tr(" and ").join(map(repr, columns))
    return tr("columns {names}", names=names) if len(columns) > 1 else tr("column {names}", names=names)
