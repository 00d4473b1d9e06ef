"""Drawing the probe's sample from the training set: a few hundred images or objects, of all its classes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.annotations.dataset import Box, DecodedDataset
from hornbook.data.images.cache import Stored
from hornbook.data.images.decode import Pixels
from hornbook.data.segmentation.legend import IGNORE_INDEX
from hornbook.data.segmentation.values import count_values
from hornbook.tasks.images.probe import SIDE, ProbeSample

_SAMPLE_SIZE = 400
_FEWEST_A_CLASS = 12
_MOST_OBJECTS_A_CLASS = 40  # cropped and centred, objects are easier to classify than whole images
_MOST_CLASSES = 100
_TILES_SEARCHED = 400
_CONTEXT = 0.15  # the margin that is kept around an object, as a share of its side


class _Item(NamedTuple):
    image: Pixels
    box: Box
    label: str


def of_pictures(pixels: Pixels | Stored, labels: Sequence[object]) -> ProbeSample:
    """A sample of whole images, for a classifier."""
    names = list(map(str, labels))
    box = (0, 0, pixels.shape[2], pixels.shape[1])
    items = (_Item(pixels[index], box, names[index]) for index in _balanced_indices(names, _SAMPLE_SIZE))
    return _collect(items, are_whole_images=True)


def of_objects(data: DecodedDataset) -> ProbeSample:
    """A sample of the objects in boxes, for a detector."""
    places = []
    labels = []
    for image_index, image in enumerate(data.images):
        for object_index, annotation in enumerate(image.annotations):
            if not annotation.crowd:
                places.append((image_index, object_index))
                labels.append(annotation.label)

    def item(index: int) -> _Item:
        image_index, object_index = places[index]
        boxes = data.images[image_index].boxes(*data.pixels.shape[1:3])
        return _Item(data.pixels[image_index], boxes[object_index].tolist(), labels[index])

    return _collect(map(item, _balanced_indices(labels, _MOST_OBJECTS_A_CLASS)), are_whole_images=False)


def of_regions(tiles: Pixels | Stored, classes: Sequence[str]) -> ProbeSample:
    """A sample of regions, for a segmenter. The last channel of each tile is its mask.

    A class's largest connected region in a tile is one item. The commonest class is taken for the background.
    """
    from scipy import ndimage

    places = []
    areas = Counter[int]()
    for tile_index in range(0, len(tiles), math.ceil(len(tiles) / _TILES_SEARCHED)):
        counts = count_values(tiles[tile_index][..., -1])
        areas.update(counts)
        places += [(tile_index, class_index) for class_index in counts]
    background = max(areas.keys() - {IGNORE_INDEX}, key=areas.__getitem__, default=None)
    places = [place for place in places if place[1] not in (background, IGNORE_INDEX)]
    labels = [classes[class_index] for _, class_index in places]

    def item(index: int) -> _Item:
        tile_index, class_index = places[index]
        tile = tiles[tile_index]
        regions, _ = ndimage.label(tile[..., -1] == class_index, np.ones((3, 3)))
        largest = np.bincount(regions.ravel())[1:].argmax()
        rows, columns = ndimage.find_objects(regions)[largest]
        return _Item(tile[..., :-1], (columns.start, rows.start, columns.stop, rows.stop), labels[index])

    return _collect(map(item, _balanced_indices(labels, _MOST_OBJECTS_A_CLASS)), are_whole_images=False)


def _balanced_indices(labels: list[str], most: int) -> list[int]:
    """Choose equally many of each class, up to `most`, evenly spaced. Of very many classes, take the commonest."""
    by_class: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        by_class.setdefault(label, []).append(index)
    groups = sorted(by_class.values(), key=len, reverse=True)[:_MOST_CLASSES]
    count = min(max(_SAMPLE_SIZE // max(len(groups), 1), _FEWEST_A_CLASS), most)
    return sorted({group[rank * len(group) // count] for group in groups for rank in range(count)})


def _collect(items: Iterable[_Item], are_whole_images: bool) -> ProbeSample:
    crops = []
    boxes = []
    labels = []
    for image, box, label in items:
        height, width = image.shape[:2]
        left, top, right, bottom = box
        crops.append(_resize(image[_with_context(top, bottom, height), _with_context(left, right, width)]))
        log_sides = [math.log(max(side, 1)) for side in (right - left, bottom - top)]
        boxes.append([(left + right) / 2 / width, (top + bottom) / 2 / height, *log_sides])
        labels.append(label)
    return ProbeSample(torch.stack(crops) if crops else torch.empty(0), torch.tensor(boxes), labels, are_whole_images)


def _with_context(start: float, stop: float, length: int) -> slice:
    margin = _CONTEXT * (stop - start)
    first = min(max(math.floor(start - margin), 0), length - 1)
    return slice(first, max(math.ceil(stop + margin), first + 1))


def _resize(pixels: Pixels) -> Tensor:
    image = torch.tensor(np.ascontiguousarray(pixels)).permute(2, 0, 1)[None] / 255
    return F.interpolate(image, SIDE, mode="bilinear", antialias=True)[0]
