"""Detections as plain data, in the pixels of the original image, and the files that `predict` writes."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from hornbook.data.annotations.dataset import AnnotatedImage, Box
from hornbook.data.images.decode import Source, Unreadable, each, open_picture
from hornbook.data.spreadsheet import write_csv
from hornbook.errors import HornbookError
from hornbook.files import require_empty, write
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions, Table
from hornbook.tasks.detection.drawing import draw_objects
from hornbook.tasks.images.drawing import as_jpeg, unique_stems

Result = dict[str, Any]
"""One detected object: its `label`, `score` and `box`. It may also have COCO's `segmentation` or `keypoints`."""


class ImageResults(list[Result]):
    """The objects that were detected in one image, from the highest score down."""

    def __str__(self) -> str:
        counts = Counter(result["label"] for result in self)
        return ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "nothing"

    def above(self, threshold: float) -> "ImageResults":
        """The results whose score is higher than the threshold."""
        return ImageResults(result for result in self if result["score"] > threshold)

    @classmethod
    def ground_truth(cls, image: AnnotatedImage) -> "ImageResults":
        """An image's annotations in the same form, for drawing."""
        return cls(
            {"label": annotation.label, "box": annotation.box, "segmentation": annotation.segmentation}
            for annotation in image.annotations
        )


def coco_box(box: Box) -> list[float]:
    """COCO gives a box as its left, top, width and height."""
    left, top, right, bottom = box
    return [left, top, right - left, bottom - top]


def as_coco(result: Result, image_id: object, category_id: object) -> dict[str, Any]:
    """Convert a result to the form that COCO's evaluation takes."""
    rest = {name: value for name, value in result.items() if name not in ("label", "box")}
    return {"image_id": image_id, "category_id": category_id, "bbox": coco_box(result["box"]), **rest}


@dataclass
class DetectionPredictions(Predictions):
    """The columns are `input` and, last, `prediction`, which holds the `ImageResults` of each image."""

    sources: list[Source] = field(default_factory=list)
    image_ids: list[object] = field(default_factory=list)
    class_ids: Mapping[str, object] = field(default_factory=dict)

    def save(self, out: Path) -> None:
        """Write a table with a row for each object, or COCO's results, or a folder with both and the drawn images."""
        suffix = out.suffix.lower()
        is_new_folder = not out.exists() and not suffix[1:].isalpha()
        if out.is_dir() or is_new_folder:
            self.save_folder(out)
        elif suffix == ".csv":
            write_csv(out, *self.table())
        elif suffix == ".json":
            lines = [json.dumps(result, ensure_ascii=False) for result in self._coco_results()]
            write(out, "[\n" + ",\n".join(lines) + "\n]\n")
        else:
            raise HornbookError(
                tr("Cannot write {out}: name a .csv file, a .json file, or a folder for the pictures.", out=out)
            )

    def save_folder(self, out: Path) -> None:
        """Write both files of results, and each image with its results drawn on it."""
        require_empty(out)
        self.save(out / "results.json")
        self.save(out / "results.csv")
        stems = unique_stems(self.columns["input"])

        def save_image(index: int) -> None:
            drawn = self.draw(open_picture(self.sources[index]), self.columns["prediction"][index])
            write(out / f"{stems[index]}.jpg", as_jpeg(drawn))

        for name, failure in zip(self.columns["input"], each(save_image, range(len(stems))), strict=True):
            if isinstance(failure, Unreadable):
                raise HornbookError(f"{name}: {failure}.")

    def draw(self, image: Image.Image, results: ImageResults) -> Image.Image:
        """Return a copy of the image with its results drawn on it."""
        return draw_objects(image, results, list(self.class_ids))

    def number_columns(self) -> list[str]:
        """The names of the table's columns after the label."""
        return ["score", "left", "top", "right", "bottom"]

    def numbers(self, result: Result) -> list[float]:
        """The values of one result in those columns."""
        return [round(result["score"], 4), *_round_pixels(result["box"])]

    def table(self) -> Table:
        """It has a line for each object, and a line with blanks for an image that has none."""
        return Table([*self.columns, *self.number_columns()], self._table_lines())

    def _table_lines(self) -> Iterator[list[object]]:
        blanks = [""] * (1 + len(self.number_columns()))
        for *place, results in zip(*self.columns.values(), strict=True):
            if not results:
                yield [*place, *blanks]
            for result in results:
                yield [*place, result["label"], *self.numbers(result)]

    def _coco_results(self) -> Iterator[dict[str, Any]]:
        images = zip(self.columns["input"], self.columns["prediction"], self.image_ids, strict=True)
        for name, results, image_id in images:
            for result in results:
                entry = as_coco(result, image_id, self.class_ids[result["label"]])
                yield entry | {"bbox": _round_pixels(entry["bbox"]), "file_name": name, "category": result["label"]}


def _round_pixels(coordinates: Iterable[float]) -> list[float]:
    return [round(coordinate, 2) for coordinate in coordinates]
