"""A task is one model doing one job, such as classifying pictures. It is given its reader and its encoder.

Training calls, in order: `start_from` (with --weights), the reader, `prepare`, `build`, `initialise` and `learner`.
After the loop it calls `calibrate`, `evaluate`, `baseline` and `sections`. Loading calls the encoder's `restore`,
`build` and `load_weights`. What only some tasks can do is declared by the protocols at the end of this module.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, runtime_checkable

from hornbook.engine.learner import Arrays, Learner, Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.common.outputs import Predictions, Request, Text
from hornbook.tasks.common.reader import Data, Reader
from hornbook.tasks.common.setup import S, Setup

if TYPE_CHECKING:
    from PIL import Image

    from hornbook.report.page import Section
    from hornbook.tasks.common.outcomes import Outcomes

E = TypeVar("E", bound=Encoder[Any], covariant=True)


class Task(ABC, Generic[Data, S, E]):
    """The protocol between one job and the verbs. This class needs no torch; `NetworkTask` adds it."""

    headline: ClassVar[str] = "loss"
    """The metric by which a run is judged."""
    scores_each_item: ClassVar[bool] = True
    """Whether `evaluate` goes through the items one by one, so that a sample of them saves time and scores alike."""
    baseline_name: str
    """The trivial model of `baseline`, in a few words. A task that takes the best of several sets it there."""
    model: Any
    """What `build` makes."""
    deadline = math.inf
    """By `time.perf_counter`: when training and evaluation should end. It is for a fit that the loop cannot stop."""

    def __init__(self, setup: Setup[S], reader: Reader[Data, Any], encoder: E) -> None:
        self.setup = setup
        self.settings = setup.settings
        self.schema = setup.schema
        self.reader = reader
        self.encoder = encoder
        self.choose_hardware()

    def choose_hardware(self) -> None:
        """Obey or refuse the user's choice of device and precision."""
        if self.setup.device not in (None, "auto", "cpu") or self.setup.precision not in (None, "auto"):
            raise HornbookError(
                tr(
                    "{model} runs on the CPU in its own precision: leave out --device and --precision.",
                    model=self.setup.model,
                )
            )

    def measure_hardware(self) -> None:
        """Before a run under --time: time the hardware, and choose its faster routes."""

    def advise_on_hardware(self) -> None:
        """Before training: tell the user of hardware that could be used, and is not."""

    def hardware_choices(self) -> dict[str, object]:
        """What a run records of the hardware that it was trained on."""
        return {"device": "cpu"}

    @property
    def speed(self) -> float:
        """Of the hardware, with the reference machine of the cost model as 1."""
        return 1.0

    @property
    def ranking(self) -> str:
        """The metric by which different models are ranked."""
        return self.headline

    # Training

    def start_from(self, origin: "AnyTask") -> None:
        """Take over what the model of --weights fixes. So far `settings` holds only the user's own."""
        raise HornbookError(tr("{model} cannot start from --weights.", model=self.setup.model))

    def folds(self, data: Data, count: int) -> list[tuple[Data, Data]]:
        """For `compare` and the search of settings: `count` folds where training is cheap, or else the one split."""
        return [self.reader.splitter.hold_out(data)]

    @abstractmethod
    def prepare(self, train: Data) -> object:
        """Fit the encoder to the training set alone, and give the facts from which the recipe sizes the run."""

    @abstractmethod
    def build(self) -> None:
        """Make `model` from the settings and the schema."""

    @contextmanager
    def building(self) -> Iterator[None]:
        """Inside this, a constructor's complaint about its arguments becomes a message for the user."""
        try:
            yield
        except ValueError as error:
            raise HornbookError(tr("Cannot build {model}: {error}.", model=self.setup.model, error=error)) from error

    def construct(self, **arguments: object) -> Any:
        """Call the model's constructor with these arguments and the settings of the architecture."""
        with self.building():
            return self.setup.builder(**arguments, **self.settings.architecture())

    def initialise(self, train: Data, val: Data) -> None:
        """Set a new model's starting weights from `train` or from --weights, and find what is wrong with `val`."""

    @property
    def stops_early(self) -> bool:
        """Whether the weights are chosen by early stopping. The learner then validates on a part of `train`."""
        return False

    @property
    def chooses_thresholds(self) -> bool:
        """Whether `calibrate` needs data that the model did not learn from. The learner then validates on that."""
        return False

    @abstractmethod
    def learner(self, train: Data, val: Data) -> Learner:
        """What improves the model on `train`, one step at a time, and scores it on `val` as it goes."""

    def calibrate(self, train: Data, val: Data) -> None:
        """Choose whatever depends on the trained weights, such as a threshold."""

    # Scoring and reporting

    @abstractmethod
    def evaluate(self, data: Data) -> Metrics:
        """The model's metrics on labelled data."""

    @abstractmethod
    def baseline(self, train: Data, val: Data) -> Metrics:
        """The metrics on `val` of a trivial model of `train`."""

    def outcomes(self, train: Data, val: Data) -> "Outcomes | None":
        """For `auto`: what the last `evaluate`, which was of `val`, made of each item. None if the task cannot say."""
        return None

    @property
    def disclosure(self) -> str:
        """As a recipe's `disclosure`, where that depends on the settings."""
        return ""

    def describe(self) -> str:
        """The built model's size, in a few words."""
        return self.setup.model

    def findings(self) -> list[str]:
        """What training found that the user should be told, such as a setting that it chose."""
        return []

    def sections(self, train: Data, val: Data) -> "list[Section]":
        """The task's own part of the report."""
        return []

    # Saving and loading

    @abstractmethod
    def weights(self) -> Arrays:
        """The model's state, by name."""

    @abstractmethod
    def load_weights(self, weights: Arrays) -> None:
        """The inverse of `weights`."""

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        """For each format of another tool, the function that writes the model in it."""
        return {}


