"""The verb `preview`."""

import pkgutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hornbook.data.images.decode import Unreadable, each, open_picture
from hornbook.data.images.pictures import Pictures
from hornbook.data.label_sets import each_label, is_multi_label
from hornbook.data.named.store import credits_for, dataset_of, fetched, without_cache
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.files import StrPath, write
from hornbook.i18n import tr
from hornbook.report.page import Items, Section, Table, render
from hornbook.settings import combinations, given_settings
from hornbook.tasks.common import kinds, sniffing
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.splitting import ItemSplitter
from hornbook.tasks.images.drawing import evenly_spaced
from hornbook.verbs.choosing import Choice, systems_for
from hornbook.verbs.destinations import output_file
from hornbook.verbs.excerpts import columns_table, excerpt
from hornbook.verbs.pages import check_page_name
from hornbook.verbs.sources import title_of, with_usual_target
from hornbook.verbs.train import SEED

_MOST_CLASSES = 30
_MOST_OPENED = 2000  # pictures of each set


@dataclass
class Preview:
    """How some data is read.

    Attributes:
        title: What the data is called.
        summary: Its kind, and the sizes of its two sets.
        systems: Each system that suits it, as its `model`, `task` and `family`. It was read as the first one reads.
        columns: Of a table, the columns that could be the target.
        target: The one that is.
        notes: What the reader decided.
        skipped: A line for each reason for which items were left out.
        sections: The columns' types or some examples, and the split.
    """

    title: str
    summary: str
    systems: list[dict[str, str]]
    columns: list[str]
    target: str | None
    notes: list[str]
    skipped: list[str]
    sections: list[Section]

    def to_dict(self) -> dict[str, Any]:
        """All but the sections, as plain data."""
        return {name: value for name, value in vars(self).items() if name != "sections"}

    def html(self) -> str:
        """A whole page, with the pictures."""
        skipped = Items(tr("What was skipped"), self.skipped or [tr("Nothing.")])
        return render(self.title, self.summary, [*self.sections, skipped, Items(tr("What was read"), self.notes)])

    def _repr_html_(self) -> str:
        from hornbook.report.embedding import iframe

        return iframe(self.html())


def preview(
    data: object = None,
    *,
    model: str | None = None,
    task: str | None = None,
    val: object = None,
    out: StrPath | None = None,
    seed: int = 0,
    encoding: str | None = None,
    set: Mapping[str, object] | None = None,
    **settings: object,
) -> Preview:
    """Read and split data as training would, and say how. Nothing is trained.

    Args:
        data: As for `train`. By default, the built-in sample of the `model`.
        model: The system whose reader to use. By default the data's kind is told, and with it the systems that suit it.
        task: As for `train`.
        val: As for `train`.
        out: An .html page to write, with the pictures.
        seed: It fixes the split.
        encoding: As for `train`.
        set: As for `train`.
        **settings: Further settings, such as `target`.

    Returns:
        How the data was read.
    """
    if model is None and data is None:
        raise HornbookError(tr("Name the data: a file, a folder or a name from `hornbook datasets`."))
    if model is None and task is not None:
        raise HornbookError(tr("Name the system with --model."))
    given = with_usual_target(given_settings(set, settings), data)
    source = _Source(fetched(data), fetched(val), encoding, given, SEED.parse("seed", seed))
    page = None if out is None else output_file(out, [source.data, source.val])
    check_page_name(page)
    if model is None:
        reading, guess = _as_its_kind(source)
    else:
        reading = _Reading(Choice.of(model, task, source.data, source.asked), source)
        guess = [kind for kind in kinds.KINDS if reading.choice.reader_name in kind.readers]
    found = _described(reading, guess, source)
    if page:
        write(page, found.html())
    return found


@dataclass(frozen=True)
class _Source:
    data: object
    val: object
    encoding: str | None
    settings: Mapping[str, object]
    seed: int

    @property
    def asked(self) -> dict[str, object]:
        """What a reader's `accepts` is given."""
        return {**self.settings, "encoding": self.encoding}


class _Reading:
    """The data as one system reads it. Its task and its model are not made, so most need no torch."""

    def __init__(self, choice: Choice, source: _Source) -> None:
        recipe = choice.recipe
        settings = recipe.settings(**combinations(source.settings, recipe.settings.declared())[0])
        settings.fill_defaults()
        setup = Setup(choice.name, settings, object, seed=source.seed)
        reader = pkgutil.resolve_name(recipe.reader)(setup)
        self.choice = choice
        self.splitter = reader.splitter
        self.train, self.val = reader.read_split(source.data, source.val, source.encoding)
        self.schema = None
        if hasattr(self.train, "frame"):  # of a table, the encoder decides how the columns and the classes are read
            self.encoder = pkgutil.resolve_name(recipe.encoder)(setup)
            self.encoder.fit(self.train)
            self.schema = self.encoder.columns

    def classes(self) -> list[Counter[str]]:
        """The number of items of each class, in the two sets. It is empty if they have no classes."""
        if hasattr(self.train, "images"):
            return [self.train.counts, self.val.counts]
        if self.choice.listed.task != "classify":
            return []
        if self.schema is None:
            return [
                Counter(name for label in part.labels for name in each_label(label)) for part in (self.train, self.val)
            ]
        labels = map(self.encoder.labels, (self.train, self.val))
        return [Counter(names[index] for index in indices.tolist()) for indices, names in labels]

    @property
    def target(self) -> str | None:
        """The column to predict, wherever this kind of data keeps it."""
        holders = (self.schema, getattr(self.train, "layout", None), getattr(self.train, "options", None), self.train)
        return next((holder.target for holder in holders if holder is not None and hasattr(holder, "target")), None)


