from dataclasses import replace

import pytest

import hornbook
from hornbook.data.annotations.shapes import sample_shapes
from hornbook.engine.budget import Budget
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.detection.settings import DetectionFacts
from hornbook.verbs.choosing import Choice

pytestmark = pytest.mark.usefixtures("blank_plots")

MODELS = ["rcnn", "sppnet", "fast-rcnn", "faster-rcnn", "mask-rcnn"]
QUICK = {"size": "tiny", "checks": 1, "proposals": 12, "mirror": True, "quiet": True}
COUNTS = {"images": 200, "empty_images": 0, "classes": 3, "objects": 200, "max_objects": 1}
ONE_LARGE = DetectionFacts(480, 640, True, {}, [], **COUNTS, small_object=0.4, median_object=0.6, large_object=0.85)
MANY_TINY = replace(
    ONE_LARGE, small_object=0.015, median_object=0.02, large_object=0.03, objects=20_000, max_objects=150
)


def tuned(model, facts, seconds=None, **given):
    recipe = Choice.of(model, None).recipe
    settings = recipe.settings(**given)
    settings.fill_defaults()
    recipe.tune(settings, Scale(facts, Budget(seconds), 1.0, pretrained=False))
    values = settings.to_dict()
    assert recipe.settings.parse(values) == values  # Each is the model's own, and within its bounds.
    return values


@pytest.mark.parametrize("model", MODELS)
def test_the_defaults_follow_the_objects(model):
    large, tiny = tuned(model, ONE_LARGE), tuned(model, MANY_TINY)
    assert large["image_size"] <= 160
    assert tiny["image_size"] * MANY_TINY.median_object >= 8
    assert large["proposals"] <= 100 < MANY_TINY.max_objects < tiny["proposals"]
    assert model == "rcnn" or tiny["map_stride"] == 4 < large["map_stride"]


@pytest.mark.parametrize("model", MODELS)
def test_more_time_buys_a_larger_model_and_what_is_given_stays(model):
    assert tuned(model, MANY_TINY, 15)["features"] < tuned(model, MANY_TINY, 36_000)["features"]
    given = {"image_size": 96, "regions": 7, "proposals": 11, "grid": 2, "backbone": "mobilenet"}
    for size in ("tiny", "paper"):
        assert tuned(model, MANY_TINY, size=size, **given).items() >= given.items()


def test_selective_search_sees_less_when_time_is_short():
    assert tuned("sppnet", MANY_TINY, 15)["search_size"] < 100 < 400 < tuned("sppnet", MANY_TINY, 3600)["search_size"]


def test_explain_shows_the_mask_head():
    assert "mask_head" in [layer["name"] for layer in hornbook.explain("mask-rcnn", size="tiny")["layers"]]


BACKBONES = ["alexnet", "mobilenet", "resnet", "shufflenet", "squeezenet", "vgg"]


@pytest.mark.parametrize(("backbone", "model"), list(zip(BACKBONES, [*MODELS, "rcnn"], strict=True)))
def test_any_backbone_serves(backbone, model):
    run = hornbook.train(model, sample_shapes(5), backbone=backbone, steps=2, **QUICK)
    assert type(run.model.backbone).__name__.lower() == backbone


def test_a_map_stride_that_no_stage_has_is_refused(cli):
    assert "one of [" in cli("train", "faster-rcnn", "--steps", 1, "--set", "map_stride=5").error


def test_weights_give_a_detector_the_backbone_of_another():
    data = sample_shapes(5)
    first = hornbook.train("faster-rcnn", data, steps=2, **QUICK)
    second = hornbook.train("rcnn", data, weights=first.path, frozen=2, steps=2, checks=1, proposals=12, quiet=True)
    ours, theirs = (run.model.backbone.stages[1].state_dict() for run in (second, first))
    assert all(ours[name].equal(theirs[name]) for name in theirs)


@pytest.mark.parametrize("model", ["yolo", "mask-rcnn"])
def test_the_papers_depth_is_not_forced_on_another_backbone(model):
    assert "depth" not in tuned(model, ONE_LARGE, size="paper", backbone="mobilenet")
