"""Predicting a number from a row."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.tables.columns import Number, targets_of
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.table import Table
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.settings import Settings
from hornbook.tasks.regression import regression_metrics
from hornbook.tasks.tables.base import Array, TableTask
from hornbook.tasks.tables.glance import jobs_for

if TYPE_CHECKING:
    from hornbook.report.page import Section


class Regression(TableTask):
    headline = "rmse"
    baseline_name = "the training mean"
    sample_name = "diabetes"
    _evaluated: Array

    @abstractmethod
    def estimate(self, features: Array) -> Array:
        """In the target's own unit."""

    @classmethod
    def accepts(cls, source: object, settings: Settings) -> bool:
        return "regress" in jobs_for(source, settings)

    def unlabelled(self, table: Table, target: str) -> NDArray[np.bool_]:
        parsed = parse_numbers(table.frame[target], table.decimal_comma)
        if len(parsed.unreadable) and not parsed.mostly_read:
            row = int(parsed.unreadable[0])
            raise HornbookError(
                f"{table.place(row)}: {target} is {table.text(target)[row][:40]!r}, which is not a number. "
                "To predict classes, use a classifier such as logistic."
            )
        return np.isnan(parsed.values)

    def fix_target(self, train: Table) -> dict[str, Any]:
        target = Number.fit("", self.targets(train), train.decimal_comma)
        return {"target_mean": target.mean, "target_spread": target.spread}

    def targets(self, table: Table) -> Array:
        return targets_of(*self.targets_in(table))

    def evaluate(self, data: Table) -> Metrics:
        self._evaluated = self.estimate(self.features(data))
        return regression_metrics(self.targets(data), self._evaluated)

    def baseline(self, train: Table, val: Table) -> Metrics:
        return regression_metrics(self.targets(val), np.full(len(val), self.schema["target_mean"]))

    def outputs(self, features: Array) -> dict[str, list[Any]]:
        return {"prediction": self.estimate(features).tolist()}

    def sections(self, train: Table, val: Table) -> "list[Section]":
        from hornbook.report.page import Table as Listing
        from hornbook.tasks.tables.pictures import fitted_curve, residuals

        true, predicted, target = self.targets(val), self._evaluated, str(self.fitted.target)
        sections: list[Section] = [residuals(true, predicted, target)]
        if len(self.fitted.features) == 1:
            sections.append(fitted_curve(self.fitted, self.features(val), true, self.estimate))
        worst = np.argsort(-np.abs(true - predicted), kind="stable")[:10]
        rows = [[val.where(row), float(true[row]), float(predicted[row])] for row in worst]
        return [*sections, Listing("Worst mistakes", ["row", target, "predicted"], rows)]
