"""The members of an ensemble, which the setting `members` lists as in `3 boosting leaves=6 + 1 knn`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr
from hornbook.tasks.common.recipe import Recipe
from hornbook.tasks.tables import recipe
from hornbook.tasks.tables.ensemble_settings import ExtraTreesSettings, NumPyMLPSettings, tune_numpy_mlp

_ESTIMATORS = "hornbook.models.tables.estimators"
_TERM = re.compile(r"(?:(?P<weight>[1-9][0-9]{0,5}) +)?(?P<model>[\w-]+)(?P<settings>(?: +[\w-]+=\S+)*)")
_MLP = Recipe(NumPyMLPSettings, task="", reader="", tune=tune_numpy_mlp)
_EXTRA_TREES = Recipe(ExtraTreesSettings, task="", reader="")

ONLY_AS_MEMBERS = ("mlp", "extra-trees")
"""The catalogue has no model of such a name, or another one."""


class Kind(NamedTuple):
    """The `recipe` that sizes a member, and its class as "module:Class"."""

    recipe: Recipe[Any]
    builder: str


CLASSIFIERS = {
    "logistic": Kind(recipe.LOGISTIC, f"{_ESTIMATORS}.logistic:LogisticRegression"),
    "knn": Kind(recipe.KNN_CLASSIFY, f"{_ESTIMATORS}.knn:KNNClassifier"),
    "boosting": Kind(recipe.BOOSTING_CLASSIFY, f"{_ESTIMATORS}.boosting:BoostingClassifier"),
    "mlp": Kind(_MLP, f"{_ESTIMATORS}.averaged_mlp:AveragedMLPClassifier"),
    "extra-trees": Kind(_EXTRA_TREES, f"{_ESTIMATORS}.extra_trees:ExtraTreesClassifier"),
}
REGRESSORS = {
    "ridge": Kind(recipe.RIDGE, "hornbook.tasks.tables.builders:ridge"),
    "lasso": Kind(recipe.LASSO, "hornbook.tasks.tables.builders:lasso"),
    "knn": Kind(recipe.KNN_REGRESS, f"{_ESTIMATORS}.knn:KNNRegressor"),
    "boosting": Kind(recipe.BOOSTING_REGRESS, f"{_ESTIMATORS}.boosting:BoostingRegressor"),
    "mlp": Kind(_MLP, f"{_ESTIMATORS}.averaged_mlp:AveragedMLPRegressor"),
    "extra-trees": Kind(_EXTRA_TREES, f"{_ESTIMATORS}.extra_trees:ExtraTreesRegressor"),
}


class Term(NamedTuple):
    """One member: its `weight`, its `model`, and those `settings` of it that go to the estimator."""

    weight: int
    model: str
    settings: Mapping[str, Any]


def written(terms: Sequence[Term]) -> str:
    """The value of the setting `members`."""
    return " + ".join(
        " ".join([str(term.weight), term.model, *(f"{name}={value}" for name, value in term.settings.items())])
        for term in terms
    )


def parse_members(text: str, kinds: Mapping[str, Kind]) -> list[Term]:
    """The inverse of `written`. A weight of 1 may be left out."""
    terms = []
    for part in re.split(r"\s\+\s", text):
        match = _TERM.fullmatch(part.strip())
        if match is None:
            raise HornbookError(
                tr("Cannot read the member {part!r}. Write members as: 3 boosting leaves=6 + 1 knn", part=part)
            )
        if match["model"] not in kinds:
            raise unknown(tr("member"), match["model"], kinds)
        settings = kinds[match["model"]].recipe.settings
        given = settings.parse(dict(pair.split("=", 1) for pair in match["settings"].split()))
        for name in given:
            if name not in settings.architecture_names():
                raise unknown(tr("setting"), name, settings.architecture_names())
        terms.append(Term(int(match["weight"] or 1), match["model"], given))
    return terms
