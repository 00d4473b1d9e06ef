"""Keeping a run's default data augmentation to those transformations that preserve its labels.

A mirrored flower is a flower, but a mirrored left arrow is a right arrow, and a magnified small coin is a large one.
The names of the classes seldom say which is the case, so each augmentation is tested on the training images.
"""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.images.augment import Warp, tint
from hornbook.data.notes import Notes
from hornbook.i18n import tr
from hornbook.kernels import batch_rng
from hornbook.kernels.shard import Shard
from hornbook.settings import Settings
from hornbook.tasks.common.setup import Schema
from hornbook.tasks.images.probe import SIDE, Probe, ProbeSample

_OFF = {"mirror": False, "zoom": 1.0, "shrink": 1.0, "tint": 0.0}
_LEFT_AND_RIGHT = (("left", "right"), ("左", "右"))
_SIGNIFICANCE = 0.01  # over all the classes or pairs that are tested, by Bonferroni's correction
_COARSE_SIDE = 12  # pixels
_ONE_SIDED = 0.9  # a share of a class's items
_MIRROR_DROP = 0.25  # the fall in the accuracy between two classes at which mirroring is turned off
_OTHER_DROP = 0.1  # and at which any other augmentation is


def keep_labels_true(
    settings: Settings, schema: Schema, given: Collection[str], draw_sample: Callable[[], ProbeSample], notes: Notes
) -> None:
    """Turn off each augmentation that would change a label, and say so.

    Args:
        settings: They are changed in place.
        schema: It holds the pixels' `mean` and `std`.
        given: The settings that the user gave, which are left alone.
        draw_sample: Gives a sample of the training set. It is called only if there is something to check.
        notes: They are told what was decided.
    """
    values = _OFF | settings.to_dict()
    to_check = {name for name in _OFF if name not in given and values[name] != _OFF[name]}
    if not to_check:
        return
    sample = draw_sample()
    if not sample.labels:
        return
    probe = Probe(sample)

    def turn_off(*names: str) -> None:
        for name in to_check.intersection(names):
            setattr(settings, name, _OFF[name])

    if "mirror" in to_check:
        if reason := _reason_not_to_mirror(probe):
            turn_off("mirror")
            notes.say(
                tr("Pictures are not mirrored, since {reason}. To mirror them, --set mirror=true.", reason=reason)
            )
        else:
            notes.say(
                tr("Half of the pictures are mirrored, since that changes no label. If it does, --set mirror=false.")
            )
    if len(probe.classes) < 2:
        return
    if to_check & {"zoom", "shrink"}:
        resize = partial(_random_resize, zoom=values["zoom"], shrink=values["shrink"])
        if pair := _pair_confused_by(resize, probe, sample, coarsen=not sample.are_whole_images):
            turn_off("zoom", "shrink")
            notes.say(
                tr(
                    "Pictures are not zoomed, since that would make {first} and {second} look alike.",
                    first=pair[0],
                    second=pair[1],
                )
            )
    if "tint" in to_check:
        recolour = partial(_random_tint, strength=values["tint"], schema=schema)
        if pair := _pair_confused_by(recolour, probe, sample):
            turn_off("tint")
            notes.say(
                tr(
                    "Pictures are not tinted, since that would make {first} and {second} look alike.",
                    first=pair[0],
                    second=pair[1],
                )
            )


def _reason_not_to_mirror(probe: Probe) -> str | None:
    words = {word for name in probe.classes for word in re.findall("[a-z]+|[左右]", name.lower())}
    if any(words.issuperset(sides) for sides in _LEFT_AND_RIGHT):
        return tr("the classes speak of left and right")
    before = probe.scores([probe.original], probe.original)
    after = probe.scores([probe.original], probe.mirrored)
    if pair := _most_confused_pair(probe, before, after, _MIRROR_DROP):
        return tr("that would turn {first} into {second}", first=pair[0], second=pair[1])
    handedness = probe.handedness()
    if _is_one_sided(handedness, tests=1):
        return tr("what they show always faces one way, as writing does")
    for index, name in enumerate(probe.classes):
        if _is_one_sided(handedness[probe.targets == index], tests=len(probe.classes)):
            return tr("{name} always faces one way or lies on one side", name=name)
    if len(probe.classes) > 1 and not _are_separable_when_mirrored(probe):
        return tr("a quick look could not show that the classes differ in anything but left and right")
    return None


