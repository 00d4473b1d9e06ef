"""Object detection with proposals from selective search: R-CNN, SPP-net and Fast R-CNN."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from hornbook.data.annotations.dataset import AnnotatedDataset, AnnotatedImage
from hornbook.data.images.decode import Pixels
from hornbook.engine.learner import Metrics
from hornbook.errors import require_opencv
from hornbook.models.detection.boxes import is_at_least_a_pixel
from hornbook.models.detection.nms import NMS, Detections
from hornbook.models.layers.convolution import folded
from hornbook.models.regions.detector import RegionDetector
from hornbook.models.regions.selective_search import searched_size
from hornbook.models.regions.svms import HeadExamples, SvmDetector
from hornbook.tasks.detection.batches import DetectionBatch, DetectionLoader
from hornbook.tasks.detection.task import ObjectDetection
from hornbook.tasks.regions.proposals import ProposalSearch
from hornbook.tasks.regions.settings import SelectiveSearchSettings, SvmDetectorSettings

_EXAMPLE_PROPOSALS = 64  # The paper's 2,000 would keep `explain` busy for minutes.
_SVM_BATCH_SIZE = 8
_SVM_IMAGE_COST = 0.6  # An image costs less in the fit of the SVMs than in scoring, because its search is cached.


class SelectiveSearchDetection(ObjectDetection):
    """The model is a `RegionDetector` that is given its proposals."""

    settings: SelectiveSearchSettings
    model: RegionDetector

    def build(self) -> None:
        require_opencv("ximgproc")
        super().build()

    def example(self) -> tuple[Tensor, ...]:
        whole_image = torch.tensor([0.0, 0.0, self.frame.width, self.frame.height])
        return *super().example(), whole_image.repeat(1, _EXAMPLE_PROPOSALS, 1)

    def proposals(self, pixels: Pixels, *, cached: bool = False) -> list[Tensor]:
        """Run selective search on a batch of decoded images."""
        search = ProposalSearch(self.settings.search_size, self.settings.proposals)
        return [boxes.to(self.hardware.device) for boxes in search(pixels, cached=cached)]

    def losses(self, batch: DetectionBatch, loader: DetectionLoader) -> dict[str, Tensor]:
        """An image is searched only once, before augmentation. Its proposals are then moved as the image was."""
        proposals = self.proposals(loader.data.pixels[batch.items], cached=True)
        with torch.autocast(self.hardware.device.type, enabled=False):
            warped = batch.warp.boxes(pad_sequence(proposals, batch_first=True))  # (batch, proposals, 4)
        in_view = [boxes[is_at_least_a_pixel(boxes)] for boxes in warped]
        return self.model.losses(batch.images, batch.targets, in_view)

    def detect(self, model: Any, pixels: Pixels, nms: NMS) -> list[Detections]:
        return model.detect(self.encoder.normalise.of(pixels), nms, self.proposals(pixels))

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.detection.export import Proposer, export_onnx

        size = searched_size(self.frame.height, self.frame.width, self.settings.search_size)
        proposer = Proposer(self.proposals, {"searched_size": size, "proposals": self.settings.proposals})
        return {"onnx": partial(export_onnx, self.model, self.encoder, self.nms(0.0), proposer=proposer)}

    def validation(self, val: AnnotatedDataset, loader: DetectionLoader) -> tuple[Callable[[], Metrics], float]:
        """SVMs suit only the features that they were fitted on, so each validation first fits them again.

        The loop saves the model after its first and its last validation, so a saved run is always a whole detector.
        """
        validate, share = super().validation(val, loader)
        model = self.model
        if not isinstance(model, SvmDetector):
            return validate, share
        assert isinstance(self.settings, SvmDetectorSettings)
        items = class_balanced_items(loader.data.images, self.settings.svm_pictures)
        for name in ("ridge", "svm"):  # Now, or the loop would take their import for a cost of every validation.
            import_module(f"hornbook.models.tables.estimators.{name}")

        def fit_and_validate() -> Metrics:
            model.fit_heads(self._head_examples(folded(model), loader, items))
            return validate()

        return fit_and_validate, share + _SVM_IMAGE_COST * len(items) / len(val)

    def _head_examples(self, model: SvmDetector, loader: DetectionLoader, items: list[int]) -> list[HeadExamples]:
        def of_batch(start: int) -> list[HeadExamples]:
            batch = loader.batch(np.array(items[start : start + _SVM_BATCH_SIZE]))
            proposals = self.proposals(loader.data.pixels[batch.items], cached=True)
            images = zip(batch.images, batch.targets, proposals, strict=True)
            return [model.head_examples(image[None], target, boxes) for image, target, boxes in images]

        return list(chain.from_iterable(self.setup.group.map(of_batch, range(0, len(items), _SVM_BATCH_SIZE))))


def class_balanced_items(images: Sequence[AnnotatedImage], count: int) -> list[int]:
    """Choose `count` images. The classes take turns, the rarest first, so that every class has examples."""
    items_of: dict[str | None, list[int]] = {}  # The images with no objects are under None.
    for item in np.random.default_rng(0).permutation(len(images)).tolist():
        labels = dict.fromkeys(annotation.label for annotation in images[item].annotations if not annotation.crowd)
        for label in labels or [None]:
            items_of.setdefault(label, []).append(item)
    rarest_first = sorted(items_of.values(), key=len)
    in_turns = [item for turn in zip_longest(*rarest_first) for item in turn if item is not None]
    return list(dict.fromkeys(in_turns))[:count]
