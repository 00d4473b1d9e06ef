"""Reading one set of images with their labels."""

from collections.abc import Iterable, Mapping
from typing import Any

from hornbook.data.images.pictures import Label, LabelColumn, Pictures
from hornbook.data.images.reader import holds_pictures, read_pictures, sample_pictures, training_and_val
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.images.settings import ImageSettings
from hornbook.tasks.images.splitting import PictureSplitter


class PictureReader(Reader[Pictures, ImageSettings]):
    """If the labels came from a table, the schema holds their column as `target`."""

    read_pictures = staticmethod(read_pictures)

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return holds_pictures(source)

    def sample(self) -> Pictures:
        return sample_pictures()

    def read(self, source: object, encoding: str | None) -> Pictures:
        column = LabelColumn(self.settings.target, self.schema.get("target"))
        pictures = self.read_pictures(source, "val", column=column, encoding=encoding)
        if pictures.target:
            self.schema.setdefault("target", pictures.target)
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


def require_a_known_class(data: Pictures, classes: Classes) -> None:
    """Refuse to score images of which none has a class that the model knows."""
    targets, names = classes.targets(data.labels)
    if targets.min() >= len(classes):
        unknown = names[len(classes) :]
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
