"""The images that `predict` is given. They are decoded a few hundred at a time, and not kept."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.folders import existing
from hornbook.data.images.decode import Frame, Pixels, Source, T, Unreadable, each
from hornbook.data.images.idx import find_idx, read_idx_images
from hornbook.data.images.reader import is_dataset, picture_files, picture_of
from hornbook.data.images.tiff import pages
from hornbook.data.notes import Notes
from hornbook.data.tables import is_table
from hornbook.errors import HornbookError
from hornbook.files import as_path
from hornbook.i18n import tr


@dataclass
class Unlabelled:
    """The inputs of one call.

    Attributes:
        sources: Each image.
        names: What the predictions call each one.
        notes: What was left out.
        required: The indices of those that were given one by one, or row by row. If any other image cannot be read,
            that is only noted.
        one_each: Whether each input was exactly one image.
    """

    sources: list[Source] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    required: set[int] = field(default_factory=set)
    one_each: bool = True

    @classmethod
    def find(cls, inputs: Sequence[Any], encoding: str | None = None) -> "Unlabelled":
        """Each input is an image, a folder, a table of paths, an IDX file, a batch in an array, or a Dataset.

        Images that have been found and named already, such as the frames of a video, are returned as they are.
        """
        if len(inputs) == 1 and isinstance(inputs[0], cls):
            return inputs[0]
        found = cls()
        for item in inputs:
            first = len(found.sources)
            contents = found._contents(item, encoding)
            is_single = contents is None
            for source in [item] if contents is None else contents:
                found._add(source)
            if not is_single or len(found.sources) != first + 1:
                found.one_each = False
            has_rows = hasattr(item, "columns") or (isinstance(item, str | os.PathLike) and is_table(item))
            if is_single or has_rows:
                found.required.update(range(first, len(found.sources)))
        return found

    def _add(self, source: Source) -> None:
        """A TIFF gives each of its pages."""
        is_path = isinstance(source, str | os.PathLike)
        name = str(source) if is_path else f"picture {len(self.sources)}"
        for page_name, page in pages(name, as_path(source) if is_path else source):
            self.names.append(page_name)
            self.sources.append(page)

    def _contents(self, item: Any, encoding: str | None) -> Sequence[Source] | Pixels | None:
        """The images in an input that holds several. The result is None for a single image."""
        if is_dataset(item):
            return [picture_of(item, index) for index in range(len(item))]
        if hasattr(item, "columns"):
            return self._listed(item, encoding)
        if not isinstance(item, str | os.PathLike):
            shape: Any = getattr(item, "shape", ())
            is_grey_batch = len(shape) == 3 and shape[0] not in (1, 3, 4) and shape[2] not in (1, 3, 4)
            return item if len(shape) == 4 or is_grey_batch else None
        path = existing(Path(item))
        if path.is_dir():
            if files := picture_files(path, self.notes):
                return files
            raise HornbookError(tr("{path} holds no pictures.", path=path))
        if is_table(path):
            return self._listed(path, encoding)
        return read_idx_images(path) if find_idx(path) else None

    def _listed(self, table: object, encoding: str | None) -> list[Path]:
        from hornbook.data.images.listed import listed_paths  # polars is loaded only for a table

        return listed_paths(table, encoding)

    def batches(self, frame: Frame, size: int) -> Iterator[tuple[list[str], Pixels]]:
        """Give batches of the names and the pixels of the images that can be read, in order."""
        for batch in self.map_batches(frame.fit, size):
            yield [self.names[index] for index in batch], np.stack(list(batch.values()))

    def map_batches(self, function: Callable[[Source], T], size: int) -> Iterator[dict[int, T]]:
        """Give batches of the function's results for the images that can be read, by their indices."""
        batch = dict[int, T]()
        unreadable = Notes()
        for index, result in enumerate(each(function, self.sources)):
            if not isinstance(result, Unreadable):
                batch[index] = result
            elif index in self.required:
                raise HornbookError(f"{self.names[index]}: {result}.")
            else:
                unreadable.skip(self.names[index], str(result))
            if batch and (len(batch) == size or index == len(self.sources) - 1):
                yield batch
                batch = {}
        if unreadable.skipped:
            unreadable.check_enough(len(self.sources) - sum(map(len, unreadable.skipped.values())), tr("The pictures"))
            self.notes += unreadable
