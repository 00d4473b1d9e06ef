"""Default augmentation never changes a label."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

import hornbook
from hornbook.data.annotations.dataset import AnnotatedImage, Annotation, DecodedDataset
from hornbook.data.notes import Notes
from hornbook.settings import Settings
from hornbook.tasks.images.augmentation_check import keep_labels_true
from hornbook.tasks.images.probe_sample import of_objects, of_pictures, of_regions

pytestmark = pytest.mark.usefixtures("blank_plots")

ARROW = np.array([-1 + 0.2j, 0.2 + 0.2j, 0.2 + 0.6j, 1, 0.2 - 0.6j, 0.2 - 0.2j, -1 - 0.2j])
RIGHT, LEFT, UP, DOWN = 1, -1, -1j, 1j
USUAL = {"mirror": True, "zoom": 1.3, "shrink": 1.3, "tint": 0.2}


def arrows(*directions, count=16):
    """Generated arrows of any place, size and colour. The names of their classes say nothing."""
    rng, pictures = np.random.default_rng(0), []
    for direction in np.repeat(directions, count):
        image = Image.fromarray(rng.normal(rng.integers(0, 90, 3), 10, (48, 48, 3)).clip(0, 255).astype(np.uint8))
        corners = complex(*rng.uniform(16, 32, 2)) + ARROW * direction * rng.uniform(10, 15)
        ImageDraw.Draw(image).polygon([(z.real, z.imag) for z in corners], tuple(rng.integers(130, 256, 3).tolist()))
        pictures.append(np.asarray(image))
    return np.stack(pictures), np.repeat(list("abcd"[: len(directions)]), count).tolist()


def discs(*kinds):
    """Generated pictures with a disc of each kind, their scenes and their masks. A kind is its x, radius and colour."""
    rng, (down, across) = np.random.default_rng(0), np.mgrid[:64, :64] + 0.5
    pixels, masks, scenes = np.full((40, 64, 64, 3), 40, np.uint8), np.zeros((40, 64, 64), np.uint8), []
    for picture, mask in zip(pixels, masks, strict=True):
        things = []
        for number, (xs, radius, colour) in enumerate(kinds):
            x, y = rng.uniform(*xs), 32 + 16 * (-1) ** (number + len(scenes))
            inside = np.hypot(across - x, down - y) < radius
            picture[inside], mask[inside] = colour, number + 1
            things.append(Annotation("ab"[number], (x - radius, y - radius, x + radius, y + radius)))
        scenes.append(AnnotatedImage("", None, 64, 64, things))
    return DecodedDataset(scenes, pixels), np.concatenate([pixels, masks[..., None]], 3)


def turned_off(sample, given=()):
    settings = Settings(**USUAL)
    keep_labels_true(settings, {"mean": [0.3], "std": [0.25]}, given, lambda: sample, Notes())
    return {name for name in USUAL if getattr(settings, name) != USUAL[name]}


@pytest.mark.parametrize(
    ("directions", "changes"),
    [((LEFT, RIGHT), True), ((UP, DOWN, LEFT, RIGHT), True), ((RIGHT,), True), ((UP, DOWN), False)],
)
def test_pictures_are_mirrored_only_if_that_changes_no_label(directions, changes):
    assert ("mirror" in turned_off(of_pictures(*arrows(*directions)))) == changes


def test_names_of_sides_are_enough_and_a_given_setting_is_obeyed():
    pictures, labels = arrows(UP, DOWN)
    for names in ({"a": "left lung", "b": "Right_lung"}, {"a": "左肺", "b": "右肺"}):
        assert turned_off(of_pictures(pictures, [names[label] for label in labels])) == {"mirror"}
    assert turned_off(of_pictures(*arrows(LEFT, RIGHT)), given=USUAL) == set()


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ([((12, 24), 9, 200), ((40, 52), 9, 200)], {"mirror"}),
        ([((14, 50), 9, 200), ((14, 50), 11, 200)], {"zoom", "shrink"}),
        ([((14, 50), 9, (200, 100, 50)), ((14, 50), 9, (200, 106, 50))], {"tint"}),
        ([((14, 50), 5, (200, 0, 0)), ((14, 50), 12, (0, 200, 0))], set()),
    ],
    ids=["side", "size", "hue", "harmless"],
)
def test_objects_and_regions_keep_what_tells_their_classes_apart(kinds, expected):
    framed, tiles = discs(*kinds)
    assert turned_off(of_objects(framed)) == expected
    assert turned_off(of_regions(tiles, ["ground", "a", "b"])) == expected


def test_left_and_right_arrows_are_learnt_by_default():
    quick = {"steps": 90, "width": 16, "image_size": 24, "checks": 1, "quiet": True}
    run = hornbook.train("resnet", arrows(LEFT, RIGHT, count=60), **quick)
    assert run.metrics["accuracy"] > 0.75
    assert any("not mirrored, since that would turn a into b" in note for note in run.record.notes)


def test_detectors_and_segmenters_ask_their_data_too():
    framed, tiles = discs(((12, 24), 9, 200), ((40, 52), 9, 200))
    boxes = [{"boxes": [thing.box for thing in scene.annotations], "labels": ["a", "b"]} for scene in framed.images]
    for model, labels in (("yolov2", boxes), ("fcn", tiles[..., 3])):
        data = list(zip(framed.pixels, labels, strict=True))[:15]
        assert not hornbook.train(model, data, steps=1, width=8, image_size=64, checks=1, quiet=True).settings["mirror"]
