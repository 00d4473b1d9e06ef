"""From annotated images to a detector's input, and from its detections back to the pixels of the original images."""

import numpy as np

from hornbook.data.annotations.dataset import AnnotatedDataset
from hornbook.data.images.decode import Frame
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.detection.nms import Detections
from hornbook.tasks.detection.predictions import ImageResults
from hornbook.tasks.detection.settings import DetectionFacts, DetectionSettings
from hornbook.tasks.images.encoder import PictureEncoder

_SIDE_MULTIPLE = 16  # The input's shorter side is a multiple of this many pixels.


class DetectionEncoder(PictureEncoder):
    """Every image is stretched to one input size. The schema adds the `classes`, and the user's `ids` for them."""

    settings: DetectionSettings

    @property
    def classes(self) -> list[str]:
        """The names of the classes, in the order of the model's labels."""
        return self.schema["classes"]

    def fit_objects(self, train: AnnotatedDataset) -> DetectionFacts:
        """Fix the classes and the normalisation, and measure the objects."""
        classes = sorted(train.counts)
        if not classes:
            raise HornbookError(
                tr("{origin} has no objects to learn from. Check that its labels were exported.", origin=train.origin)
            )
        self.schema["classes"] = classes
        self.schema["ids"] = [train.ids.get(name, number) for number, name in enumerate(classes, start=1)]
        sizes = [
            np.sqrt(annotation.box_area) / max(image.height, image.width)
            for image in train.images
            for annotation in image.annotations
            if not annotation.crowd
        ]
        small, median, large = np.quantile(sizes, [0.05, 0.5, 0.95]).tolist()
        return DetectionFacts(
            **vars(self.fit(train.pictures.survey())),
            images=len(train),
            empty_images=sum(not image.annotations for image in train.images),
            classes=len(classes),
            objects=len(sizes),
            max_objects=max(len(image.annotations) for image in train.images),
            small_object=small,
            median_object=median,
            large_object=large,
        )

    @property
    def input_frame(self) -> Frame:
        """How each image is decoded and resized. The longer side is `image_size`, and `aspect` gives the other."""
        longer = self.settings.image_size
        aspect = self.settings.aspect
        if aspect == 1:
            return self.frame(longer, longer)
        multiples = max(round(longer / max(aspect, 1 / aspect) / _SIDE_MULTIPLE), 1)
        shorter = min(multiples * _SIDE_MULTIPLE, longer)
        return self.frame(shorter, longer) if aspect > 1 else self.frame(longer, shorter)

    def decode(self, detections: Detections, height: int, width: int) -> ImageResults:
        """Turn a model's detections into plain data, in the pixels of an original image of this size."""
        frame = self.input_frame
        boxes = detections.boxes * detections.boxes.new_tensor([width / frame.width, height / frame.height] * 2)
        rows = zip(detections.labels.tolist(), detections.scores.tolist(), boxes.tolist(), strict=True)
        return ImageResults({"label": self.classes[label], "score": score, "box": box} for label, score, box in rows)
