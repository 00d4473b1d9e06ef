"""The settings of the models that learn from tables, and the facts by which their recipes choose."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from hornbook.engine.settings import DescentSettings
from hornbook.settings import same_as, setting
from hornbook.tasks.common import settings as common
from hornbook.tasks.common.settings import ColumnSplitSettings, DecisionSettings


@dataclass(frozen=True)
class TableFacts:
    """The numbers of training `rows`, of `features`, and of `categories` among the columns."""

    rows: int
    features: int
    categories: int


class TableSettings(ColumnSplitSettings):
    """What a `TableReader` and a `TableEncoder` go by."""

    target: str | None = setting("the column to predict, or to set aside and compare with the result")
    columns: str | None = setting("use only these columns, written a+b+c")
    ignore: str | None = setting("leave out these columns, written a+b+c")
    categorical: str | None = setting("columns of numbers that are only codes, written a+b+c")
    scale: Literal["standard", "shared", "none"] | None = setting(
        "`standard` divides each column by its own standard deviation; `shared` divides all by the same one"
    )
    dates: Literal["day-first", "month-first", "year-first"] | None = setting(
        "how to read 01/02/24, where no other date shows it"
    )
    header: str | None = setting("true, false, or the header's line, where the file leaves it in doubt")
    missing: str | None = setting(
        "codes for a missing value, written -200+ND or for one column age:0; `none` if there are none"
    )
    image_size: int | None = setting("for pictures: the side of the square that each becomes", least=1, most=256)


# Estimators


class EstimatorSettings(TableSettings):
    """For a classical model, which is a scikit-learn estimator."""

    parameter_names: ClassVar[dict[str, str]] = {}
    """The settings for which the estimator's parameter has another name."""

    @property
    def uses_cross_validation(self) -> bool:
        """Whether the estimator chooses a hyperparameter on the folds of its parameter `cv`."""
        return False

    def architecture(self) -> dict[str, Any]:
        return {self.parameter_names.get(name, name): value for name, value in super().architecture().items()}


def _max_iter() -> Any:
    return setting("the most iterations of the solver", least=1, architecture=True)


class LinearSettings(EstimatorSettings):
    """Least squares has a closed form, but may also be solved by gradient descent."""

    parameter_names: ClassVar = {"lr": "learning_rate"}

    solver: Literal["qr", "gd"] = setting("a QR factorisation, or gradient descent", default="qr", architecture=True)
    lr: float | None = setting("the learning rate of gradient descent; left out, one that converges", architecture=True)
    max_iter: int | None = _max_iter()


class RidgeSettings(EstimatorSettings):
    """Ridge regression has a closed form."""

    alpha: float | None = setting(
        "the strength of the regularization; left out, cross-validation chooses it", architecture=True
    )

    @property
    def uses_cross_validation(self) -> bool:
        return self.alpha is None


class LassoSettings(RidgeSettings):
    """The lasso is solved by coordinate descent."""

    max_iter: int | None = _max_iter()


class PerceptronSettings(DecisionSettings, EstimatorSettings):
    """One iteration of the perceptron is an epoch."""

    max_iter: int | None = _max_iter()


class PenaltySettings(EstimatorSettings):
    """For a linear classifier with an L2 penalty."""

    C: float = setting("the weight of the loss against the L2 penalty", default=1.0, architecture=True)
    class_weight: Literal["balanced"] | None = setting(
        "`balanced` makes rare classes count for as much", architecture=True
    )
    max_iter: int | None = _max_iter()


class LogisticSettings(DecisionSettings, PenaltySettings):
    """For logistic regression on given labels."""


class SVMSettings(LogisticSettings):
    """The SVM has the same penalty, and another loss."""

    loss: Literal["hinge", "squared_hinge"] = setting("of a row inside the margin", default="hinge", architecture=True)


class SelfTrainingSettings(PenaltySettings):
    """Self-training fits logistic regression again in each round."""

    threshold: float = setting("the probability above which a prediction becomes a pseudo-label", default=0.9, most=1)
    rounds: int = setting(
        "the most rounds of pseudo-labels; with 0, only the given labels count", default=10, most=1000
    )
    labels: int | None = setting("for an experiment: hide the labels of all but so many training rows", least=2)
    class_weight: Literal["balanced", "none"] = setting(  # type: ignore[assignment]
        "`balanced` keeps the class with most pseudo-labels from taking over", default="balanced", architecture=True
    )

    def architecture(self) -> dict[str, Any]:
        return super().architecture() | {"class_weight": None if self.class_weight == "none" else self.class_weight}


class LabelModelSettings(PenaltySettings):
    """Rules label the rows, and logistic regression learns from those labels."""

    rules: str | None = setting("a file of rules such as `age < 10 -> yes`, or the rules themselves with ; between")
    combine: Literal["accuracy", "confusion", "majority"] = setting(
        "weigh each rule by one accuracy, or by a confusion matrix (chosen if a rule names one class only), or equally"
    )


