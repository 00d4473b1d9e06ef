"""What `hornbook.inspect` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hornbook.i18n import tr
from hornbook.lessons.lesson import Shown, step_fields
from hornbook.lessons.steps import Step
from hornbook.lessons.terminal import cell_text, steps_as_text
from hornbook.report.text import shortened


@dataclass(frozen=True, repr=False)
class Inspection(Shown):
    """A trained model, opened on one input.

    Attributes:
        model: The model's name in the catalogue.
        prediction: The row that `predict` gives for the input.
        steps: What happened inside the model.
        result: The same as numbers, arrays and text.
        notes: What `predict` has to say of the input.
    """

    model: str
    prediction: Mapping[str, Any]
    steps: Sequence[Step]
    result: Mapping[str, Any]
    notes: Sequence[str] = ()

    def _text(self) -> str:
        return f"{self._title()}\n{self._summary()}\n\n{steps_as_text(self.steps)}"

    def _page(self) -> dict[str, Any]:
        return {"title": self._title(), "summary": self._summary(), "steps": self.steps, "hint": " ".join(self.notes)}

    def _fields(self) -> dict[str, Any]:
        steps = [step_fields(step) for step in self.steps]
        return {"model": self.model, "prediction": self.prediction, "steps": steps, "result": self.result}

    def _title(self) -> str:
        return tr("Inside {model}", model=self.model)

    def _summary(self) -> str:
        return tr("Prediction: {prediction}", prediction=shortened(cell_text(self.prediction["prediction"]), 160))
