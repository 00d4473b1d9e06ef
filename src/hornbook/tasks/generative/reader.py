"""Reading images that need no labels: one collection, or two domains."""

import os
from collections.abc import Mapping
from typing import Any

from hornbook.data.images.collection import (
    Domains,
    domain_parts,
    read_collection,
    read_domains,
    sample_domains,
    unused_entries,
)
from hornbook.data.images.reader import holds_pictures
from hornbook.i18n import tr_noop
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.settings import SplitSettings
from hornbook.tasks.images.reader import PictureReader
from hornbook.tasks.images.splitting import DomainSplitter


class CollectionReader(PictureReader):
    """Reads one set of images. If they have classes, only the judge uses them."""

    read_pictures = staticmethod(read_collection)

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        is_array_of_images = getattr(source, "ndim", 0) > 2
        first = source[0] if isinstance(source, list) and source else None
        return holds_pictures(source) or is_array_of_images or holds_pictures(([first], None))


class DomainReader(Reader[Domains, SplitSettings]):
    """Reads two sets of images, A and B, with no pairs between them."""

    def sample(self) -> Domains:
        return sample_domains()

    def read(self, source: object, encoding: str | None) -> Domains:
        return read_domains(source, "val", encoding)

    @property
    def splitter(self) -> DomainSplitter:
        return DomainSplitter(self.settings, self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Domains, Domains | None]:
        train = self.sample() if source is None else read_domains(source, "train", encoding)
        if isinstance(source, str | os.PathLike):
            parts = domain_parts(source)
            val_folders = parts.get("val", []) if val is None else []
            for name in unused_entries(source, parts["train"] + val_folders):
                train.notes.skip(name, tr_noop("not the training or the validation set"))
            val = val_folders or val
        return train, None if val is None else self.read(val, encoding)
