"""The cost model: how much training fits in a budget. Recipes size their networks by it.

Every speed is that of the reference machine, which is two CPU cores in bf16. `Hardware.speed` relates others to it.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

from hornbook.engine.budget import REFERENCE_FLOPS_A_SECOND, Budget

Facts = TypeVar("Facts", covariant=True)

FLOPS_A_SECOND = {
    "classifier": REFERENCE_FLOPS_A_SECOND,
    "generator": 5e11,
    "detector": 4e11,
    "dense prediction": 3e11,
    "language model": 3e11,
    "fine-tuned text model": 4.2e11,
    "board": 4e11,
}
"""What the reference machine achieves over a whole training step of each kind of network."""

INFERENCE_FLOPS_A_SECOND = 6.5e11
"""The same for the forward pass of a convolutional network whose batch normalisation is folded in."""

_LEAST_CLOSING = 1.0  # seconds
_REPORT_SECONDS = {
    "language": 0.3,
    "images": 0.3,
    "text": 0.3,
    "series": 0.2,
    "tables": 0.5,
    "segmentation": 0.6,
    "detection": 0.6,
}


def report_seconds(family: str) -> float:
    """What a task's report and the exit take. The families that are not listed draw with matplotlib."""
    return _REPORT_SECONDS.get(family, 1.2)


@dataclass(frozen=True)
class Scale(Generic[Facts]):
    """All that a recipe may go by. It never knows the name of the data.

    Attributes:
        facts: The size of the data, from `Task.prepare`.
        budget: What the user allows.
        speed: Of the hardware, with the reference machine as 1.
        pretrained: Whether the run starts from `--weights`.
        spent: The seconds of `--time` that have gone already, as in reading the data.
        held_out: The number of items in the validation set, where it has one.
    """

    facts: Facts
    budget: Budget
    speed: float
    pretrained: bool
    spent: float = 0.0
    held_out: int = 0

    def seconds(self, usual: float = 120, overhead: float = 3.5) -> float:
        """The time there is for training, in seconds of the reference machine.

        Args:
            usual: What a command with no `--time` aims at.
            overhead: What a command spends on starting and closing, unless it has `spent` more than is usual.
        """
        overhead = max(overhead, self.spent + _LEAST_CLOSING) if self.spent else overhead
        return max((self.budget.seconds or usual) - overhead, 1) * self.speed
