"""The face models' part of the report: landmarks beside the ground truth, and how well pairs are told apart."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from hornbook.data.faces.geometry import FaceCrop, Points
from hornbook.data.faces.landmarks import LandmarkDataset
from hornbook.data.images.decode import open_picture
from hornbook.data.images.intensity import Intensity
from hornbook.data.images.pictures import Decoded
from hornbook.data.spacing import spaced_indices
from hornbook.i18n import tr
from hornbook.report.page import Figure, Gallery, Section
from hornbook.report.plots import drawn
from hornbook.tasks.faces.pairs import Floats, PairScores
from hornbook.tasks.images.report import png

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FACES_SHOWN = 12
_PAIRS_SHOWN = 3  # of each kind
_SIDE = 120  # pixels, of a face


def landmark_gallery(val: LandmarkDataset, predicted: Points, errors: Floats, intensity: Intensity) -> Section:
    """A few faces from the best to the worst. The `errors` are NaN for images that cannot be read."""
    best_first = np.argsort(errors)[: np.isfinite(errors).sum()]
    pictures = []
    for item in best_first[spaced_indices(len(best_first), _FACES_SHOWN)]:
        image = open_picture(val.pictures.sources[item], intensity=intensity)
        label = tr("error {error:.3f}\n{name}", error=errors[item], name=val.pictures.names[item])
        pictures.append((_draw_landmarks(image, val.landmarks[item], predicted[item]), label))
    caption = tr(
        "Green is the ground truth, and red is predicted. The error is a share of the distance between the eyes."
    )
    return Gallery(tr("Predictions beside the ground truth"), pictures, caption=caption)


def _draw_landmarks(image: Image.Image, true: Points, predicted: Points) -> bytes:
    crop = FaceCrop.from_box((true.real.min(), true.imag.min(), true.real.max(), true.imag.max()), factor=3)
    face = crop.extract(image, _SIDE).convert("RGB")
    for landmarks, colour in ((true, "lime"), (predicted, "red")):
        for point in crop.from_image(landmarks) * _SIDE:
            ImageDraw.Draw(face).ellipse((point.real - 2, point.imag - 2, point.real + 2, point.imag + 2), colour)
    return png(np.asarray(face), _SIDE, _SIDE)


def score_histogram(scores: PairScores, threshold: float, false_accept: float) -> Section:
    """The distributions of the genuine and the impostor scores, with the threshold between them."""

    def draw(axes: "Axes") -> None:
        for label, cosines in ((tr("one person"), scores.genuine), (tr("two people"), scores.impostor)):
            density, edges = np.histogram(cosines.clip(-1, 1), bins=80, range=(-1, 1), density=True)
            axes.stairs(density, edges, fill=True, alpha=0.6, label=label)
        axes.axvline(threshold, color="grey", linestyle="--", label=tr("threshold"))
        axes.set(xlabel=tr("cosine similarity"), yticks=[])
        axes.legend()

    caption = tr("The threshold is for a false-accept rate of {false_accept:g} a pair.", false_accept=false_accept)
    return Figure(tr("Pairs of validation faces"), drawn(draw), caption=caption)


def hardest_pairs(faces: Decoded, people: NDArray[np.int64], embeddings: Floats) -> Section:
    """The genuine pairs with the lowest scores, and the impostor pairs with the highest."""
    first, second = np.triu_indices(len(people), 1)
    cosines = (embeddings @ embeddings.T)[first, second]
    lowest_first = np.argsort(cosines)
    is_genuine = (people[first] == people[second])[lowest_first]
    genuine = lowest_first[is_genuine][:_PAIRS_SHOWN]
    impostor = lowest_first[~is_genuine][::-1][:_PAIRS_SHOWN]
    pictures = []
    for pair in (*genuine, *impostor):
        side_by_side = np.hstack([faces.pixels[first[pair]], faces.pixels[second[pair]]])
        label = tr(
            "cosine {cosine:.2f}\n{first}, {second}",
            cosine=cosines[pair],
            first=faces.names[first[pair]],
            second=faces.names[second[pair]],
        )
        pictures.append((png(side_by_side, 2 * _SIDE, _SIDE), label))
    caption = tr(
        "The least alike pairs of one person, then the most alike pairs of two people, as the network saw them."
    )
    return Gallery(tr("The hardest pairs"), pictures, caption=caption)
