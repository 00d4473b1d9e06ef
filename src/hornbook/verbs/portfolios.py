"""What `auto` tries on each kind of data: the models and their settings, in the order in which it tries them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

_LARGEST_ICON = 48  # pixels. Smaller pictures are unlike the photos that pretrained networks know
_FOR_A_BACKBONE = 120  # seconds. In fewer, a detector on a large backbone gets pictures too small for its objects
_MOST_NEIGHBOURS = 30_000  # rows, all of which each prediction goes through
_MOST_FOR_A_FOREST = 30_000  # rows. On more, boosting is far ahead
_SMALL_TABLE = 5000  # rows, up to which a forest is about as good as boosting
_FEWEST_FOR_TREES = 50  # rows
_ROWS_FOR_A_COLUMN = 4  # a table that has fewer is wide
_FEWEST_FOR_A_NETWORK = 5000  # observations of a series
_FOR_FINE_TUNING = 600  # seconds. In fewer, a frozen sentence encoder does as well as a fine-tuned BERT
_ENGLISH_BERT = "google-bert/bert-base-uncased"


@dataclass(frozen=True)
class Member:
    """One model of a portfolio.

    Attributes:
        model: Its name.
        settings: The user's own go before these.
        cost: Its time to fit, beside that of the portfolio's other quick models.
        refines: An earlier model. If one is named, this member is tried only if that has done well.
        haste: How many times sooner it can end, with a somewhat worse model, if it is short of time.
        library: What it imports as it is fitted. That is done beforehand, since it happens only once.
        is_network: Whether it needs torch, and trains for as long as it is given. The others are quick.
        is_pretrained: Whether it starts from the portfolio's pretrained weights.
        least_seconds: Of a network: under a shorter time limit, a later member does better.
        suits: Whether it is worth trying on this training set.
    """

    model: str
    settings: Mapping[str, object] = field(default_factory=dict)
    cost: float = 1.0
    refines: str = ""
    haste: float = 1.0
    library: str = "sklearn.base"
    is_network: bool = False
    is_pretrained: bool = False
    least_seconds: float = 0
    suits: Callable[[Any], bool] = lambda train: True


@dataclass(frozen=True)
class Portfolio:
    """The models for one task on one kind of data. Of its networks, the likeliest to win comes first.

    Attributes:
        family: The package of `hornbook.tasks` that does it.
        task: What `--task` calls it.
        members: The models.
        encoders: Gives the hub ids of small models that serve frozen. In a short time they go before the others.
        trial_seconds: The least time in which a network shows what it can do.
        pretrained: Gives the hub ids of the models that suit a training set, the best first.
        default: Gives the models for a training set if there are no trials. Without any, the first member serves.
    """

    family: str
    task: str
    members: tuple[Member, ...]
    encoders: Callable[[Any], tuple[str, ...]] = lambda train: ()
    trial_seconds: float = 40
    pretrained: Callable[[Any], tuple[str, ...]] = lambda train: ()
    default: Callable[[Any], tuple[str, ...]] = lambda train: ()

    def weights_for(self, train: Any, seconds: float) -> tuple[str, ...]:
        """The hub ids of all the pretrained models that suit a training set and a time limit, the best first."""
        if seconds < _FOR_FINE_TUNING:
            return self.encoders(train) + self.pretrained(train)
        return self.pretrained(train) + self.encoders(train)


def _networks(*models: str, **fields: Any) -> tuple[Member, ...]:
    return tuple(Member(model, library="torch", is_network=True, **fields) for model in models)


def _for_photos(train: Any) -> tuple[str, ...]:
    survey = getattr(train, "pictures", train).survey()
    are_photos = max(survey.height, survey.width) > _LARGEST_ICON
    return ("timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k") if are_photos else ()


def _for_language(train: Any) -> tuple[str, ...]:
    """The script stands for the language."""
    from hornbook.data.text.splitting import usual_tokens

    texts = train.texts if hasattr(train, "texts") else list(map(" ".join, train.sentences))
    sample = "".join(text[:500] for text in texts[:: len(texts) // 500 + 1])
    multilingual = "google-bert/bert-base-multilingual-cased"
    if sum(character.isalpha() and not character.isascii() for character in sample) < 0.003 * len(sample):
        return (_ENGLISH_BERT, multilingual)
    has_kana = any("\u3040" <= character <= "\u30ff" for character in sample[:2000])
    is_chinese = usual_tokens([text.replace(" ", "") for text in texts]) == "char" and not has_kana
    return ("google-bert/bert-base-chinese", multilingual) if is_chinese else (multilingual,)


def _sentence_encoders(train: Any) -> tuple[str, ...]:
    multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    if _ENGLISH_BERT in _for_language(train):
        return ("intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2", multilingual)
    return (multilingual,)


def _is_long(train: Any) -> bool:
    return sum(series.count() for series in train.series) >= _FEWEST_FOR_A_NETWORK


def _for_a_table(train: Any) -> tuple[str, ...]:
    """A tiny or a wide table is left to the linear model, which is the first member."""
    if len(train) < max(_FEWEST_FOR_TREES, _ROWS_FOR_A_COLUMN * len(train.columns)):
        return ()
    return ("extra-trees", "boosting") if len(train) <= _SMALL_TABLE else ("boosting",)


def _boosting(cost: float, **settings: object) -> Member:
    return Member("boosting", settings, cost, refines="boosting", haste=6 * cost)


_NONLINEAR = (
    Member("boosting", haste=6, library="sklearn.ensemble"),
    Member("extra-trees", haste=4, library="sklearn.ensemble", suits=lambda train: len(train) <= _MOST_FOR_A_FOREST),
    Member("mlp", cost=1.5, haste=3),
    _boosting(2, components=16, feature_share=0.3, lr=0.07),
    Member("knn", {"votes": "distance"}, suits=lambda train: len(train) <= _MOST_NEIGHBOURS),
    _boosting(3, leaves=64, leaf_rows=5, feature_share=0.3, lr=0.05),
    _boosting(1, leaves=4, lr=0.2),
    _boosting(3, leaves=24, leaf_rows=30, feature_share=0.25, lr=0.04),
    Member("mlp", {"layers": 3, "width": 192}, cost=4, refines="mlp", haste=3),
)

PORTFOLIOS = (
    Portfolio(
        "tables",
        "classify",
        (
            Member("logistic", cost=0.2),
            *_NONLINEAR,
            *(Member("logistic", {"C": C}, cost=0.2, refines="logistic") for C in (0.05, 20)),
        ),
        default=_for_a_table,
    ),
    Portfolio(
        "tables",
        "regress",
        (Member("ridge", cost=0.2), *_NONLINEAR, Member("lasso", refines="ridge")),
        default=_for_a_table,
    ),
    Portfolio(
        "series",
        "forecast",
        (
            Member("ar", library="numpy"),
            Member("ar", {"layers": 2}, cost=8),
            Member("lstm", library="torch", is_network=True, suits=_is_long),
        ),
        trial_seconds=15,
    ),
    Portfolio(
        "text",
        "classify",
        (
            Member("bow"),
            Member("naive-bayes"),
            Member("bow", {"weighting": "tfidf", "C": 20}),
            Member("bow", {"ngrams": 3}, cost=2, refines="bow"),
            Member("bow", {"tokens": "char", "ngrams": 5, "min_count": 2}, cost=8),
            *_networks("bert", is_pretrained=True),
        ),
        encoders=_sentence_encoders,
        trial_seconds=20,
        pretrained=_for_language,
    ),
    Portfolio(
        "text",
        "tag",
        (*_networks("lstm"), *_networks("bert", is_pretrained=True)),
        trial_seconds=60,
        pretrained=_for_language,
    ),
    Portfolio(
        "images",
        "classify",
        (*_networks("resnet", is_pretrained=True), *_networks("resnet", "vgg")),
        pretrained=_for_photos,
    ),
    Portfolio(
        "detection",
        "detect",
        (*_networks("yolov2", "ssd", is_pretrained=True, least_seconds=_FOR_A_BACKBONE), *_networks("yolov2", "ssd")),
        pretrained=_for_photos,
    ),
    Portfolio(
        "segmentation",
        "segment",
        (*_networks("fcn", "pspnet", is_pretrained=True), *_networks("fcn", "pspnet")),
        pretrained=_for_photos,
    ),
)


def portfolio_of(family: str, task: str) -> Portfolio:
    """The one for this task on this kind of data."""
    return next(each for each in PORTFOLIOS if (each.family, each.task) == (family, task))
