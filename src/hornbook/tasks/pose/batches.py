"""From windows and their people to the augmented batches that a pose network trains on."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from hornbook.cores import usable_cores
from hornbook.data.annotations.dataset import Annotation
from hornbook.data.images.augment import Warp, tint
from hornbook.data.images.cache import Stored
from hornbook.data.images.crops import crop_once
from hornbook.data.images.decode import Pixels, Source
from hornbook.engine.descent import Items
from hornbook.models.pose.network import PoseTargets
from hornbook.tasks.pose.encoder import PoseEncoder, PoseExample


class PoseLoader:
    """Holds the pixels of each window with its keypoints and boxes, and makes batches of them.

    Args:
        examples: The windows.
        content: A hash of the images, under which the windows are cached.
        encoder: It gives the input's size, the normalisation and the settings of the augmentation.
    """

    def __init__(self, examples: Sequence[PoseExample], content: str, encoder: PoseEncoder) -> None:
        self.encoder = encoder
        self.frame = encoder.input_frame
        self.skeleton = encoder.skeleton
        self.pixels = self._crop_all(examples, content)
        self.keypoints = []
        self.boxes = []
        nobody = Annotation("", (0, 0, 0, 0), keypoints=[[0, 0, 0]] * len(self.skeleton.joints))
        for image, window in examples:
            people = image.annotations or [nobody]
            keypoints = np.array([person.keypoints for person in people], np.float32)
            keypoints[[person.crowd for person in people]] = 0
            keypoints[..., :2] = window.to_input(keypoints[..., :2], self.frame)
            corners = window.to_input(np.reshape([person.box for person in people], (-1, 2)), self.frame)
            self.keypoints.append(torch.from_numpy(keypoints))
            self.boxes.append(torch.from_numpy(corners.reshape(-1, 4)).float())

    def _crop_all(self, examples: Sequence[PoseExample], content: str) -> Pixels | Stored:
        sources: dict[str, Source] = {}
        for image, _ in examples:
            sources.setdefault(image.name, image.source)

        @lru_cache(usable_cores())  # An image with several windows is then decoded only once.
        def open_image(name: str) -> Image.Image:
            return self.frame.open(sources[name])

        def crop(example: PoseExample) -> Pixels:
            return example.window.crop(open_image(example.image.name), self.frame)

        cache_key = content, [(image.name, window) for image, window in examples]
        return crop_once([partial(crop, example) for example in examples], cache_key, self.frame)

    def __len__(self) -> int:
        return len(self.keypoints)

    def batch(self, items: Items) -> tuple[Tensor, PoseTargets]:
        """Load these windows, and augment each at random. A joint that leaves its window is no longer labelled."""
        settings = self.encoder.settings
        warp = Warp.random(
            len(items),
            self.frame.height,
            self.frame.width,
            shift=settings.shift,
            zoom=settings.zoom,
            shrink=settings.shrink,
            degrees=settings.degrees,
            mirror=settings.mirror,
        )
        images = warp.images(self.encoder.normalise.of(self.pixels[items]), padding_mode="zeros")
        images = tint(images, settings.tint)
        keypoints = pad_sequence([self.keypoints[item] for item in items], batch_first=True)
        boxes = pad_sequence([self.boxes[item] for item in items], batch_first=True)
        targets = PoseTargets(
            warp.keypoints(keypoints, self.skeleton.counterparts).to(images.device), warp.boxes(boxes).to(images.device)
        )
        return images.contiguous(memory_format=torch.channels_last), targets
