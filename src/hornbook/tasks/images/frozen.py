"""Fine-tuning with the early stages frozen. Their output never changes, so it can be computed once and kept."""

from collections import OrderedDict
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Decoded
from hornbook.engine.descent import Items
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.models.vision.backbone import Backbone
from hornbook.settings import Settings
from hornbook.tasks.images.inference import Fast, batch_size
from hornbook.tasks.images.inputs import Normalise, augmented

_PROBED = 4096  # pictures
_PENALTY = 3.0  # on the squared weights of the last layer, against the summed loss, with features of unit size


class Frozen:
    """A backbone cut in two: `front` stays as it is, and `back` learns.

    Nothing is computed until it is first needed, since a resumed run is given its weights after this is made.
    """

    def __init__(
        self, model: Backbone, data: Decoded, normalise: Normalise, settings: Settings, hardware: Hardware, seed: int
    ) -> None:
        self.model, self.data, self.normalise = model, data, normalise
        self.settings, self.hardware, self.seed = settings, hardware, seed
        self.back = nn.Sequential(OrderedDict(stages=model.stages[settings["frozen"] :], head=model.head))
        self.at_once = batch_size(data.pixels.shape[1], data.pixels.shape[2], hardware)
        self.checked: Pixels
        """The validation pictures that are scored during training."""
        work = [sum(map(torch.numel, s.parameters())) / n**2 for s, n in zip(model.stages, model.strides, strict=True)]
        self.share = sum(work[settings["frozen"] :]) / sum(work)
        """Of the network's arithmetic, that which is in `back`."""

    @cached_property
    def front(self) -> Fast:
        return Fast(self.model.stages[: self.settings["frozen"]], self.hardware)

    @cached_property
    def views(self) -> Tensor:
        """(views, pictures, rows, columns, channels): the first as it is, the rest random, the odd ones mirrored."""
        count, size = len(self.data.labels), self.settings["views"]
        one = self.front(self.normalise.of(self.data.pixels[:1])).permute(0, 2, 3, 1)
        if size * count * one.nbytes > self.hardware.memory / 2:
            raise HornbookError(f"{size} views of every picture do not fit in memory. Use fewer, or --set views=0.")
        kept = one.new_empty(size, count, *one.shape[1:])
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self.seed)
            for view, start in np.ndindex(size, -(-count // self.at_once)):
                items = slice(start * self.at_once, (start + 1) * self.at_once)
                images = self._view(self.normalise.of(self.data.pixels[items]), view)
                kept[view, items] = self.front(images).permute(0, 2, 3, 1)
        return kept

    def _view(self, images: Tensor, view: int) -> Tensor:
        images = augmented(images, self.settings, mirror=False) if view else images
        return images.flip(3) if view % 2 and self.settings["mirror"] else images

    def batch(self, items: Items) -> Tensor:
        """What `back` trains on."""
        _ = self._checked_maps  # made now, or the loop would take its cost for that of every check
        if not self.settings["views"]:
            return self.front(augmented(self.normalise.of(self.data.pixels[items]), self.settings))
        return self.views[torch.randint(len(self.views), (len(items),)), torch.from_numpy(items)].permute(0, 3, 1, 2)

    def check(self) -> Tensor:
        """The logits of the `checked` pictures."""
        return self._logits(self._checked_maps)

    @cached_property
    def _checked_maps(self) -> Tensor:
        starts = range(0, len(self.checked), self.at_once)
        return torch.cat([self.front(self.normalise.of(self.checked[at : at + self.at_once])) for at in starts])

    def _logits(self, maps: Tensor) -> Tensor:
        self.model.eval()
        with torch.no_grad(), self.hardware.autocast():
            return torch.cat([self.back(part) for part in maps.split(4 * self.at_once)]).float().cpu()

    def fit_last_layer(self, targets: Tensor) -> None:
        """Start a new head as the softmax regression on the features as they are.

        From a random head the first gradients are noise, and spoil the features (Kumar et al., "Fine-Tuning can
        Distort Pretrained Features", 2022).
        """
        last = list(self.model.head.modules())[-1]
        if not (isinstance(last, nn.Linear) and self.settings["views"]):
            return
        every = -(-len(targets) // _PROBED)
        seen: list[Tensor] = []
        with last.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].float().cpu())):
            self._logits(self.views[0, ::every].permute(0, 3, 1, 2))
        weight, bias = _softmax_regression(torch.cat(seen), targets[::every], last.out_features)
        last.load_state_dict({"weight": weight, "bias": bias})


def _softmax_regression(features: Tensor, targets: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    centre = features.mean(0)
    size = (features - centre).square().mean().sqrt().clamp(min=1e-6)
    x = (features - centre) / size
    weight = torch.zeros(classes, x.size(1), requires_grad=True)
    solver = torch.optim.LBFGS([weight], max_iter=30, history_size=10, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        solver.zero_grad()
        penalty = _PENALTY * x.size(1) / 100 * weight.square().sum()
        value = (F.cross_entropy(x @ weight.T, targets, reduction="sum") + penalty) / len(x)
        value.backward()
        return value

    solver.step(loss)
    scaled = weight.detach() / size
    return scaled, -scaled @ centre
