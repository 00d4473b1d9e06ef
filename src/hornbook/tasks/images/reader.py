"""Reading one set of images with their labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from hornbook.data.images.pictures import Label, LabelColumn, Pictures
from hornbook.data.images.reader import holds_pictures, read_pictures, sample_pictures, training_and_val
from hornbook.data.label_sets import split_names
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.multi_label import MultiLabel, is_multi_label, note_multi_label
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.settings import MultiLabelSettings
from hornbook.tasks.common.setup import Schema, Setup
from hornbook.tasks.images.settings import ClassifierSettings, ImageSettings
from hornbook.tasks.images.splitting import PictureSplitter


class PictureReader(Reader[Pictures, ImageSettings]):
    """If the labels came from a table, the schema holds their column as `target`, and their `label_separator`."""

    read_pictures = staticmethod(read_pictures)

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return holds_pictures(source)

    def sample(self) -> Pictures:
        return sample_pictures()

    def read(self, source: object, encoding: str | None) -> Pictures:
        column = LabelColumn(self.settings.target, self.schema.get("target"))
        if isinstance(self.settings, MultiLabelSettings):
            separator = self.schema.get("label_separator", self.settings.label_separator)
            column = replace(column, takes_several=True, separator=separator)
        pictures = self.read_pictures(source, "val", column=column, encoding=encoding)
        pictures.separator = pictures.separator or column.separator
        pictures.labels = split_names(pictures.labels, pictures.separator)
        note_layout(self.schema, pictures)
        return pictures

    @property
    def splitter(self) -> PictureSplitter:
        return PictureSplitter(self.settings, self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Pictures, Pictures | None]:
        train, given = super().read_parts(*training_and_val(source, val), encoding)
        if self.settings.target is not None and train.target is None:
            raise HornbookError(
                tr("{origin} is not a table of paths and labels: leave out --target.", origin=train.origin)
            )
        return train, given


def note_layout(schema: Schema, pictures: Pictures) -> None:
    """Record how the labels of these images were written, unless earlier ones have shown that."""
    if pictures.target:
        schema.setdefault("target", pictures.target)
    if pictures.separator and "classes" not in schema:
        schema.setdefault("label_separator", pictures.separator)


def classes_of(setup: Setup[ClassifierSettings]) -> Classes:
    """What the model can answer: one class, or several labels."""
    return MultiLabel(setup) if is_multi_label(setup) else Classes(setup.schema)


def fit_classes(setup: Setup[ClassifierSettings], train: Pictures) -> None:
    """Record in the schema the classes or the labels of the training set."""
    note_layout(setup.schema, train)
    note_multi_label(setup, train.labels)
    classes = classes_of(setup)
    if isinstance(classes, MultiLabel):
        classes.fit_labels(train.labels, train.origin, train.notes)
    else:
        require_two_classes(train, train.labels)
        setup.schema["classes"] = sorted(set(train.labels))
        classes.count(classes.targets(train.labels)[0])


def require_a_known_class(data: Pictures, classes: Classes) -> None:
    """Refuse to score images of which none has a class that the model knows."""
    targets, names = classes.targets(data.labels)
    unknown = names[len(classes) :]
    is_known = targets[:, : len(classes)] if classes.is_multi_label else targets < len(classes)
    if unknown and not is_known.any():
        raise HornbookError(
            tr(
                "{origin} has the classes {unknown}, not the model's {names}.",
                origin=data.origin,
                unknown=unknown[:5],
                names=classes.names[:5],
            )
        )


def require_two_classes(train: Pictures, labels: Iterable[Label]) -> None:
    """Refuse a training set whose usable images have only one of `labels`, since any model would score perfectly."""
    classes = set(labels)
    if len(classes) < 2:
        refusal = tr(
            "{origin} has pictures only of {label!r}, and two or more classes are needed.",
            origin=train.origin,
            label=classes.pop(),
        )
        raise HornbookError(" ".join([refusal, *train.notes.lines()]))
