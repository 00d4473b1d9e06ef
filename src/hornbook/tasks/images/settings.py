"""The settings of the networks that classify images, and those that every network on images has."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from hornbook.engine.settings import DescentSettings
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.settings import same_as, setting
from hornbook.tasks.common import settings as common
from hornbook.tasks.common.settings import ColumnSplitSettings, MultiLabelSettings, Size, SplitSettings


class ImageSettings(SplitSettings, DescentSettings):
    """What a `PictureEncoder` and a `PictureReader` go by."""

    image_size: int = setting("pixels on each side of what the network sees", least=8, most=2048)
    channels: int = setting("1 for grey or 3 for colour", least=1, most=3)
    size: Size | None = None
    target: str | None = None
    timm: str | None = None

    def check_timm(self, is_pretrained: bool) -> None:
        """Refuse a network of timm's that does not come from --weights."""
        if self.timm is not None and not is_pretrained:
            raise HornbookError(tr("A network of timm's is chosen by --weights, such as timm/convnext_atto.d2_in1k."))


class Stage(NamedTuple):
    """One stage of a trained backbone. Once frozen, it saves a share of its cost by Winograd's algorithm."""

    parameters: int
    width: int
    stride: int
    saving: float = 0.0


@dataclass(frozen=True)
class ImageFacts:
    """What a recipe knows of any set of images. A family adds its own facts in a subclass.

    Attributes:
        height: The height of a typical image, in pixels.
        width: Its width.
        colour: Whether any image is in colour.
        origin: The settings of the model of --weights. They are empty if there is none.
        stages: The stages of that model's backbone.
    """

    height: int
    width: int
    colour: bool
    origin: dict[str, Any]
    stages: list[Stage]


@dataclass(frozen=True)
class ClassifierFacts(ImageFacts):
    """The training set has this many `images` and `classes`, and --weights may have the `same_classes`.

    A network of timm's may take only whole patches of `patch_size` pixels, or only images of one `fixed_side`.
    """

    images: int
    classes: int
    same_classes: bool
    patch_size: int | None = None
    fixed_side: int | None = None

    @property
    def side(self) -> int:
        """The longer side of a typical image."""
        return max(self.height, self.width)


class ClassifierSettings(MultiLabelSettings, ColumnSplitSettings, ImageSettings):
    """For any network that classifies images, the user's own included."""

    target: str | None = setting("the column of labels, in a table of paths")
    crop: float = setting("use this share of the central square; 0 stretches the whole picture", most=1)
    mirror: bool = setting("augmentation: a random horizontal flip; by default on, unless it would change a label")
    shift: float = setting("augmentation: move pictures by up to this share of a side", most=0.5)
    zoom: float = setting("augmentation: magnify pictures by up to this factor", least=1, most=8)
    degrees: float = setting("augmentation: rotate pictures by up to this angle", most=180)
    erase: float = setting("augmentation: Cutout blanks a square of this share of a side in half the pictures", most=1)
    smoothing: float = setting("label smoothing: the share spread over all classes", default=0.1, most=0.9)
    clip: float = same_as(DescentSettings, "clip", default=0.0)
    checks: int = same_as(DescentSettings, "checks", default=None)
    frozen: int = 0
    views: int = 0
    echo: float | None = None


class StagedSettings(ClassifierSettings):
    """For a `Backbone`, which is built in stages."""

    size: Size | None = common.size()
    frozen: int = setting("the number of early stages that are frozen, and do not learn")
    views: int = setting(
        "augmented views of each picture that the frozen stages compute once; 0 computes one each step"
    )
    echo: float | None = setting(
        "data echoing: how many times the frozen stages' output is used for each new view", least=1, most=100
    )
    width: int = setting("channels of the first stage, with which the others grow", least=4, architecture=True)
    stages: int = setting("stages to build; each after the first halves the feature map", least=1, architecture=True)
    stride: int = setting("the stride of the first convolution", least=1, most=4, architecture=True)
    dropout: float = common.dropout()


class AlexNetSettings(StagedSettings):
    """AlexNet ends in fully connected layers."""

    hidden: int = setting("units in each fully connected layer", least=1, architecture=True)
    grid: int = setting("cells on each side of the feature map that those layers read", least=1, architecture=True)


class VGGSettings(AlexNetSettings):
    """VGG ends as AlexNet does."""

    depth: int = setting("layers with weights: 11, 13, 16 or 19", architecture=True)
    norm: bool = setting("batch normalisation after each convolution", architecture=True)


class ResNetSettings(StagedSettings):
    """ResNet's depth chooses its kind of block."""

    depth: int = setting("10, 18 or 34 with basic blocks; 50, 101 or 152 with bottlenecks", architecture=True)
    shortcuts: bool = setting("shortcut connections; false gives the plain network", default=True, architecture=True)
    skip_to_head: bool | None = setting("whether the head also reads the input of the last block", architecture=True)
    timm: str | None = setting("the architecture of timm's that is used in place of the course's; --weights fixes it")


class SqueezeNetSettings(StagedSettings):
    """SqueezeNet is made of fire modules."""

    squeeze: float = setting("a fire module's squeeze layer, as a share of its output", most=1, architecture=True)
    norm: bool = same_as(VGGSettings, "norm")


class MobileNetSettings(StagedSettings):
    """MobileNet is made of depthwise separable blocks."""

    blocks: int = setting("the most blocks in one stage", least=1, architecture=True)


class ShuffleNetSettings(MobileNetSettings):
    """ShuffleNet's blocks have group convolutions."""

    groups: int = setting("groups in each 1 x 1 convolution", least=1, architecture=True)
