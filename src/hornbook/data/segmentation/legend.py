"""Which class each value of a mask stands for. It is inferred from the training set, and adapted to other data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hornbook.data.images.decode import Source
from hornbook.data.segmentation.blur import nearest_known
from hornbook.data.segmentation.dataset import MaskDataset
from hornbook.data.segmentation.values import COLOUR_FLAG, Values, format_value, open_mask
from hornbook.errors import HornbookError
from hornbook.i18n import tr

IGNORE_INDEX = 255
"""The class index of a pixel that is neither learnt nor scored. The classes' indices are below it."""

VOID_VALUES = (255, 65535, -1, -100, COLOUR_FLAG | 0xE0E0C0)
"""The values with which data sets mark unlabelled pixels. The last is the colour of Pascal VOC's outlines."""

_VOID_NAME = re.compile(r"(?i)_*(void|unlabell?ed|ignored?|忽略|未标注)_*")
_BINARY_VALUES = {0, 1, 255}
_ABOVE_ZERO = 1  # the threshold for masks that number objects
_MID_GREY = 128  # the threshold for black and white masks
_MOST_LISTED = 12  # values or classes in a message


@dataclass(frozen=True)
class Legend:
    """A look-up table from the values in masks to class indices.

    Attributes:
        classes: The names of the classes.
        values: The values that it knows, sorted.
        indices: The class index of each of the `values`.
        threshold: If it is not 0, there are two classes, and any other value from this one up is the second.
        by_colour: Whether masks with a palette are read by their colours, and not by their indices.
        ignore: The user's setting: a value, a class's name, or "none".
    """

    classes: list[str]
    values: list[int]
    indices: list[int]
    threshold: int = 0
    by_colour: bool = False
    ignore: str | None = None

    @classmethod
    def infer(cls, data: MaskDataset, kind: str | None = None, ignore: str | None = None) -> "Legend":
        """Find the classes of a data set.

        Args:
            data: The masks, and the file that names their classes if there is one.
            kind: "classes", or "objects" if the masks number the objects of one class. With None, it is guessed.
            ignore: A value or a class's name to ignore, or "none". With None, the usual void values are ignored.
        """
        by_colour = _is_read_by_colour(data)
        counts = data.counts(by_colour)
        names, threshold = _names_and_threshold(data, counts, kind, ignore)
        if ignore not in (None, "none") and ignore not in [*names.values(), *map(format_value, counts)]:
            raise HornbookError(
                tr(
                    "ignore={ignore} is neither a value in the masks of {origin} nor a class.",
                    ignore=ignore,
                    origin=data.origin,
                )
            )

        def is_ignored(value: int) -> bool:
            if ignore is not None:
                return ignore in (format_value(value), names.get(value))
            if value in names:
                return bool(_VOID_NAME.fullmatch(names[value]))
            return not threshold

        kept = {value: name for value, name in names.items() if not is_ignored(value)}
        classes = list(dict.fromkeys(kept.values()))
        table = {value: classes.index(name) for value, name in kept.items()}
        table |= {value: IGNORE_INDEX for value in [*names, *counts] if is_ignored(value)}
        return cls(classes, [], [], threshold, by_colour, ignore)._with_table(table, data)

    def adapted_to(self, data: MaskDataset) -> "Legend":
        """The legend for other data. A class that this one lacks comes after its own, and so counts as a mistake."""
        shares_a_name = not set(data.class_names.values()).isdisjoint(self.classes)
        legend = self._matched_by_name(data) if shares_a_name and not self.threshold else self
        return legend._extended(data, ignores_void=self.ignore is None)

    def _matched_by_name(self, data: MaskDataset) -> "Legend":
        """The data's own legend, with its classes in this one's order."""
        applicable = [*data.class_names.values(), "none", *map(format_value, data.counts(self.by_colour))]
        theirs = Legend.infer(data, "classes", self.ignore if self.ignore in applicable else None)
        classes = list(dict.fromkeys([*self.classes, *theirs.classes]))
        new_indices = {index: classes.index(name) for index, name in enumerate(theirs.classes)}
        return replace(theirs, classes=classes, indices=[new_indices.get(old, IGNORE_INDEX) for old in theirs.indices])

    def _extended(self, data: MaskDataset, ignores_void: bool) -> "Legend":
        """The same legend, with an entry for each value of the data that it does not know."""
        present = data.counts(self.by_colour).keys()
        table = dict(zip(self.values, self.indices, strict=True))
        has_two_classes = len(self.classes) == 2 and table.get(0) == 0 and table.get(255) != IGNORE_INDEX
        if has_two_classes and is_binary(data):
            # Among other greys, a 1 is JPEG's noise on the background.
            one_is_foreground = present <= _BINARY_VALUES or self.threshold == _ABOVE_ZERO
            binary = replace(self, threshold=self.threshold or _MID_GREY)
            return binary._with_table({0: 0, 1: 1 if one_is_foreground else 0}, data)
        if self.threshold:
            return self

        is_lossy = any(example.blurred for example in data.examples)
        classes = list(self.classes)
        for value in sorted(present - table.keys()):
            original = nearest_known(value, self.values) if is_lossy else None  # compression shifts a colour a little
            if original is not None:
                table[value] = table[original]
            elif ignores_void and value in VOID_VALUES:
                table[value] = IGNORE_INDEX
            else:
                table[value] = len(classes)
                classes.append(format_value(value))
        return replace(self, classes=classes)._with_table(table, data)

    def _with_table(self, table: dict[int, int], data: MaskDataset) -> "Legend":
        if len(self.classes) > IGNORE_INDEX:
            raise HornbookError(
                tr(
                    "The masks of {origin} make {count:,} classes, and the most is {ignore_index}. "
                    "If they were saved as JPEG or resized smoothly, export them again as PNG. "
                    "If they number objects, --set masks=objects.",
                    origin=data.origin,
                    count=len(self.classes),
                    ignore_index=IGNORE_INDEX,
                )
            )
        values = sorted(table)
        return replace(self, values=values, indices=[table[value] for value in values])

    def read(self, source: Source) -> NDArray[np.uint8]:
        """Open a mask, and give the class index of each pixel, (height, width)."""
        mask = open_mask(source)
        if self.by_colour and mask.palette is not None:
            return self._look_up(mask.palette)[mask.values]
        return self._look_up(mask.values)

    def _look_up(self, values: Values) -> NDArray[np.uint8]:
        if values.size > 256 and values.min() >= 0 and values.max() < 256:  # indexing is faster than searching
            return self._look_up(np.arange(256, dtype=np.int32))[values]
        places = np.searchsorted(self.values, values).clip(max=len(self.values) - 1)
        is_known = np.take(self.values, places) == values
        if_unknown = values >= self.threshold if self.threshold else IGNORE_INDEX
        return np.where(is_known, np.take(self.indices, places), if_unknown).astype(np.uint8)

    def pixel_counts(self, data: MaskDataset) -> NDArray[np.int64]:
        """Count the pixels of each class index, up to and including `IGNORE_INDEX`."""
        counts = data.counts(self.by_colour)
        indices = self._look_up(np.array(list(counts)))
        return np.bincount(indices, weights=list(counts.values()), minlength=IGNORE_INDEX + 1).astype(np.int64)

    def describe(self) -> str:
        """Tell the user how the masks are read."""
        if self.threshold == _ABOVE_ZERO:
            text = tr(
                "The masks number objects, so all above 0 is one class. If they hold classes, --set masks=classes."
            )
        elif self.threshold == _MID_GREY:
            text = tr("The masks are black and white: two classes.")
        else:
            text = tr(
                "The masks hold {count} classes: {classes}.", count=len(self.classes), classes=_shortlist(self.classes)
            )
        ignored = [value for value, index in zip(self.values, self.indices, strict=True) if index == IGNORE_INDEX]
        if ignored:
            text += tr(" Pixels of {ignored} are ignored.", ignored=_shortlist(map(format_value, ignored)))
        return text


