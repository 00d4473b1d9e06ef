"""Selective search on a batch of images, in threads and with a cache."""

import contextlib
import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from hornbook.cores import usable_cores
from hornbook.data.cache import folder_for, store
from hornbook.data.images.decode import Pixels
from hornbook.errors import require_opencv
from hornbook.models.regions.selective_search import selective_search

_CACHE_VERSION = 1  # Raise it whenever the search gives other boxes.


@dataclass(frozen=True)
class ProposalSearch:
    """Its fields are the arguments of `selective_search`."""

    side: int
    most: int

    def __call__(self, images: Pixels, *, cached: bool = False) -> list[Tensor]:
        """Return each image's proposals. Only training uses the cache, so timed detections include the search."""
        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(self._search_with_cache if cached else self._search, images))

    def _search(self, image: Pixels) -> Tensor:
        return selective_search(image, self.side, self.most)

    def _search_with_cache(self, image: Pixels) -> Tensor:
        """The files are safetensors, because `np.load` parses Python, which can fail in threads on Python 3.11."""
        key = repr([self, image.shape, _CACHE_VERSION, require_opencv("ximgproc").__version__])
        path = folder_for("proposals") / hashlib.sha256(key.encode() + image.tobytes()).hexdigest()
        with contextlib.suppress(OSError, SafetensorError):
            return load(path.read_bytes())["boxes"]
        boxes = self._search(image)
        store(path, save({"boxes": boxes.contiguous()}))
        return boxes
