"""What a classifier of images refuses before it trains, and what it tells the user."""

from torch import Tensor, nn

from hornbook.data.images.decode import Frame
from hornbook.data.images.pictures import Pictures
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.images.frozen import check_echo
from hornbook.tasks.images.own_model import check_output_shape
from hornbook.tasks.images.settings import ClassifierSettings, SqueezeNetSettings


def check_model(model: nn.Module, example: Tensor, classes: Classes, settings: ClassifierSettings) -> None:
    """Refuse a model that cannot learn these classes under these settings. The `example` is a batch of one image."""
    check_output_shape(model, example.repeat(2, 1, 1, 1), (2, len(classes)))
    if isinstance(model, Backbone) and settings.frozen > len(model.stages):
        raise HornbookError(tr("frozen must be at most {count}, the number of stages.", count=len(model.stages)))
    if settings.views and not settings.frozen:
        raise HornbookError(tr("views are kept only of frozen stages: set frozen too, or leave views out."))
    if classes.is_multi_label and isinstance(settings, SqueezeNetSettings) and not settings.norm:
        raise HornbookError(tr("This network ends in a ReLU, so it cannot rule a label out. Add --set norm=true."))
    check_echo(settings.echo, settings.frozen)


def say_what_is_learnt(notes: Notes, count: int, classes: Classes, frame: Frame, settings: ClassifierSettings) -> None:
    """Tell of the `count` training images, and of a network that is timm's."""
    notes.say(
        tr(
            "Training on {count:,} pictures of {classes:,} classes, {colours}, at {width} x {height} pixels.",
            count=count,
            classes=len(classes),
            colours=tr("in colour") if frame.channels == 3 else tr("grey"),
            width=frame.width,
            height=frame.height,
        )
    )
    if settings.timm:
        notes.say(tr("The network is timm's {name}, and not the course's ResNet.", name=settings.timm))


def say_unseen_classes(notes: Notes, val: Pictures, classes: Classes) -> None:
    """Tell of the classes that only the validation set has."""
    _, names = classes.targets(val.labels)
    if unseen := names[len(classes) :]:
        notes.say(
            tr("Validation has classes that training lacks, which count as mistakes: {unseen}.", unseen=unseen[:10])
        )
