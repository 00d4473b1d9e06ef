"""The settings of an ensemble, and of the members that are no models of the catalogue."""

from typing import Any, ClassVar

from hornbook.engine.budget import Budget
from hornbook.settings import same_as, setting
from hornbook.tasks.common import settings as common
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.common.settings import DecisionSettings
from hornbook.tasks.tables.settings import BoostingSettings, EstimatorSettings, TableFacts

_SMALL = 2000  # rows. A tenth of fewer would often stop the training by chance, before it has begun
_STEPS = 400


class EnsembleSettings(EstimatorSettings):
    """For a weighted mean of estimators."""

    members: str = setting(
        "the models, each with its weight and its settings, written `3 boosting leaves=6 + 1 knn`",
        default="2 boosting + 1 mlp",
    )

    @property
    def uses_cross_validation(self) -> bool:
        return True


class EnsembleClassSettings(DecisionSettings, EnsembleSettings):
    """For an ensemble that classifies."""


class ExtraTreesSettings(EstimatorSettings):
    """For the forest within an ensemble."""

    parameter_names: ClassVar = {
        "trees": "n_estimators",
        "leaf_rows": "min_samples_leaf",
        "feature_share": "max_features",
    }

    trees: int = setting("trees in the forest", default=100, least=1, architecture=True)
    leaf_rows: int = same_as(BoostingSettings, "leaf_rows", default=2)
    feature_share: float = same_as(BoostingSettings, "feature_share", default=0.5)


class NumPyMLPSettings(EstimatorSettings):
    """For the multilayer perceptron within an ensemble, which is the one in NumPy and needs no torch."""

    layers: int = setting("hidden layers", default=2, most=256, architecture=True)
    width: int = setting("units in each hidden layer", least=1, architecture=True)
    dropout: float = common.dropout()
    batch_size: int = setting("rows in one step", least=1, architecture=True)
    max_iter: int = setting("the most epochs of the multilayer perceptron", least=1, architecture=True)
    early_stopping: bool = setting(
        "keep the weights with the lowest loss on a tenth of the training rows", architecture=True
    )

    def architecture(self) -> dict[str, Any]:
        return {
            "hidden_layer_sizes": (self.width,) * self.layers,
            "dropout": self.dropout,
            "batch_size": self.batch_size,
            "max_iter": self.max_iter,
            "learning_rate_init": 3e-3,
            "early_stopping": self.early_stopping,
        }


def tune_numpy_mlp(settings: NumPyMLPSettings, scale: Scale[TableFacts]) -> Budget:
    """A small table gets a narrow network and more dropout, and a fixed number of steps in place of early stopping."""
    rows = scale.facts.rows
    if rows < _SMALL:
        settings.fill(width=64, dropout=0.2, batch_size=64)
        settings.fill(early_stopping=False, max_iter=min(_STEPS * settings.batch_size // rows + 1, 150))
    else:
        settings.fill(width=128, dropout=0.05, batch_size=256)
        settings.fill(early_stopping=True, max_iter=min(max(1_000_000 // rows, 10), 100))
    return scale.budget