AnyTask = Task[Any, Any, Any]


@runtime_checkable
class Predicts(Protocol):
    """A task that takes the verb `predict`."""

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """Apply the model to files, folders or data in memory. Text files are read in this `encoding`."""


@runtime_checkable
class Annotates(Protocol):
    """A task of pictures that can draw its predictions. Its `predict` therefore takes videos too."""

    def annotate(self, image: "Image.Image", rows: Sequence[Mapping[str, Any]]) -> "Image.Image":
        """Return an RGB copy of an image, with its rows of `predict`'s columns drawn on it."""


@runtime_checkable
class Generates(Protocol):
    """A task that takes the verb `generate`."""

    def generate(self, request: Request) -> Text | list[Path]:
        """Write a text, or files."""


@runtime_checkable
class KeepsWork(Protocol):
    """A task that can prepare once for many calls of `predict`, as a server makes them."""

    def keeping_work(self) -> AbstractContextManager[None]:
        """Inside this, the weights may not change."""


@runtime_checkable
class Quantises(Protocol):
    """A task that takes the precision int8."""

    def use_int8(self) -> None:
        """From now on, generate with 8-bit weights."""


@runtime_checkable
class OpensPublished(Protocol):
    """A task whose recipe lists `formats` of other tools."""

    def open_published(self, path: Path) -> None:
        """Become the model that another tool saved at this path."""


@runtime_checkable
class TakesDetector(Protocol):
    """A top-down task, which takes `--detector`."""

    def use_detector(self, detector: AnyTask) -> None:
        """From now on, look only where this detector finds something."""


@runtime_checkable
class SharesSettings(Protocol):
    """A task whose metrics can be compared between models only under the same settings."""

    def shared_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that `compare` gives to every model, unless they are among those `given` by the user."""


@runtime_checkable
class HasLayers(Protocol):
    """A task whose model `explain` can list layer by layer."""

    def summary(self) -> dict[str, Any]:
        """The `input` shape, the `layers`, and the totals of `parameters` and `flops`."""


@runtime_checkable
class Timed(Protocol):
    """A task that adds its speed to the table of `compare`."""

    def costs(self) -> Metrics:
        """What the last `evaluate` cost. No two runs share timings, so these are not metrics."""
