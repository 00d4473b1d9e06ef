"""What a view is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    """A trained model and one input.

    Attributes:
        task: The model, with its reader and its encoder.
        input: As `predict` takes it.
        encoding: That of text files, if the user named it.
        prediction: The one row that `predict` gives for the input.
        training_set: Reads the training set again. It raises `HornbookError` if that is no longer at hand.
    """

    task: Any
    input: Any
    encoding: str | None
    prediction: Mapping[str, Any]
    training_set: Callable[[], Any]

    def predict(self) -> None:
        """Run the model on the input again, just as `predict` does, so that a view can record what it computes."""
        self.task.predict([self.input], self.encoding)
