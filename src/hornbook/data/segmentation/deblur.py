"""Giving a set of blurred masks its true classes back, or saying why that cannot be done."""

from collections import Counter
from dataclasses import replace

from hornbook.data.images.decode import Unreadable, each
from hornbook.data.segmentation.blur import class_values, has_close_classes, sharpen, solid_values
from hornbook.data.segmentation.dataset import MaskDataset, MaskExample
from hornbook.data.segmentation.values import count_values
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_MOST_LOST = 0.05  # a share of the masks
_MANY_BLURRED = 0.25  # likewise
_MOST_CLASSES = 255
_LEAST_AREA = 8  # pixels
_GREYS = range(32, 224)  # the levels that are neither nearly black nor nearly white


def deblur(data: MaskDataset) -> MaskDataset:
    """Sharp masks stay as they are, and so do black and white ones, which need only a threshold."""
    blurred_share = sum(example.blurred for example in data.examples) / len(data)
    is_black_and_white = _is_mostly_black_and_white(data.counts(by_colour=True))
    if not blurred_share and not is_black_and_white:
        return data
    found = each(solid_values, [example.mask for example in data.examples])
    solids = [Counter[int]() if isinstance(solid, Unreadable) else solid for solid in found]
    if is_black_and_white and not any(map(_has_grey_area, solids)):
        return replace(data, black_and_white=True)

    examples = []
    for example, solid in zip(data.examples, solids, strict=True):
        # Where many masks are blurred, the values that are nowhere solid are blur in the others too.
        is_suspect = blurred_share > _MANY_BLURRED and len(solid) < len(example.pixels)
        examples.append(replace(example, blurred=example.blurred or is_suspect))
    return _sharpen_all(replace(data, examples=examples), solids)


def _sharpen_all(data: MaskDataset, solids: list[Counter[int]]) -> MaskDataset:
    """Sharpen the masks that are marked as blurred. `solids` are the solid values of each mask."""
    all_solid = Counter[int]()
    for example, solid in zip(data.examples, solids, strict=True):
        all_solid.update(solid if example.blurred else example.counts(by_colour=True))
    known = data.class_names if data.class_file and data.class_file.numbered else {}
    classes = class_values(all_solid, known)

    def sharpen_one(index: int) -> MaskExample:
        example = data.examples[index]
        if not example.blurred:
            return example
        if has_close_classes(solids[index]) or not 1 < len(classes) <= _MOST_CLASSES:
            raise Unreadable
        values, is_explained = sharpen(example.mask, classes)
        if not is_explained and not known:
            raise Unreadable
        # The sharp mask is computed again when it is needed, so that the masks are never all in memory.
        return replace(
            example, mask=lambda: sharpen(example.mask, classes)[0], pixels=count_values(values), palette=None
        )

    kept = []
    lost = []
    for example, result in zip(data.examples, each(sharpen_one, range(len(data))), strict=True):
        if isinstance(result, Unreadable):
            lost.append(example.name)
        else:
            kept.append(result)
    if len(lost) > _MOST_LOST * len(data):
        raise HornbookError(
            tr(
                "The masks of {origin} were resized smoothly or saved in a lossy format such as JPEG, and their "
                "classes cannot be told from the blur, as in the mask of {lost}. "
                "Export them again as PNG, and resize them only by the nearest pixel.",
                origin=data.origin,
                lost=lost[0],
            )
        )
    for name in lost:
        data.notes.skip(name, tr("its mask is smoothed or lossy, and its classes cannot be told from the blur"))
    if count := sum(example.blurred for example in kept):
        data.notes.say(
            tr(
                "{count:,} masks have smoothed or lossy edges. Their pixels go to the nearest of {other_count} values.",
                count=count,
                other_count=len(classes),
            )
        )
    return replace(data, examples=kept)


def _is_mostly_black_and_white(counts: Counter[int]) -> bool:
    """Whether these are the pixels of masks of 0 and 255, with the greys that JPEG or resizing leave at the edges."""
    has_off_white = any(_GREYS.stop <= value < 255 for value in counts)
    black_or_white = sum(count for value, count in counts.items() if value not in _GREYS)
    return max(counts) <= 255 and has_off_white and black_or_white > 0.9 * counts.total()


def _has_grey_area(solid: Counter[int]) -> bool:
    return any(value in _GREYS and count > _LEAST_AREA for value, count in solid.items())
