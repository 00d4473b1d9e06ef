"""Classification and regression by the classical estimators, which are fitted in one step and need no torch."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from hornbook.data.tables.table import Table
from hornbook.engine.learner import Arrays, Learner, Metrics, OneStep
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common import classification, regression
from hornbook.tasks.common.classification import Decisions
from hornbook.tasks.common.estimator_state import restore_state, state_of, warnings_into
from hornbook.tasks.common.outcomes import Outcomes
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.settings import DecisionSettings
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.splitting import Plan
from hornbook.tasks.common.task import Task
from hornbook.tasks.tables import diagnosis
from hornbook.tasks.tables.encoder import Array, ClassTableEncoder, NumberTableEncoder, TableEncoder
from hornbook.tasks.tables.findings import findings_of
from hornbook.tasks.tables.held_out import decisions_of, held_out_decisions
from hornbook.tasks.tables.reader import TableReader
from hornbook.tasks.tables.rows import Outputs, fold_rows, predict_rows
from hornbook.tasks.tables.settings import (
    BoostingSettings,
    EstimatorSettings,
    LassoSettings,
    NaiveBayesSettings,
    TableFacts,
)

if TYPE_CHECKING:
    from hornbook.engine.onnx_graph import Value
    from hornbook.report.page import Section

S = TypeVar("S", bound=EstimatorSettings, covariant=True)
E = TypeVar("E", bound=TableEncoder, covariant=True)

_FOLDS = 5

LEAST_SECONDS = 0.5
"""What a fit may always take, however late it is. In less, the model would be of no use."""


class EstimatorTask(Task[Table, S, E]):
    """A task whose model is a scikit-learn estimator."""

    reader: TableReader
    share_for_fitting = 0.9
    """Of the time that is left before the `deadline`. The rest is for calibration and evaluation."""

    def __init__(self, setup: Setup[S], reader: TableReader, encoder: E) -> None:
        super().__init__(setup, reader, encoder)
        self._warnings: list[str] = []
        self._plans: WeakKeyDictionary[Table, Plan] = WeakKeyDictionary()

    @abstractmethod
    def outputs(self, features: Array) -> Outputs:
        """The columns of `predict`, for a matrix (rows, features)."""

    def folds(self, data: Table, count: int) -> list[tuple[Table, Table]]:
        return fold_rows(self.reader, self.encoder, data, count)

    def prepare(self, train: Table) -> TableFacts:
        return self.encoder.fit(train)

    def build(self) -> None:
        self.model = self.construct(**known_arguments(self.setup.builder, self.encoder, self.setup.seed))

    def initialise(self, train: Table, val: Table) -> None:
        self.encoder.features(val)  # so that a fault in the validation set is found before training

    def learner(self, train: Table, val: Table) -> Learner:
        def step() -> None:
            if self.settings.uses_cross_validation and len(train) > 1:
                self._set_folds(train)
            if self.deadline < math.inf and hasattr(self.model, "max_seconds"):
                seconds = self.share_for_fitting * (self.deadline - perf_counter())
                self.model.set_params(max_seconds=max(seconds, LEAST_SECONDS))
            with warnings_into(self._warnings):
                self.fit(train)

        return OneStep(step)

    def fit(self, train: Table) -> None:
        """Fit the estimator. A supervised task also gives it the targets."""
        self.model.fit(self.encoder.features(train))

    def _set_folds(self, train: Table) -> None:
        """Give the estimator folds that keep related rows on one side, as the split into two sets does.

        Leave-one-out, which is `cv=None`, serves where no rows are related. Folds of consecutive rows never serve,
        since a table is often sorted.
        """
        plan = self._plan(train)
        has_related_rows = plan.groups is not None or plan.times is not None
        can_leave_one_out = self.model.cv is None and not isinstance(self.settings, BoostingSettings)
        if has_related_rows or not can_leave_one_out:
            self.model.set_params(cv=plan.folds(_FOLDS, self.setup.seed))

    def _plan(self, train: Table) -> Plan:
        """It is kept, since looking for near copies in a long table takes seconds."""
        if train not in self._plans:
            self._plans[train] = self.reader.splitter.plan(train)
        return self._plans[train]

    def describe(self) -> str:
        return tr("{model} on {count:,} features", model=self.setup.model, count=len(self.encoder.feature_names))

    def findings(self) -> list[str]:
        return [*findings_of(self.model), *self._warnings]

    def weights(self) -> Arrays:
        return state_of(self.model)

    def load_weights(self, weights: Arrays) -> None:
        restore_state(self.model, weights)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        return predict_rows(self.reader, self.encoder, inputs, encoding, self.outputs)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return {"onnx": self.export_onnx}

    def export_onnx(self, path: Path) -> None:
        """Write the preprocessing and the model as one graph."""
        from hornbook.tasks.tables.export import export_onnx

        export_onnx(self.encoder, self.in_graph, self.answers, path)

    @abstractmethod
    def in_graph(self, x: "Value") -> "dict[str, Value]":
        """The outputs of the ONNX file, from the features x."""

    def answers(self, features: Array) -> Mapping[str, Any]:
        """What those outputs must be."""
        return self.outputs(features)


def known_arguments(builder: Callable[..., Any], encoder: TableEncoder, seed: int) -> dict[str, Any]:
    """Those of an estimator's arguments that come from the run, and not from its settings."""
    known = {"random_state": seed, "categories": encoder.columns.categories()}
    return {name: value for name, value in known.items() if name in inspect.signature(builder).parameters}


