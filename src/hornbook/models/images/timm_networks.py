"""Building a network of the timm library by its name, and finding out where it can be cut into stages."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hornbook.errors import require
from hornbook.i18n import tr

_TRIAL_SIDE = 128  # pixels, which every network that takes any size can halve five times
_MOST_FIRST_STRIDE = 4


class Cut(NamedTuple):
    """The layers of one stage, and the channels and the stride of the feature map that they give."""

    layers: list[nn.Module]
    width: int
    stride: int


def require_architecture(architecture: str) -> Any:
    """Import timm, and refuse a name that is not in its registry."""
    timm = require("timm", "timm")
    if architecture not in timm.list_models():
        raise ValueError(tr("timm has no architecture {name!r}", name=str(architecture)[:60]))
    return timm


def create_network(architecture: str, channels: int = 3, classes: int = 1) -> Any:
    """A network with random weights. Only a name in timm's registry is taken, so nothing is read or downloaded."""
    timm = require_architecture(architecture)
    options = {"pretrained": False, "in_chans": channels, "num_classes": classes}
    if getattr(timm.get_pretrained_cfg(architecture), "fixed_input_size", False):
        with suppress(TypeError):  # only some transformers can resample their position embedding
            return timm.create_model(architecture, dynamic_img_size=True, **options).eval()
    return timm.create_model(architecture, **options).eval()


def patch_size(network: Any) -> int | None:
    """The side of a patch, if this is a transformer that takes any whole number of them."""
    return network.patch_embed.feat_ratio() if getattr(network, "dynamic_img_size", False) else None


def fixed_size(network: Any) -> tuple[int, int] | None:
    """The height and width of the input, if the network takes no others."""
    if patch_size(network) or not network.pretrained_cfg.get("fixed_input_size"):
        return None
    _, height, width = network.pretrained_cfg["input_size"]
    return height, width


def trial_images(network: Any, channels: int) -> Tensor:
    """One small image that the network takes."""
    patch = patch_size(network)
    side = 2 * patch if patch else _TRIAL_SIDE
    return torch.randn(1, channels, *(fixed_size(network) or (side, side)), generator=torch.Generator().manual_seed(0))


@torch.no_grad()
def cut_into_stages(network: Any, images: Tensor) -> list[Cut]:
    """Take the layers out of a network, in stages of which each halves the feature map. The network keeps its head.

    A network that is no such chain, as a vision transformer is not, is left whole. Then there are no stages.
    """
    if network.pretrained_cfg.get("fixed_input_size") or getattr(network, "output_fmt", "NCHW") != "NCHW":
        return []
    chain, features = _chain(network, images)
    cuts: list[Cut] = []
    x = images
    for layer in (layer for link in chain for layer in _layers(link)):
        x = layer(x)
        if not isinstance(x, Tensor) or x.ndim != 4 or images.size(2) % x.size(2):
            return []
        stride = images.size(2) // x.size(2)
        earlier = cuts.pop().layers if cuts and cuts[-1].stride == stride else []
        cuts.append(Cut([*earlier, layer], x.size(1), stride))
    if len(cuts) < 2 or cuts[0].stride > _MOST_FIRST_STRIDE or not torch.equal(x, features):
        return []
    if any(cut.stride != cuts[0].stride * 2**index for index, cut in enumerate(cuts)):
        return []
    for name, link in list(_links(network)):
        if link in chain:
            network.set_submodule(name, nn.Identity())
    return cuts


def _chain(network: Any, images: Tensor) -> tuple[list[nn.Module], Any]:
    """The modules that compute the features, if each reads just what the one before it gave, and those features."""
    calls = []
    with ExitStack() as hooks:
        for _, link in _links(network):
            hooks.enter_context(link.register_forward_hook(lambda *call: calls.append(call), with_kwargs=True))
        features = network.forward_features(images)
    x = images
    for _, arguments, keywords, output in calls:
        if len(arguments) != 1 or arguments[0] is not x or keywords:
            return [], features
        x = output
    return [link for link, *_ in calls] if x is features else [], features


def _links(network: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """A network's own modules by name. A list of modules is never called, so its members stand for it."""
    for name, child in network.named_children():
        if isinstance(child, nn.ModuleList):
            yield from ((f"{name}.{index}", member) for index, member in enumerate(child))
        else:
            yield name, child


def _layers(module: nn.Module) -> list[nn.Module]:
    if type(module) is nn.Sequential:
        return [layer for child in module for layer in _layers(child)]
    return [module]
