"""Splitting a set of images, with whatever belongs to each: a label, captions, boxes, a mask or landmarks."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data import duplicates, splits
from hornbook.data.annotations.dataset import AnnotatedDataset
from hornbook.data.images.collection import Domains
from hornbook.data.images.duplicates import equal_pictures, of_one_original, similar_pictures
from hornbook.data.images.pictures import Pictures
from hornbook.data.images.timing import reading_seconds
from hornbook.data.label_sets import strata
from hornbook.data.notes import Notes
from hornbook.data.splits import Indices, Split
from hornbook.i18n import tr
from hornbook.tasks.common.splitting import Data, ItemSplitter, Overlap, Plan, Sample, Splitter

if TYPE_CHECKING:
    from hornbook.data.tables.table import Table

_NEAR_COPY = 0.6  # how far apart near copies may lie, which is enough for a photo that was trimmed or tilted a little
_SURE_COPY = 0.35  # less, since to leave out an image that the user gave for validation needs more certainty


class _SplitterByImage(ItemSplitter[Data]):
    """Keeps the copies and near copies of an image on one side of a split."""

    noun = "pictures"

    @abstractmethod
    def pictures(self, data: Data) -> Pictures:
        """The images of the data."""

    def reading_seconds(self, data: Data) -> float:
        return reading_seconds(self.pictures(data))

    def equal(self, parts: Sequence[Data]) -> Indices:
        return equal_pictures([self.pictures(part) for part in parts])

    def similar(self, data: Data, exact: Indices) -> Indices:
        pictures = self.pictures(data)
        return duplicates.joined(similar_pictures([pictures], exact, _NEAR_COPY), of_one_original(pictures))

    def repeats(self, train: Data, val: Data) -> NDArray[np.bool_]:
        """Near copies count too. Names do not, since files of one name in two sets may well be different photos."""
        sets = [self.pictures(train), self.pictures(val)]
        return duplicates.repeated(similar_pictures(sets, equal_pictures(sets), _SURE_COPY), len(train))


class PictureSplitter(_SplitterByImage[Pictures]):
    """For images with their labels. If a table listed them, its other columns may name an entity or a time."""

    def pictures(self, data: Pictures) -> Pictures:
        return data

    def subset(self, data: Pictures, items: Indices, notes: Notes) -> Pictures:
        return data.subset(items, notes)

    def labels(self, data: Pictures) -> list[str]:
        return strata(data.labels)

    def table(self, data: Pictures) -> "Table | None":
        return data.other_columns


class AnnotationSplitter(_SplitterByImage[Any]):
    """For a set that has `pictures` and a `subset`: of captions, of masks or of landmarks."""

    def pictures(self, data: Any) -> Pictures:
        return data.pictures

    def subset(self, data: Any, items: Indices, notes: Notes) -> Any:
        return data.subset(items, notes)


class DetectionSplitter(AnnotationSplitter):
    """Stratifies images by the classes of their objects, so that rare classes are validated too."""

    def labels(self, data: AnnotatedDataset) -> list[str]:
        """The rarest class in each image."""
        rarest = []
        for image in data.images:
            labels = [annotation.label for annotation in image.annotations]
            rarest.append(min(labels, key=lambda label: (data.counts[label], label), default=""))
        return rarest

    def held_out_items(self, data: AnnotatedDataset, plan: Plan, parts: int) -> Split:
        split = super().held_out_items(data, plan, parts)
        if data.subset(split[1]).counts:
            return split
        # The images with no objects came first, and filled the validation set. With these labels they come last.
        empty_last = [f"0{label}" if label else "1" for label in self.labels(data)]
        return super().held_out_items(data, replace(plan, labels=empty_last), parts)


class DomainSplitter(Splitter[Domains]):
    """Each of two domains is split on its own."""

    def hold_out(self, data: Domains) -> tuple[Domains, Domains]:
        splitter = PictureSplitter(self.settings, self.seed)
        a, val_a = splitter.hold_out(data.a.subset(np.arange(len(data.a))))
        b, val_b = splitter.hold_out(data.b.subset(np.arange(len(data.b))))
        for name, part in (("A", a), ("B", b)):
            data.notes.say(tr("Domain {name}: {remark}", name=name, remark=part.notes.remarks.pop()))
        return Domains.of(a, b, data.notes), Domains.of(val_a, val_b, Notes())

    def reading_seconds(self, data: Domains) -> float:
        return reading_seconds(data.a) + reading_seconds(data.b)

    def least_share(self, data: Domains) -> float:
        return max(map(PictureSplitter(self.settings, self.seed).least_share, (data.a, data.b)))

    def sample(self, data: Domains, share: float, notes: Notes, per_class: int = 0) -> Sample[Domains] | None:
        if share >= 1:
            return None
        a, b = (domain.subset(splits.sample(len(domain), share, self.seed)) for domain in (data.a, data.b))
        amount = tr("{count:,} of the {total:,} pictures", count=len(a) + len(b), total=len(data.a) + len(data.b))
        return Sample(amount, Domains.of(a, b, notes))

    def overlap(self, train: Domains, val: Domains) -> Overlap[Domains] | None:
        splitter = PictureSplitter(self.settings, self.seed)
        new_a = np.flatnonzero(~splitter.repeats(train.a, val.a))
        new_b = np.flatnonzero(~splitter.repeats(train.b, val.b))
        count = len(val.a) + len(val.b)
        if len(new_a) + len(new_b) == count:
            return None
        rest = Domains.of(val.a.subset(new_a), val.b.subset(new_b), val.notes) if len(new_a) and len(new_b) else None
        return Overlap(
            tr("{count:,} of the {total:,} pictures", count=count - len(new_a) - len(new_b), total=count), rest
        )
