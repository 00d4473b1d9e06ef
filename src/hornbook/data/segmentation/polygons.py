"""Masks of classes that are drawn from the polygons of objects, as COCO, YOLO and LabelMe files give them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from hornbook.data.annotations.dataset import AnnotatedDataset
from hornbook.data.notes import Notes
from hornbook.data.segmentation.class_file import ClassFile
from hornbook.data.segmentation.dataset import MaskDataset, MaskPair
from hornbook.i18n import tr


def draw_masks(data: AnnotatedDataset) -> MaskDataset:
    """What no polygon covers is `background`. An image is left out if an object in it has only a box."""
    labels = {annotation.label for image in data.images for annotation in image.annotations}
    names = dict(enumerate(["background", *sorted(labels - {"background"})]))
    indices = {name: index for index, name in names.items()}
    pairs = []
    notes = Notes()
    for image in data.images:
        if all(annotation.segmentation for annotation in image.annotations):
            pairs.append(MaskPair(image.name, image.source, partial(image.class_map, indices)))
        else:
            notes.skip(image.name, tr("an object has a box but no outline"))
    masks = MaskDataset.open(data.origin, pairs, ClassFile(Path(data.origin), names, numbered=True), notes)
    return replace(masks, notes=data.notes + notes)