def is_binary(data: MaskDataset) -> bool:
    """Whether each mask is 0 and 1, or 0 and 255, with perhaps the greys that JPEG or resizing leave at the edges."""
    if data.class_file and data.class_file.numbered and data.class_names.keys() - {0} not in ({1}, {255}):
        return False
    by_colour = _is_read_by_colour(data)
    if data.counts(by_colour).keys() <= _BINARY_VALUES:
        return not any({1, 255} <= example.counts(by_colour).keys() for example in data.examples)
    return data.black_and_white


def _is_read_by_colour(data: MaskDataset) -> bool:
    """A palette's indices mean nothing if other masks are in colour, or if each file has a palette of its own."""
    has_colours = max([*data.counts(by_colour=False), *data.class_names]) >= COLOUR_FLAG
    palette_entries = {entry for example in data.examples for entry in (example.palette or {}).items()}
    palettes_disagree = len(palette_entries) > len({index for index, _ in palette_entries})
    return has_colours or palettes_disagree


def _names_and_threshold(
    data: MaskDataset, counts: Counter[int], kind: str | None, ignore: str | None
) -> tuple[dict[int, str], int]:
    """Decide whether the masks number objects, are black and white, or hold classes, and name their values."""
    given = [name for _, name in sorted(data.class_names.items())]
    background, foreground = _two_names(given)
    if kind is None and len(given) < 2 and (data.numbers_objects or _seem_to_number_objects(data)):
        kind = "objects"
    if kind == "objects":
        return {0: background, 1: foreground}, _ABOVE_ZERO
    if len(given) <= 2 and ignore != "255" and is_binary(data):
        white = 1 if counts.keys() <= _BINARY_VALUES else 255
        return {0: background, white: foreground}, _MID_GREY if max(counts) > 1 else 0
    return _class_names(data, counts, ignore), 0


