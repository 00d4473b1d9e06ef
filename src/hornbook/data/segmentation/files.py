"""Reading masks that are saved as image files. The readers of annotations use this too."""

import os

from hornbook.data.segmentation.class_file import find_class_file
from hornbook.data.segmentation.dataset import MaskDataset, MaskPair
from hornbook.data.segmentation.deblur import deblur
from hornbook.data.segmentation.layout import PairedFiles, find_paired_files
from hornbook.files import as_path
from hornbook.i18n import tr


def holds_masks(source: object) -> bool:
    """Sniff whether this is a folder of images and mask files, or masks that have been read already."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, MaskDataset)
    return any(files.masks for files in find_paired_files(as_path(source)).values())


def read_paired_files(files: PairedFiles, origin: object, encoding: str | None) -> MaskDataset:
    """Open the images and masks of one part, with the class file that belongs to them."""
    class_file = find_class_file(files.class_file_folders(), encoding)
    if class_file:
        files.notes.say(tr("The classes are named by {name}.", name=class_file.path.name))
    pairs = [
        MaskPair(image.relative_to(files.root).as_posix(), image, mask)
        for image, mask in zip(files.images, files.masks, strict=True)
    ]
    data = deblur(MaskDataset.open(str(origin), pairs, class_file, files.notes))
    data.numbers_objects = files.numbers_objects and not any(255 in example.pixels for example in data.examples)
    return data