def _is_one_sided(handedness: Tensor, tests: int) -> bool:
    """Whether nearly all the items face the same way. This is one of so many significance `tests`."""
    same = int((handedness > 0).sum())
    opposite = int((handedness < 0).sum())
    return same >= _ONE_SIDED * len(handedness) and _sign_test(same, opposite) * tests < _SIGNIFICANCE


def _are_separable_when_mirrored(probe: Probe) -> bool:
    """Whether the probe's balanced accuracy beats guessing, when it is fitted to the items and their mirror images."""
    predicted = probe.scores([probe.original, probe.mirrored], probe.original).argmax(1)
    counts = probe.targets.bincount()
    recalls = probe.targets.bincount((predicted == probe.targets).float()) / counts
    guessing = 1 / len(counts)
    standard_error = (guessing * (1 - guessing) / counts).sum().sqrt() / len(counts)
    return bool(recalls.mean() > guessing + 2 * standard_error)


def _pair_confused_by(
    augment: Callable[[ProbeSample], ProbeSample], probe: Probe, sample: ProbeSample, coarsen: bool = False
) -> tuple[str, str] | None:
    """Two classes that the probe can no longer tell apart when the sample is augmented, if there are any."""
    with Shard(np.random.default_rng(0)).active():
        plain = _coarsen(sample) if coarsen else sample
        views = [probe.features(augment(plain)) for _ in range(2)]
    unchanged = probe.features(plain) if coarsen else probe.original
    before = probe.scores([unchanged], unchanged)
    after = probe.scores(views, views[0])
    return _most_confused_pair(probe, before, after, _OTHER_DROP)


def _most_confused_pair(probe: Probe, before: Tensor, after: Tensor, least_drop: float) -> tuple[str, str] | None:
    """The two classes whose accuracy against each other falls most, if it falls significantly and by `least_drop`."""
    members = F.one_hot(probe.targets).float().T  # (classes, items)

    def beats_each_class(scores: Tensor) -> Tensor:
        """Whether an item's true class scores higher than each other class, (items, classes)."""
        return scores.gather(1, probe.targets[:, None]) > scores

    def count_by_pair(happened: Tensor) -> Tensor:
        counts = members @ happened.float()
        return counts + counts.T

    lost = count_by_pair(beats_each_class(before) & ~beats_each_class(after))
    gained = count_by_pair(beats_each_class(after) & ~beats_each_class(before))
    class_sizes = members.sum(1)
    drop = (lost - gained) / (class_sizes + class_sizes[:, None])
    tests = math.comb(len(class_sizes), 2)
    candidates = (drop >= least_drop).triu().nonzero().tolist()
    for first, second in sorted(candidates, key=lambda pair: -float(drop[*pair])):
        if _sign_test(int(lost[first, second]), int(gained[first, second])) * tests < _SIGNIFICANCE:
            return probe.classes[first], probe.classes[second]
    return None


def _sign_test(heads: int, tails: int) -> float:
    """The p-value: the probability that a fair coin gives at least so many heads in as many tosses."""
    tosses = heads + tails
    return sum(math.comb(tosses, count) for count in range(heads, tosses + 1)) / 2**tosses


def _random_resize(sample: ProbeSample, zoom: float, shrink: float) -> ProbeSample:
    """An object is cropped to its box whatever its size, so only the size of that box changes."""
    count = len(sample.labels)
    if sample.are_whole_images:
        warp = Warp.random(count, SIDE, SIDE, zoom=zoom, shrink=shrink)
        return replace(sample, images=warp.images(sample.images))
    log_factor = batch_rng.uniform(count, 1) * math.log(zoom * shrink) - math.log(shrink)
    return replace(sample, boxes=sample.boxes + log_factor * torch.tensor([0, 0, 1, 1]))


def _coarsen(objects: ProbeSample) -> ProbeSample:
    """Blur the crops and jitter them. Sharp edges, and the rounding of a box to pixels, would give its size away."""
    jittered = Warp.random(len(objects.labels), SIDE, SIDE, zoom=1.1, shrink=1.1).images(objects.images)
    return replace(objects, images=F.interpolate(F.adaptive_avg_pool2d(jittered, _COARSE_SIDE), SIDE, mode="bilinear"))


def _random_tint(sample: ProbeSample, strength: float, schema: Schema) -> ProbeSample:
    mean = fmean(schema["mean"])
    std = fmean(schema["std"])
    return replace(sample, images=tint((sample.images - mean) / std, strength) * std + mean)
