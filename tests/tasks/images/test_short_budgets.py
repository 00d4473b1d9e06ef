"""A run from pretrained weights is planned to fit its time, on a machine of any speed."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from hornbook.engine.budget import Budget
from hornbook.tasks.common.cost import INFERENCE_FLOPS_A_SECOND, Scale
from hornbook.tasks.images import recipe as classifiers
from hornbook.tasks.images.settings import ClassifierFacts, Stage
from hornbook.tasks.images.sizing import seconds
from hornbook.tasks.segmentation import recipe as segmenters
from hornbook.tasks.segmentation.settings import SegmentationFacts

RESNET_18 = [Stage(9536, 64, 2), Stage(147968, 64, 4), Stage(525568, 128, 8), Stage(2099712, 256, 16)]
RESNET_18.append(Stage(8393728, 512, 32))
ORIGIN = {"image_size": 224, "crop": 0.95}
SHAPE = {"width": 64, "stride": 2, "depth": 18, "channels": 3}
PHOTOS = ClassifierFacts(300, 400, True, ORIGIN, RESNET_18, images=1500, classes=10, same_classes=False)
SCENES = SegmentationFacts(300, 400, True, ORIGIN, RESNET_18, images=400, area=400 * 300 * 400)


def planned(recipe, facts, budget, speed=0.25, **given_settings):
    settings = recipe.settings(**SHAPE, **given_settings)
    settings.fill_defaults()
    scale = Scale(facts, budget, speed, pretrained=True, held_out=300)
    recipe.tune(settings, scale)
    return settings, scale


@given(st.floats(10, 3000), st.floats(0.1, 50))
def test_a_classifiers_frozen_stages_leave_time_for_its_training_images(limit, speed):
    settings, scale = planned(classifiers.RESNET, PHOTOS, Budget(limit), speed)
    flops = 3.64e9 * (settings.image_size / 224) ** 2  # as published for ResNet-18
    images = seconds(scale) * INFERENCE_FLOPS_A_SECOND / flops - scale.held_out
    assert images > (75 if settings.frozen == 5 else 2 * PHOTOS.images)


def test_with_more_time_a_classifier_gets_larger_images_and_then_fine_tunes():
    plans = [planned(classifiers.RESNET, PHOTOS, Budget(limit))[0] for limit in (8, 20, 60, 600)]
    assert [plan.frozen for plan in plans] == [5, 5, 5, 4]
    assert plans[0].image_size < plans[1].image_size < plans[2].image_size == plans[3].image_size
    assert [plan.skip_to_head for plan in plans] == [True, True, True, None]


def test_with_more_time_pspnet_gets_larger_tiles_then_fine_tunes_and_then_dilates():
    plans = [planned(segmenters.PSPNET, SCENES, Budget(limit))[0] for limit in (6, 20, 120, 600)]
    assert plans[0].image_size < plans[1].image_size == 256
    assert [(plan.frozen, plan.echo) for plan in plans[1:]] == [(4, 3), (2, None), (2, None)]
    assert [(plan.skips, plan.finest) for plan in plans[1:]] == [(2, 16), (2, 16), (0, 8)]


def test_a_count_of_epochs_or_the_users_settings_are_not_cut_down_to_a_time():
    assert planned(classifiers.RESNET, PHOTOS, Budget(epochs=3), speed=0.01)[0].frozen == 4
    assert planned(classifiers.RESNET, PHOTOS, Budget(10), frozen=3)[0].echo is None
    counted, _ = planned(segmenters.PSPNET, SCENES, Budget(epochs=3), speed=0.01)
    assert (counted.frozen, counted.skips, counted.image_size) == (2, 0, 256)
    assert planned(segmenters.PSPNET, SCENES, Budget(10), skips=0)[0].finest == 8
    assert planned(segmenters.PSPNET, SCENES, Budget(epochs=1), frozen=4)[0].echo == 1


def test_faster_frozen_stages_or_few_classes_leave_time_for_larger_images():
    def side(**changes):
        return planned(classifiers.RESNET, replace(PHOTOS, **changes), Budget(25))[0].image_size

    assert side(stages=[stage._replace(saving=0.5) for stage in RESNET_18]) > side()
    assert side(classes=2) > side()


def test_a_few_images_are_not_fine_tuned_in_the_time_of_a_few_steps():
    few = replace(PHOTOS, images=200)
    assert planned(classifiers.RESNET, few, Budget(25))[0].frozen == 5
    assert planned(classifiers.RESNET, few, Budget())[0].frozen == 4
