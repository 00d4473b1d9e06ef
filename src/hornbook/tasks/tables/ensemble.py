"""Classification and regression by a weighted mean of estimators, which is what `auto` makes of its best ones.

The members share one encoder. The schema lists them as `members`, each with its weight and all its settings.
"""

import pkgutil
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.data.tables.table import Table
from hornbook.engine.budget import Budget
from hornbook.engine.learner import Arrays
from hornbook.i18n import tr
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.common.estimator_state import restore_state, state_of
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.tables.encoder import TableEncoder
from hornbook.tasks.tables.ensemble_settings import EnsembleClassSettings
from hornbook.tasks.tables.estimator import EstimatorClassification, EstimatorRegression, known_arguments
from hornbook.tasks.tables.members import CLASSIFIERS, REGRESSORS, Kind, parse_members
from hornbook.tasks.tables.settings import TableFacts

if TYPE_CHECKING:
    from hornbook.engine.onnx_graph import Value


class _Members:
    """What the two tasks do alike. `kinds` are the models that may be members."""

    def __init__(self, setup: Setup[Any], kinds: Mapping[str, Kind]) -> None:
        self.setup = setup
        self.kinds = kinds

    @property
    def listed(self) -> list[dict[str, Any]]:
        return self.setup.schema["members"]

    def size(self, facts: TableFacts) -> TableFacts:
        """Let each member's own recipe fill in what was left open."""
        self.setup.schema["members"] = []
        for term in parse_members(self.setup.settings.members, self.kinds):
            recipe = self.kinds[term.model].recipe
            settings = recipe.settings(**term.settings)
            settings.fill_defaults()
            recipe.tune(settings, Scale(facts, Budget(), speed=1.0, pretrained=False))
            own = {name: value for name, value in settings.to_dict().items() if name in settings.architecture_names()}
            self.listed.append({"model": term.model, "weight": term.weight, "settings": own})
        return facts

    def build(self, encoder: TableEncoder) -> Any:
        estimators = []
        for number, member in enumerate(self.listed):
            recipe, name = self.kinds[member["model"]]
            builder = pkgutil.resolve_name(name)
            known = known_arguments(builder, encoder, seed=(self.setup.seed + number) % 2**32)
            estimators.append(builder(**known, **recipe.settings(**member["settings"]).architecture()))
        return self.setup.builder(estimators, [member["weight"] for member in self.listed])

    def describe(self, encoder: TableEncoder) -> str:
        weights = Counter[str]()
        for member in self.listed:
            weights[member["model"]] += member["weight"]
        first = self.listed[0]["model"]
        if len(self.listed) == 1:
            return tr("{model} on {count:,} features", model=first, count=len(encoder.feature_names))
        if len(weights) == 1:
            return tr("an ensemble of {count} {model} models", count=len(self.listed), model=first)
        *others, last = (
            tr("{model} ({share:.0%})", model=model, share=weight / weights.total())
            for model, weight in weights.most_common()
        )
        return tr("an ensemble of {members} and {last}", members=tr(", ").join(others), last=last)

    def disclosure(self) -> str:
        return max(self.kinds[member["model"]].recipe.disclosure for member in self.listed)


def _weights(model: Any) -> Arrays:
    """The arrays of the first member are called `0.name`, and so on."""
    whole = {name: value for name, value in vars(model).items() if name in ("classes_", "n_features_in_")}
    arrays = {name: np.asarray(value) for name, value in whole.items()}
    for number, member in enumerate(model.members_):
        arrays |= {f"{number}.{name}": array for name, array in state_of(member).items()}
    return arrays


def _load_weights(model: Any, weights: Arrays) -> None:
    model.members_ = list(model.members)
    for number, member in enumerate(model.members_):
        prefix = f"{number}."
        restore_state(member, {name.removeprefix(prefix): weights[name] for name in weights if name.startswith(prefix)})
    model.n_features_in_ = int(weights["n_features_in_"])
    if "classes_" in weights:
        model.classes_ = weights["classes_"]


def _mean_in_graph(model: Any, outputs: "Iterable[Value]") -> "Value":
    first, *others = (each * (weight / sum(model.weights)) for each, weight in zip(outputs, model.weights, strict=True))
    return sum(others, first)


class EnsembleClassification(EstimatorClassification[EnsembleClassSettings]):
    """The mean is calibrated as a whole, and has one threshold."""

    @property
    def members(self) -> _Members:
        return _Members(self.setup, CLASSIFIERS)

    @property
    def disclosure(self) -> str:
        return self.members.disclosure()

    def prepare(self, train: Table) -> TableFacts:
        return self.members.size(super().prepare(train))

    def build(self) -> None:
        self.model = self.members.build(self.encoder)

    def describe(self) -> str:
        return self.members.describe(self.encoder)

    def weights(self) -> Arrays:
        return _weights(self.model)

    def load_weights(self, weights: Arrays) -> None:
        _load_weights(self.model, weights)

    def in_graph(self, x: "Value") -> "dict[str, Value]":
        from hornbook.tasks.tables import estimator_graph, export

        mean = _mean_in_graph(self.model, (estimator_graph.class_scores(each, x) for each in self.model.members_))
        return export.classifier_in_graph(self.encoder, mean, are_probabilities=True)


class EnsembleRegression(EstimatorRegression):
    """The prediction is the mean of the members' own."""

    @property
    def members(self) -> _Members:
        return _Members(self.setup, REGRESSORS)

    @property
    def disclosure(self) -> str:
        return self.members.disclosure()

    def prepare(self, train: Table) -> TableFacts:
        return self.members.size(super().prepare(train))

    def build(self) -> None:
        self.model = self.members.build(self.encoder)

    def describe(self) -> str:
        return self.members.describe(self.encoder)

    def weights(self) -> Arrays:
        return _weights(self.model)

    def load_weights(self, weights: Arrays) -> None:
        _load_weights(self.model, weights)

    def in_graph(self, x: "Value") -> "dict[str, Value]":
        from hornbook.tasks.tables import estimator_graph

        predictions = (estimator_graph.prediction(each, x) for each in self.model.members_)
        return {"prediction": _mean_in_graph(self.model, predictions)}