class KNNSettings(EstimatorSettings):
    """For k nearest neighbours, whether they classify or regress."""

    parameter_names: ClassVar = {"k": "n_neighbors", "distance": "metric", "votes": "weights"}

    k: int | Literal["auto"] = setting(
        "neighbours that vote; left out, cross-validation chooses", least=1, architecture=True
    )
    distance: Literal["euclidean", "manhattan", "cosine", "auto"] = setting(
        "`auto` chooses by cross-validation", architecture=True
    )
    votes: Literal["uniform", "distance"] = setting(
        "`distance` lets nearer neighbours count for more", default="uniform", architecture=True
    )
    ties: Literal["shuffled", "any"] | None = setting(
        "which of equally near rows vote: the first in one shuffled order, or any that the search meets",
        architecture=True,
    )

    @property
    def uses_cross_validation(self) -> bool:
        return "auto" in (self.k, self.distance)


class KNNClassSettings(DecisionSettings, KNNSettings):
    """For k nearest neighbours that classify."""


class NaiveBayesSettings(DecisionSettings, EstimatorSettings):
    """The likelihood chooses among the three kinds of naive Bayes."""

    likelihood: Literal["gaussian", "multinomial", "mixed"] = setting(
        "`multinomial` is for counts; `mixed` counts the categories and takes the numbers as Gaussian",
        architecture=True,
    )
    smoothing: float = setting("the share added to each variance, or the number added to each count", architecture=True)


class BoostingSettings(EstimatorSettings):
    """For boosted trees, whether they classify or regress."""

    parameter_names: ClassVar = {
        "lr": "learning_rate",
        "trees": "max_iter",
        "leaves": "max_leaf_nodes",
        "leaf_rows": "min_samples_leaf",
        "l2": "l2_regularization",
        "feature_share": "max_features",
        "bins": "max_bins",
        "components": "n_components",
    }

    lr: float = setting(
        "the learning rate: the share of each tree that is added", least=1e-3, most=1, architecture=True
    )
    trees: int | Literal["auto"] = setting(
        "rounds of boosting; left out, early stopping chooses", default="auto", least=1, architecture=True
    )
    leaves: int = setting("the most leaves of a tree", least=2, architecture=True)
    leaf_rows: int = setting("the fewest training rows in a leaf", least=1, architecture=True)
    l2: float = setting("the L2 penalty on the values of the leaves", default=1.0, architecture=True)
    feature_share: float = setting("the share of the features that each split chooses among", most=1, architecture=True)
    bins: int = setting("the most bins into which a feature is cut", least=2, most=255, architecture=True)
    components: int = setting(
        "principal components that are added to the features, for oblique splits", default=0, architecture=True
    )

    @property
    def uses_cross_validation(self) -> bool:
        return self.trees == "auto"


class BoostingClassSettings(DecisionSettings, BoostingSettings):
    """For boosted trees that classify."""


class KMeansSettings(EstimatorSettings):
    """k-means finds a local minimum, so it is started several times."""

    parameter_names: ClassVar = {"k": "n_clusters", "restarts": "n_init"}

    k: int = setting("clusters; left out, the silhouette chooses", least=1, architecture=True)
    init: Literal["k-means++", "random"] = setting(
        "how the first centres are drawn", default="k-means++", architecture=True
    )
    restarts: int = setting("runs from different seeds, of which the best is kept", least=1, architecture=True)
    max_iter: int | None = _max_iter()


class PCASettings(EstimatorSettings):
    """`components` is either a count or a share of the variance."""

    components: float = setting(
        "how many to keep; below 1, the share of the variance to keep", default=0.95, architecture=True
    )
    whiten: bool = setting("give each component a variance of 1", default=False, architecture=True)

    def architecture(self) -> dict[str, Any]:
        is_count = self.components >= 1 and self.components % 1 == 0
        return {"n_components": int(self.components) if is_count else self.components, "whiten": self.whiten}


class GaussianSettings(EstimatorSettings):
    """A Gaussian is estimated with or without a prior."""

    estimate: Literal["ml", "map"] = setting(
        "maximum likelihood, or maximum a posteriori", default="ml", architecture=True
    )
    prior_strength: float | None = setting("under `map`, the number of rows that the prior is worth", architecture=True)
    prior_mean: str | None = setting(
        "under `map`, the prior's mean in the columns' own units: one number, or one for each as in 5+3+4"
    )


# Networks


class TableNetworkSettings(DescentSettings, TableSettings):
    """For any network on rows, the user's own included."""

    early_stopping: bool = setting("keep the weights with the lowest loss on a tenth of the training rows")
    checks: int = same_as(DescentSettings, "checks", default=None)
    patience: int = same_as(DescentSettings, "patience", default=None)


class ClassNetworkSettings(DecisionSettings, TableNetworkSettings):
    """For a network that classifies."""


class RegressionNetworkSettings(TableNetworkSettings):
    """A network that predicts a number has a choice of losses."""

    loss: Literal["mse", "mae", "lp"] = setting("of the standardised target", default="mse")
    p: float | None = setting("the power of the error under `lp`", least=1)


class MLPSettings(TableNetworkSettings):
    """The shape of a multilayer perceptron."""

    layers: int = setting("hidden layers", default=2, most=256, architecture=True)
    width: int = setting("units in each hidden layer", least=1, architecture=True)
    activation: Literal["relu", "leaky-relu", "gelu", "tanh", "sigmoid"] = setting(
        "of the hidden layers", default="relu", architecture=True
    )
    dropout: float = common.dropout()


class ClassMLPSettings(MLPSettings, ClassNetworkSettings):
    """A multilayer perceptron that classifies."""


class RegressionMLPSettings(MLPSettings, RegressionNetworkSettings):
    """A multilayer perceptron that predicts a number."""