def _as_its_kind(source: _Source) -> tuple[_Reading, Sequence[kinds.Kind]]:
    """Read the data as the first kind that it can be. If it can be none, the likeliest one says why."""
    failures = []
    try:
        for guess, _ in sniffing.guesses(source.data, source.asked):
            try:
                reading = _Reading(_usual_system(guess[0], source), source)
                found = sniffing.of_annotations(reading.train) if guess == (kinds.BOXES,) else guess
                if is_multi_label(getattr(reading.train, "separator", None)):  # only a classifier takes these
                    found = found[:1]
                if found[0] is not guess[0]:
                    reading = _Reading(_usual_system(found[0], source), source)
            except HornbookError as error:
                failures.append(error)
                continue
            if found[0] not in (kinds.TEXTS, kinds.PICTURES) or _has_true_classes(reading):
                return reading, found
    except HornbookError as error:
        failures.append(error)
    raise failures[0]


def _usual_system(kind: kinds.Kind, source: _Source) -> Choice:
    systems = systems_for(kind)
    dataset = dataset_of(source.data)
    return next((choice for choice in systems if dataset and choice.name == dataset.model), systems[0])


def _has_true_classes(reading: _Reading) -> bool:
    """Labels that hardly recur are captions or translations."""
    counts = sum(reading.classes(), Counter[str]())
    return 1 < len(counts) <= counts.total() / 2


def _described(reading: _Reading, guess: Sequence[kinds.Kind], source: _Source) -> Preview:
    train = reading.train
    is_rows = reading.schema is not None and not reading.schema.picture_shape
    sections: list[Section] = [columns_table(train, reading.schema)] if is_rows and reading.schema else excerpt(train)
    if classes := reading.classes():
        sections.append(_classes_table(*classes))
    notes = train.notes + reading.val.notes + _unreadable(train) + _unreadable(reading.val)
    skipped = {reason: list(dict.fromkeys(items)) for reason, items in notes.skipped.items()}
    choices = [reading.choice, *(choice for kind in guess for choice in systems_for(kind) if choice != reading.choice)]
    systems = [{"model": each.name, "task": each.listed.task, "family": each.listed.family} for each in choices]
    columns = train.columns if is_rows else []
    if not columns and reading.target and source.data is not None:
        with suppress(HornbookError):
            columns = list(dict.fromkeys([*sniffing.table_in(source.data, source.asked).columns, reading.target]))
    return Preview(
        title_of(source.data),
        _summary(reading, guess),
        systems,
        columns,
        reading.target,
        [*credits_for(source.data, source.val), *map(without_cache, Notes(notes.remarks).lines())],
        [*map(without_cache, Notes(skipped=skipped).lines())],
        sections,
    )


def _summary(reading: _Reading, guess: Sequence[kinds.Kind]) -> str:
    kind = tr(guess[0].title) if guess else reading.choice.name
    if not isinstance(reading.splitter, ItemSplitter):
        return kind
    return tr(
        "{kind}: {train:,} for training, and {val:,} for validation.",
        kind=kind,
        train=len(reading.train),
        val=len(reading.val),
    )


def _classes_table(train: Counter[str], val: Counter[str]) -> Table:
    names = [name for name, _ in (train + val).most_common()]
    rows = [[name, train[name], val[name]] for name in names[:_MOST_CLASSES]]
    caption = tr("The first {count} of {total:,}.", count=len(rows), total=len(names))
    headings = [tr("class"), tr("training set"), tr("validation set")]
    return Table(tr("The split"), headings, rows, caption=caption if len(names) > _MOST_CLASSES else "")


def _unreadable(data: Any) -> Notes:
    """Training finds a damaged picture only when it decodes it, so they are decoded here."""
    if hasattr(data, "a"):
        return _unreadable(data.a) + _unreadable(data.b)
    pictures = getattr(data, "pictures", data)
    notes = Notes()
    if not isinstance(pictures, Pictures) or not isinstance(pictures.sources, list):
        return notes
    items = evenly_spaced(len(pictures), _MOST_OPENED)
    sizes = each(lambda source: open_picture(source, least=1).size, [pictures.sources[item] for item in items])
    for item, size in zip(items, sizes, strict=True):
        if isinstance(size, Unreadable):
            notes.skip(pictures.names[item], str(size))
    notes.check_enough(len(items) - sum(map(len, notes.skipped.values())), pictures.origin)
    if len(items) < len(pictures):
        notes.say(tr("Only {count:,} pictures of a set were opened here. Training checks them all.", count=len(items)))
    return notes
