"""Scoring generated images against real ones, in the features of the judge."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from torch import Tensor

from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Pictures
from hornbook.engine.learner import Metrics
from hornbook.i18n import tr, tr_noop
from hornbook.tasks.generative.encoder import GenerativeEncoder, fixed_subset
from hornbook.tasks.generative.metrics import frechet_distance, sample_metrics

Sampler = Callable[[Any, int], list[Pixels]]
"""Takes data and a count, and gives up to that many generated images for each domain. It always gives the same."""

_MOST_VALIDATED = 250  # samples, during training
_SNAPSHOT_SIZE = 12  # samples
_COLLAPSED_VARIETY = 0.4
_DROPPED_SHARE = 0.25  # of the samples that a class should get
_FEWEST_EXPECTED = 20  # samples; a class that should get fewer may miss its share by chance


class SampleScorer:
    """Scores the images that `sample` gives, and remembers its last evaluation for the report.

    Attributes:
        samples: For each domain, the images of the last `evaluate`.
        sample_features: The judge's features of those.
        table: The metrics of the model, and then of the reference images that it is compared with, by name.
        dropped_classes: The classes that the last `coverage` seldom or never found.
    """

    def __init__(self, encoder: GenerativeEncoder, sample: Sampler) -> None:
        self.encoder = encoder
        self.sample = sample
        self.samples: list[Pixels] = []
        self.sample_features: list[Tensor] = []
        self.table: dict[str, Metrics] = {}
        self.dropped_classes: list[str] = []
        self._real_features: WeakKeyDictionary[Pictures, Tensor] = WeakKeyDictionary()

    def real_features(self, images: Pictures) -> Tensor:
        """The judge's features of the `fixed_subset` of some real images. They are computed once."""
        if images not in self._real_features:
            pixels, _ = fixed_subset(images, self.encoder.judged_frame)
            self._real_features[images] = self.encoder.judge.features(pixels)
        return self._real_features[images]

    # During training

    def validation(self, val: Any) -> tuple[Callable[[], Metrics], float]:
        """A quick score on a few samples, and its cost as a share of that of the final evaluation."""
        real = [self.real_features(images) for images in self.encoder.domains(val)]
        final_count = self.encoder.schema["samples"]
        count = min(final_count, _MOST_VALIDATED)

        def validate() -> Metrics:
            fake = self.features(self.sample(val, count))
            return {"frechet_distance": fmean(map(frechet_distance, real, fake))}

        # The final evaluation also scores noise and training images, which about doubles its cost.
        return validate, count / final_count / 2

    def snapshot(self, val: Any) -> Pixels:
        """One row of samples, in which the domains take turns."""
        samples = self.sample(val, _SNAPSHOT_SIZE // len(self.encoder.domains(val)))
        return np.stack([image for one_of_each in zip(*samples, strict=False) for image in one_of_each])

    # After training

    def features(self, domains: Sequence[Pixels]) -> list[Tensor]:
        """The judge's features of each domain's images."""
        return [self.encoder.judge.features(pixels) for pixels in domains]

    def evaluate(self, data: Any) -> Metrics:
        """Generate samples and compare them with the data."""
        self.samples = self.sample(data, self.encoder.schema["samples"])
        self.sample_features = self.features(self.samples)
        self.table = {}
        return self.add_to_table(self.encoder.setup.model, self.sample_features, data)

    def add_to_table(self, name: str, features: Sequence[Tensor], data: Any) -> Metrics:
        """Compare some images with the data, by their features. Each metric is the mean over the domains."""
        real = map(self.real_features, self.encoder.domains(data))
        by_domain = list(map(sample_metrics, real, features))
        self.table[name] = {metric: fmean(scores[metric] for scores in by_domain) for metric in by_domain[0]}
        return dict(self.table[name])

    def baseline(self, train: Any, val: Any) -> Metrics:
        """Score training images, as the best that a model could do, and return the scores of noise, as the worst.

        There are as many of each as there were samples, since the metrics change with the number of images.
        """
        training_images = []
        for images, samples in zip(self.encoder.domains(train), self.samples, strict=True):
            pixels, _ = fixed_subset(images, self.encoder.judged_frame, len(samples))
            training_images.append(pixels)
        rng = np.random.default_rng(0)
        noise = [rng.integers(256, size=pixels.shape, dtype=np.uint8) for pixels in training_images]
        self.add_to_table(tr_noop("training pictures"), self.features(training_images), val)
        return self.add_to_table(tr_noop("noise"), self.features(noise), val)

    def coverage(self, data: Pictures) -> Metrics:
        """The share of the classes that the judge finds among the samples, if the judge knows the data's classes."""
        judge = self.encoder.judge
        self.dropped_classes = []
        if len(judge.classes) < 2 or set(map(str, data.labels)).isdisjoint(judge.classes):
            return {}
        real = Counter(judge.classify(self.real_features(data)))
        fake = Counter(judge.classify(self.sample_features[0]))
        expected = {name: count * fake.total() / real.total() for name, count in real.items()}
        missed = sorted(name for name in expected if fake[name] < _DROPPED_SHARE * expected[name])
        self.dropped_classes = [name for name in missed if expected[name] >= _FEWEST_EXPECTED]
        return {"coverage": 1 - len(missed) / len(expected)}

    def collapse_warnings(self) -> list[str]:
        """Say whether the last evaluation found mode collapse."""
        warnings = []
        variety = self.table[self.encoder.setup.model]["variety"]
        if variety < _COLLAPSED_VARIETY:
            warnings.append(
                tr(
                    "The generator has collapsed: its pictures lie only {variety:.0%} as far apart as real ones. "
                    "Train for longer, or again with a lower learning rate (--set lr=RATE) or another --seed.",
                    variety=variety,
                )
            )
        if self.dropped_classes:
            names = ", ".join(self.dropped_classes[:10])
            warnings.append(
                tr("The generator has dropped classes: the judge seldom or never sees {names}.", names=names)
            )
        return warnings

    def findings(self, steps: int) -> list[str]:
        """Each line gives its step, because a resumed run keeps its earlier findings among its notes."""
        distances = ", ".join(f"{tr(name)} {scores['frechet_distance']:.3g}" for name, scores in self.table.items())
        lines = [
            tr("Frechet distance from the validation pictures: {distances}.", distances=distances),
            *self.collapse_warnings(),
        ]
        return [
            tr("The judge is {name}.", name=self.encoder.judge.config.name),
            *(tr("Step {steps:,}. {line}", steps=steps, line=line) for line in lines),
        ]