class EstimatorClassification(EstimatorTask[S, ClassTableEncoder]):
    """Naming the class of a row."""

    headline = "accuracy"
    baseline_name = classification.BASELINE_NAME
    share_for_fitting = 0.65
    _own: Decisions
    """The model's own decisions in the last `evaluate`, for the report."""
    _findings: Sequence[str] = ()

    @property
    def ranking(self) -> str:
        return self.encoder.classes.ranking

    def fit(self, train: Table) -> None:
        self.model.fit(self.encoder.features(train), self.encoder.targets(train))

    def initialise(self, train: Table, val: Table) -> None:
        super().initialise(train, val)
        if isinstance(self.settings, DecisionSettings):
            self.encoder.decider.check(self.settings, has_probabilities=hasattr(self.model, "predict_proba"))

    def calibrate(self, train: Table, val: Table) -> None:
        settings = self.settings
        assert isinstance(settings, DecisionSettings)
        decider = self.encoder.decider
        held_out = None
        if wanted := decider.items_wanted(settings):
            X = self.encoder.features(train)
            y = self.encoder.targets(train)
            folds = self._plan(train).folds(_FOLDS, self.setup.seed)
            held_out = held_out_decisions(self.model, X, y, folds, wanted, not settings.wants_threshold, self.deadline)
        is_weighted = getattr(self.model, "class_weight", None) is not None
        self._findings = decider.fit(settings, held_out, keeps_own_class=is_weighted)

    def findings(self) -> list[str]:
        return [*super().findings(), *self._findings]

    def own_decisions(self, features: Array) -> Decisions:
        """Those of the textbook's model, before any calibration or threshold."""
        return decisions_of(self.model, features)

    def decide(self, features: Array) -> Decisions:
        """Each row's class, and the probabilities or else the scores."""
        return self.encoder.decider.decide(self.own_decisions(features))

    def evaluate(self, data: Table) -> Metrics:
        self._own = self.own_decisions(self.encoder.features(data))
        return self.encoder.classes.metrics(self.encoder.targets(data), self.encoder.decider.decide(self._own))

    def baseline(self, train: Table, val: Table) -> Metrics:
        return self.encoder.classes.baseline(self.encoder.targets(train), self.encoder.targets(val))

    def outcomes(self, train: Table, val: Table) -> Outcomes:
        return diagnosis.of_classification(self.encoder, val, self.encoder.decider.decide(self._own))

    def outputs(self, features: Array) -> Outputs:
        return self.encoder.classes.columns(self.decide(features))

    def in_graph(self, x: "Value") -> "dict[str, Value]":
        from hornbook.tasks.tables import estimator_graph, export

        scores = estimator_graph.class_scores(self.model, x)
        return export.classifier_in_graph(self.encoder, scores, hasattr(self.model, "predict_proba"))

    def answers(self, features: Array) -> Mapping[str, Any]:
        from hornbook.tasks.tables import export

        return export.classifier_answers(self.encoder, self.decide(features))

    def sections(self, train: Table, val: Table) -> "list[Section]":
        from hornbook.tasks.tables import estimator_report, report

        return [
            *report.of_classification(self.encoder, val, self._own, self.decide, self.weights()),
            *estimator_report.of_parameters(self.model, self.encoder, self.encoder.classes.names),
        ]


class NaiveBayesClassification(EstimatorClassification[NaiveBayesSettings]):
    """Counts are not scaled, and may not be negative."""

    def prepare(self, train: Table) -> TableFacts:
        if not (self.settings.is_set("likelihood") and self.settings.likelihood == "multinomial"):
            return super().prepare(train)
        self.settings.fill(scale="none")
        if self.settings.scale != "none":
            raise HornbookError(tr("The multinomial likelihood is for counts as they are: leave out scale."))
        facts = super().prepare(train)
        is_negative = self.encoder.features(train).min(0) < 0
        if is_negative.any():
            name = self.encoder.feature_names[is_negative.argmax()]
            raise HornbookError(
                tr("{name} has values below zero, so it is not a count. Use --set likelihood=gaussian.", name=name)
            )
        return facts


class EstimatorRegression(EstimatorTask[EstimatorSettings, NumberTableEncoder]):
    """Predicting a number from a row."""

    headline = "rmse"
    baseline_name = regression.BASELINE_NAME
    _predicted: Array
    """Of the last `evaluate`, for the report."""

    def fit(self, train: Table) -> None:
        self.model.fit(self.encoder.features(train), self.encoder.targets(train))

    def evaluate(self, data: Table) -> Metrics:
        self._predicted = self.model.predict(self.encoder.features(data))
        return regression.regression_metrics(self.encoder.targets(data), self._predicted)

    def baseline(self, train: Table, val: Table) -> Metrics:
        return regression.constant_baseline(self.encoder.targets(val), self.encoder.target_mean)

    def outcomes(self, train: Table, val: Table) -> Outcomes:
        return diagnosis.of_regression(self.encoder, val, self._predicted)

    def outputs(self, features: Array) -> Outputs:
        return {"prediction": self.model.predict(features).tolist()}

    def in_graph(self, x: "Value") -> "dict[str, Value]":
        from hornbook.tasks.tables import estimator_graph

        return {"prediction": estimator_graph.prediction(self.model, x)}

    def sections(self, train: Table, val: Table) -> "list[Section]":
        from hornbook.tasks.tables import estimator_report, report

        sections = estimator_report.of_parameters(self.model, self.encoder)
        if isinstance(self.settings, LassoSettings):
            sections.append(estimator_report.regularization_path(self.model, self.encoder, train))
        return sections + report.of_regression(self.encoder, val, self._predicted, self.model.predict, self.weights())
