"""Classifying texts by the words that they hold: a bag of words under logistic regression or naive Bayes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from hornbook.data.text.splitting import split, usual_tokens
from hornbook.data.text.texts import Texts
from hornbook.engine.learner import Arrays, Learner, Metrics, OneStep
from hornbook.i18n import tr
from hornbook.models.text.one_vs_rest import OneVsRest
from hornbook.tasks.common.classification import BASELINE_NAME, Decisions
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.common.estimator_state import restore_state, state_of, warnings_into
from hornbook.tasks.common.multi_label import MultiLabel
from hornbook.tasks.common.outcomes import Outcomes
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.task import Task
from hornbook.tasks.text.classes import Array, TextClasses, classes_of, fit_classes
from hornbook.tasks.text.reader import LabelledTextReader
from hornbook.tasks.text.settings import BagFacts, BagSettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

_FOLDS = 5
_ENOUGH_HELD_OUT = 1000  # texts, on which to choose thresholds


class BagEncoder(Encoder[BagSettings]):
    """Cuts texts into lower-case words or characters. The vocabulary belongs to the model."""

    def fit(self, train: Texts) -> None:
        """Choose between words and characters."""
        self.settings.fill(tokens=usual_tokens(train.texts))

    def tokenize(self, texts: Sequence[str]) -> list[list[str]]:
        """The tokens of each text."""
        return [split(text.lower(), self.settings.tokens) for text in texts]


class BagClassification(Task[Texts, BagSettings, BagEncoder]):
    """The model is a scikit-learn pipeline of a `BagOfWords` and a linear classifier. This task needs no torch."""

    headline = "accuracy"
    baseline_name = BASELINE_NAME
    reader: LabelledTextReader
    _probabilities: Array
    """Those of the last `evaluate`, for the report."""

    def __init__(self, setup: Setup[BagSettings], reader: LabelledTextReader, encoder: BagEncoder) -> None:
        super().__init__(setup, reader, encoder)
        self._warnings: list[str] = []

    @property
    def classes(self) -> TextClasses:
        """What the model can answer."""
        return classes_of(self.setup)

    @property
    def ranking(self) -> str:
        return self.classes.ranking

    # Training

    def folds(self, data: Texts, count: int) -> list[tuple[Texts, Texts]]:
        return self.reader.splitter.folds(data, count)

    def prepare(self, train: Texts) -> BagFacts:
        self.encoder.fit(train)
        fit_classes(self.setup, train)
        return BagFacts(len(self.classes), sum(map(len, train.texts)), self.classes.is_multi_label)

    def build(self) -> None:
        self.model = self.construct()
        if self.classes.is_multi_label:
            step, classifier = self.model.steps[-1]
            self.model.steps[-1] = (step, OneVsRest(classifier))

    def initialise(self, train: Texts, val: Texts) -> None:
        self.classes.targets_of(val)

    def learner(self, train: Texts, val: Texts) -> Learner:
        def fit() -> None:
            with warnings_into(self._warnings):
                self.model.fit(self.encoder.tokenize(train.texts), self.classes.targets_of(train))

        return OneStep(fit)

    def calibrate(self, train: Texts, val: Texts) -> None:
        """Thresholds are chosen by cross-validation, since a fit is quick. So the model learns from every text."""
        classes = self.classes
        if not (isinstance(classes, MultiLabel) and classes.chooses_thresholds):
            return
        probabilities = []
        true = []
        for learnt, held_out in self.folds(train.take(range(len(train))), _FOLDS):
            with warnings_into([]):
                model = clone(self.model).fit(self.encoder.tokenize(learnt.texts), classes.targets_of(learnt))
            probabilities.append(model.predict_proba(self.encoder.tokenize(held_out.texts)))
            true.append(classes.targets_of(held_out))
            if sum(map(len, true)) >= _ENOUGH_HELD_OUT:
                break
        classes.choose_thresholds(np.vstack(probabilities), np.vstack(true))

    def describe(self) -> str:
        return tr(
            "{model} on n-grams of up to {ngrams} {tokens} tokens",
            model=self.setup.model,
            ngrams=self.settings.ngrams,
            tokens=self.settings.tokens,
        )

    def findings(self) -> list[str]:
        size = len(self.model[0].vocabulary_)
        remark = tr("The bag holds {size:,} features.", size=size)
        if size == self.settings.max_vocab:
            remark += tr(" That is max_vocab, so any rarer ones are left out.")
        return [remark, *self._warnings, *self.classes.findings()]

    # Use

    def probabilities(self, texts: Sequence[str]) -> Array:
        """The probability of each class, (texts, classes)."""
        return self.model.predict_proba(self.encoder.tokenize(texts))

    def evaluate(self, data: Texts) -> Metrics:
        self._probabilities = self.probabilities(data.texts)
        return self.classes.metrics(self.classes.targets_of(data), Decisions(self._probabilities))

    def baseline(self, train: Texts, val: Texts) -> Metrics:
        self.baseline_name = self.classes.baseline_name
        return self.classes.baseline(self.classes.targets_of(train), self.classes.targets_of(val))

    def outcomes(self, train: Texts, val: Texts) -> Outcomes:
        return self.classes.outcomes(val, self._probabilities)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        return self.classes.predict(inputs, encoding, lambda texts, notes: self.probabilities(texts))

    def feature_weights(self) -> Array:
        """By how much each feature raises each class's score, (classes, features)."""
        bag, classifier = self.model
        weights = classifier.coef_ * bag.scale_
        is_binary = len(weights) == 1
        return np.concatenate([-weights, weights]) if is_binary else weights

    def sections(self, train: Texts, val: Texts) -> "list[Section]":
        from hornbook.tasks.text import report

        features = self.model[0].vocabulary_
        if self.settings.tokens == "char":
            features = [ngram[::2] for ngram in features]  # without the blanks between an n-gram's characters
        return [
            report.informative_features(self.classes.names, features, self.feature_weights()),
            *report.classifier_sections(self.classes, val, self._probabilities),
        ]

    # Saving and loading

    def weights(self) -> Arrays:
        arrays: Arrays = {}
        for step, estimator in self.model.steps:
            arrays |= {f"{step}.{name}": array for name, array in state_of(estimator).items()}
        return arrays

    def load_weights(self, weights: Arrays) -> None:
        for step, estimator in self.model.steps:
            prefix = f"{step}."
            state = {name.removeprefix(prefix): array for name, array in weights.items() if name.startswith(prefix)}
            restore_state(estimator, state)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return {"onnx": self._export_onnx}

    def _export_onnx(self, path: Path) -> None:
        from hornbook.tasks.text.export import bag_logits, export_classifier

        bag = self.model[0]
        tokens = self.settings.tokens
        logits_of = partial(bag_logits, tokens, bag, *self.linear_model())
        export_classifier(path, self.classes, tokens, bag.vocabulary_, logits_of, self.probabilities)

    def linear_model(self) -> tuple[Array, Array]:
        """The weights (classes, features) and the intercepts that give the logits of a row of the bag."""
        classifier = self.model[1]
        if len(classifier.coef_) == 1:  # the log odds of the second class
            return np.pad(classifier.coef_, ((1, 0), (0, 0))), np.append(0, classifier.intercept_)
        return classifier.coef_, classifier.intercept_


class NaiveBayesClassification(BagClassification):
    """Multinomial naive Bayes is linear too: a feature's weight is its log likelihood under the class."""

    def feature_weights(self) -> Array:
        return self.linear_model()[0]

    def linear_model(self) -> tuple[Array, Array]:
        if self.classes.is_multi_label:
            return super().linear_model()
        return self.model[1].feature_log_prob_, self.model[1].class_log_prior_
