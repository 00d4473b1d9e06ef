"""Turning images into a network's input: their intensity, resizing and normalisation, and their augmentation."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from torch import Tensor

from hornbook.data.images.augment import Warp, erase
from hornbook.data.images.decode import Frame
from hornbook.data.images.survey import Survey
from hornbook.data.notes import Notes
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.convolution import winograd_saving
from hornbook.models.images.backbone import Backbone
from hornbook.models.images.timm_backbone import WHOLE_STRIDES, TimmBackbone
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.images.augmentation_check import keep_labels_true
from hornbook.tasks.images.inference import gains_by_winograd
from hornbook.tasks.images.inputs import Normalise
from hornbook.tasks.images.probe import ProbeSample
from hornbook.tasks.images.settings import ClassifierSettings, ImageFacts, ImageSettings, Stage

if TYPE_CHECKING:
    from hornbook.tasks.common.task import AnyTask

_CAMERA_SIDE = 2000  # pixels


class PictureEncoder(Encoder[ImageSettings]):
    """The schema holds each channel's `mean` and `std`, and perhaps the images' `intensity` and `resizing`."""

    _given: set[str] | None = None
    """The settings that the recipe did not choose. It is None in a saved run, whose settings are all fixed."""

    def fit(self, survey: Survey) -> ImageFacts:
        """Fix `channels` and the normalisation, from a `survey` of the training set or from --weights."""
        settings = self.settings
        self._given = set(settings.to_dict())
        settings.fill(channels=3 if settings.size == "paper" else survey.channels)
        if settings.channels == 2:
            raise HornbookError(tr("channels must be 1 or 3, not 2."))
        self.schema.update(survey.schema, mean=[survey.mean] * settings.channels, std=[survey.std] * settings.channels)
        is_in_colour = survey.channels == 3
        origin = self.setup.origin
        if origin is None:
            return ImageFacts(survey.height, survey.width, is_in_colour, origin={}, stages=[])
        self.schema.update(mean=origin.schema["mean"], std=origin.schema["std"])
        if "resizing" in origin.schema:
            self.schema["resizing"] = origin.schema["resizing"] | {"exact": False}
            if min(survey.height, survey.width) >= _CAMERA_SIDE:  # so that they are decoded at an eighth
                self.schema["resizing"]["oversampling"] = 1
        stages = stages_of(origin, for_maps=not isinstance(settings, ClassifierSettings))
        if not gains_by_winograd(Hardware.choose(self.setup.device, self.setup.precision)):
            stages = [stage._replace(saving=0.0) for stage in stages]
        return ImageFacts(survey.height, survey.width, is_in_colour, origin.settings.to_dict(), stages)

    def frame(self, height: int, width: int, crop: float = 0.0) -> Frame:
        """How an image is decoded and resized for a network whose input has this shape."""
        return Frame(height, width, self.settings.channels, crop).with_schema(self.schema)

    @cached_property
    def normalise(self) -> Normalise:
        """From decoded bytes to the network's input, on its device."""
        return Normalise(self.schema["mean"], self.schema["std"]).to(Hardware.choose(self.setup.device).device)

    def check_augmentation(self, draw_sample: Callable[[], ProbeSample], notes: Notes) -> None:
        """After the recipe has run, turn off those of its augmentations that would change the labels of a sample."""
        if self._given is not None:
            keep_labels_true(self.settings, self.schema, self._given, draw_sample, notes)


def backbone_of(task: "AnyTask") -> Backbone | None:
    """The backbone of a trained classifier, detector or segmenter, if it is one of Hornbook's."""
    backbone = getattr(task.model, "backbone", task.model)
    return backbone if isinstance(backbone, Backbone) and task.settings.is_set("stages") else None


def stages_of(task: "AnyTask", for_maps: bool) -> list[Stage]:
    """The stages that a trained backbone offers to a classifier, or to a model that asks it `for_maps`."""
    backbone = backbone_of(task)
    if backbone is None:
        return []
    counts = [sum(weight.numel() for weight in stage.parameters()) for stage in backbone.stages]
    if for_maps and isinstance(backbone, TimmBackbone) and backbone.is_whole:
        of_pixels = [Stage(0, task.settings.channels * stride**2, stride) for stride in WHOLE_STRIDES[:-1]]
        return [*of_pixels, Stage(counts[-1], backbone.widths[-1], WHOLE_STRIDES[-1])]
    return list(map(Stage, counts, backbone.widths, backbone.strides, map(winograd_saving, backbone.stages)))


def augmented(images: Tensor, settings: ClassifierSettings, may_mirror: bool = True) -> Tensor:
    """A randomly augmented view of each image, under a classifier's settings."""
    mirror = settings.mirror and may_mirror
    if mirror or settings.shift or settings.zoom != 1 or settings.degrees:
        count, _, height, width = images.shape
        warp = Warp.random(
            count, height, width, shift=settings.shift, zoom=settings.zoom, degrees=settings.degrees, mirror=mirror
        )
        images = warp.images(images)
    return erase(images, settings.erase) if settings.erase else images