def _two_names(given: list[str]) -> tuple[str, str]:
    """The names of the background and the foreground, where a class file may have `given` one or both."""
    if len(given) == 2:
        return given[0], given[1]
    return "background", given[0] if len(given) == 1 else "foreground"


def _seem_to_number_objects(data: MaskDataset) -> bool:
    """Whether the masks count 1, 2, 3 and so on up to some number, which is large and differs from mask to mask."""
    counts = [len(example.pixels.keys() - {0}) for example in data.examples]
    without_gaps = sum(count == max(example.pixels) for count, example in zip(counts, data.examples, strict=True))
    fewest = min((count for count in counts if count), default=0)
    return without_gaps >= 0.9 * len(data) and max(counts) >= max(8, 2 * fewest)


def _class_names(data: MaskDataset, counts: Counter[int], ignore: str | None) -> dict[int, str]:
    """The name of each value that is a class. Any other value is to be ignored."""
    present = sorted(counts.keys() - set(VOID_VALUES if ignore is None else ()))
    file = data.class_file
    if file is None:
        if 255 in counts and 255 not in present and _are_display_colours(present):
            present = sorted([*present, 255])
        if present == [0, 1]:
            return {0: "background", 1: "foreground"}
        return {value: format_value(value) for value in present}

    names = dict(file.names)
    if file.numbered and 0 in present and 0 not in names:
        names = {0: "background"} | names
    elif not file.numbered and len(names) == 1:
        names = {0: "background", 1: names[0]}
    unnamed = [value for value in present if value not in names and format_value(value) != ignore]
    if unnamed:
        by_colour = _is_read_by_colour(data)
        example = next(example for example in data.examples if unnamed[0] in example.counts(by_colour))
        raise HornbookError(
            tr(
                "{path} has no class for the values {unnamed}, as in the mask of {name}. "
                "Give each a line, as in `1 road` or `128 64 128 road`, or --set ignore={other_unnamed}.",
                path=file.path,
                unnamed=_shortlist(map(format_value, unnamed)),
                name=example.name,
                other_unnamed=format_value(unnamed[0]),
            )
        )
    return names


def _are_display_colours(values: Collection[int]) -> bool:
    """Whether the sorted values are colours, or greys far apart. Among such values, white is one more class."""
    return len(values) > 1 and (max(values) >= COLOUR_FLAG or min(np.diff([*values, 255])) >= 16)


def _shortlist(texts: Iterable[str]) -> str:
    texts = list(texts)
    listed = ", ".join(texts[:_MOST_LISTED])
    return (
        listed
        if len(texts) <= _MOST_LISTED
        else tr("{listed} and {count:,} more", listed=listed, count=len(texts) - _MOST_LISTED)
    )
