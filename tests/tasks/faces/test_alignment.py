"""The cascade and the similarity transform, with a stand-in for the network that looks for five coloured dots."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from hornbook.data.faces.geometry import TEMPLATE, FaceCrop
from hornbook.tasks.faces.pipeline import FacePipeline, LandmarkCascade
from hornbook.tasks.images.inputs import Normalise

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (0, 255, 255)]
LANDMARKS = FaceCrop(120 * np.exp(0.4j), 60 + 20j).to_image(TEMPLATE)
BOX = (40, 40, 160, 160)
SIDE = 96


@pytest.fixture
def tilted_face():
    image = Image.new("RGB", (200, 200))
    for point, colour in zip(LANDMARKS, COLOURS, strict=True):
        ImageDraw.Draw(image).circle((point.real - 0.5, point.imag - 0.5), 5, colour)
    return image


def find_dots(images):
    """The centre of each dot, (1, 5, 2), as shares of the side. The pixels are from 0 to 1."""
    colours = torch.tensor(COLOURS)[:, :, None, None] / 255
    masks = (images - colours).abs().amax(1) < 0.3
    return torch.stack([(mask.nonzero().flip(1) + 0.5).mean(0) / SIDE for mask in masks])[None]


def align(image, network):
    cascade = LandmarkCascade(network, Normalise([0.0] * 3, [1.0] * 3), SIDE)
    return FacePipeline(lambda _: [BOX], cascade, intensity="full").main_face(image)


def test_a_tilted_face_is_centred_and_set_upright(tilted_face):
    face = align(tilted_face, find_dots)
    assert face.landmarks == pytest.approx(LANDMARKS, abs=1.5)
    crop = torch.tensor(face.crop.pixels(tilted_face, SIDE, channels=3)).permute(2, 0, 1)[None] / 255
    x, y = find_dots(crop)[0].numpy().T
    assert x + 1j * y == pytest.approx(TEMPLATE, abs=0.015)


def test_each_level_of_the_cascade_starts_from_the_last_estimate(tilted_face):
    template = torch.tensor(np.column_stack([TEMPLATE.real, TEMPLATE.imag]))

    def find_halfway(images):
        """A network that corrects only half of its crop's error, so that three levels leave an eighth."""
        return (find_dots(images) + template) / 2

    first_error = abs(FaceCrop.from_box(BOX, 1.3).to_image(TEMPLATE) - LANDMARKS).mean()
    last_error = abs(align(tilted_face, find_halfway).landmarks - LANDMARKS).mean()
    assert last_error == pytest.approx(first_error / 8, abs=0.5)
