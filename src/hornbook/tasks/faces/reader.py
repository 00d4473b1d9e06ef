"""Reading faces, with their landmarks or with the names of their people."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbook.data.faces.landmarks import LandmarkDataset, read_landmarks
from hornbook.data.faces.sample import sample_faces
from hornbook.data.images.pictures import Pictures
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.faces.settings import AlignmentSettings
from hornbook.tasks.images.reader import PictureReader
from hornbook.tasks.images.splitting import AnnotationSplitter, PictureSplitter


class LandmarkReader(Reader[LandmarkDataset, AlignmentSettings]):
    """Reads a list or a table of images, each with the five landmarks of one face."""

    def sample(self) -> LandmarkDataset:
        return LandmarkDataset(*sample_faces())

    def read(self, source: object, encoding: str | None) -> LandmarkDataset:
        return read_landmarks(source, encoding)

    @property
    def splitter(self) -> AnnotationSplitter:
        return AnnotationSplitter(self.settings, self.setup.seed)


class ClosedSetReader(PictureReader):
    """Reads photos that are labelled with people, and holds out some photos of each."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return False  # this task would give a stranger a known name, so it must be asked for

    def sample(self) -> Pictures:
        return sample_faces()[0]


class OpenSetReader(PictureReader):
    """Reads photos that are labelled with people, and holds out all the photos of some people."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return True

    def sample(self) -> Pictures:
        return sample_faces()[0]

    @property
    def splitter(self) -> PictureSplitter:
        return _PeopleSplitter(self.settings, self.setup.seed)


class _PeopleSplitter(PictureSplitter):
    """Holds out a fifth of the people who have several photos, since validation needs pairs of one person."""

    def hold_out(self, data: Pictures) -> tuple[Pictures, Pictures]:
        names, people = np.unique(self.labels(data), return_inverse=True)
        eligible = np.flatnonzero(np.bincount(people) > 1)
        if len(eligible) < 4:
            raise HornbookError(
                tr(
                    "{origin} has {count} people with several photos, too few to hold two out. "
                    "Give four or more, or learn to name just these people with --task classify.",
                    origin=data.origin,
                    count=len(eligible),
                )
            )
        count = max(len(eligible) // 5, 2)
        held_out = np.random.default_rng(self.seed).permutation(eligible)[:count]
        is_held_out = np.isin(people, held_out)
        data.notes.say(tr("Held out {count:,} of {total:,} people for validation.", count=count, total=len(names)))
        return data.subset(np.flatnonzero(~is_held_out), data.notes), data.subset(np.flatnonzero(is_held_out))
