"""A first look at the training images: their usual size, their colours and their range of intensity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from PIL import Image

from hornbook.data.images.decode import Source, Unreadable, deep_bands, each, open_picture
from hornbook.data.images.intensity import Intensity, ValueRange, learn_intensity
from hornbook.data.images.tiff import pages
from hornbook.data.notes import Notes
from hornbook.data.spacing import spaced_indices
from hornbook.i18n import tr

_SURVEYED = 48  # images
_SURVEYED_IF_NARROW = 1000  # images, from which a narrow range of intensity is learnt
_THUMBNAIL_SIDE = 64  # pixels


class _NamedImages(Protocol):
    origin: str
    sources: Any
    names: list[str]
    notes: Notes


@dataclass(frozen=True)
class Survey:
    """What a few dozen evenly spaced images say of the whole set.

    Attributes:
        height: The median height.
        width: The median width.
        channels: 3 if any image is in colour, and otherwise 1.
        mean: The mean of the pixels, on a scale from 0 to 1.
        std: Their standard deviation.
        intensity: Which values are black and white.
    """

    height: int
    width: int
    channels: int
    mean: float
    std: float
    intensity: Intensity = "full"

    @property
    def schema(self) -> dict[str, Any]:
        """What a run saves of the intensity, for `Frame.with_schema`."""
        return {} if isinstance(self.intensity, str) else {"intensity": list(self.intensity)}


def survey(sets: Sequence[_NamedImages], say_intensity: bool = True) -> list[Survey]:
    """Survey each of the sets that a model trains on. They share one intensity, and their notes are told of it."""
    thumbnails = [_thumbnails(images, "own") for images in sets]
    intensity: Intensity = "full"
    if any(image.info["deep"] for of_set in thumbnails for image in of_set):
        intensity = learn_intensity([found for images in sets for found in _value_ranges(images)])
        thumbnails = [_thumbnails(images, intensity) for images in sets]
    for images, of_set in zip(sets, thumbnails, strict=True):
        images.notes.say_once(*_remarks(images, of_set, intensity if say_intensity else "full"))
    return [_summarise(of_set, intensity) for of_set in thumbnails]


def _evenly_spaced(items: Sequence[Any], count: int) -> list[Any]:
    return [items[index] for index in spaced_indices(len(items), count)]


def _thumbnails(images: _NamedImages, intensity: Intensity) -> list[Image.Image]:
    """Small RGB copies of a few images, which keep the `info` of `open_picture`."""

    def thumbnail(source: Source) -> Image.Image:
        image = open_picture(source, _THUMBNAIL_SIDE, intensity)
        return image.resize((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), Image.Resampling.NEAREST).convert("RGB")

    results = each(thumbnail, _evenly_spaced(images.sources, _SURVEYED))
    notes = Notes()
    thumbnails = []
    for name, result in zip(_evenly_spaced(images.names, _SURVEYED), results, strict=True):
        if isinstance(result, Unreadable):
            notes.skip(name, str(result))
        else:
            thumbnails.append(result)
    notes.check_enough(len(thumbnails), images.origin, most_skipped=1)
    return thumbnails


def _value_ranges(images: _NamedImages) -> list[ValueRange]:
    """Measure the images of more than 8 bits among a few dozen, or among many more if their range is narrow."""

    def value_range(source: Source) -> ValueRange | None:
        bands = deep_bands(source)
        return None if bands is None else ValueRange.measure(bands)

    def among(count: int) -> list[ValueRange]:
        results = each(value_range, _evenly_spaced(images.sources, count))
        return [result for result in results if isinstance(result, ValueRange)]

    of_a_few = among(_SURVEYED)
    if len(images.names) <= _SURVEYED or learn_intensity(of_a_few) == "full":
        return of_a_few
    return among(_SURVEYED_IF_NARROW)


def _remarks(images: _NamedImages, thumbnails: list[Image.Image], intensity: Intensity) -> list[str]:
    remarks = []
    if isinstance(intensity, tuple):
        black, white = intensity
        remarks.append(
            tr("Pixel values from {black:g} to {white:g} are taken as black to white.", black=black, white=white)
        )
    bands = max(image.info["bands"] for image in thumbnails)
    if bands > 3:
        remarks.append(
            tr("The pictures have {bands} bands, of which the first three are used as the colours.", bands=bands)
        )
    if any(len(pages("", source)) > 1 for source in _evenly_spaced(images.sources, _SURVEYED)):
        remarks.append(
            tr("The labels mark places but name no page, so they are taken for the first page of each TIFF.")
        )
    return remarks


def _summarise(thumbnails: list[Image.Image], intensity: Intensity) -> Survey:
    width, height = np.median([image.info["size"] for image in thumbnails], axis=0).astype(int).tolist()
    pixels = np.stack([np.asarray(image) for image in thumbnails])
    is_grey = (pixels == pixels[..., :1]).all()
    mean = round(float(pixels.mean()) / 255, 3)
    std = round(float(pixels.std()) / 255, 3)
    return Survey(height, width, 1 if is_grey else 3, mean, max(std, 0.01), intensity)
