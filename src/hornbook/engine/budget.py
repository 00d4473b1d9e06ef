"""How long a run may take: seconds, epochs or steps, whichever ends first."""

import math
import re
from dataclasses import dataclass, replace

from hornbook.errors import HornbookError
from hornbook.i18n import tr

REFERENCE_FLOPS_A_SECOND = 5.5e11
"""What two cores of an AMD Zen 5 achieve in bf16, over a training step of a convolutional network."""

FEWEST_TO_STOP_EARLY = 200
"""The fewest training examples for early stopping. A tenth of fewer could not tell better weights from worse."""

_UNITS = {"h": 3600, "m": 60, "s": 1}
_SPAN = re.compile(r"(\d+\.?\d*|\.\d+)\s*(hours?|h|minutes?|mins?|m|seconds?|secs?|s|$)\s*")


def parse_seconds(time: str | float) -> float:
    """`90`, `90s`, `1.5m` or `1h30m` in seconds."""
    text = str(time).strip().lower()
    seconds = sum(float(number) * _UNITS[unit[:1] or "s"] for number, unit in _SPAN.findall(text))
    if _SPAN.sub("", text) or not seconds:
        raise HornbookError(tr("Cannot read the time {time!r}. Write it like 90s, 5m or 1h30m.", time=time))
    return seconds


@dataclass(frozen=True)
class Budget:
    """The limits on a run. None means that there is no such limit."""

    seconds: float | None = None
    epochs: float | None = None
    steps: int | None = None

    @classmethod
    def parse(cls, time: str | float | None, epochs: float | None, steps: int | None) -> "Budget":
        """Check the user's --time, --epochs and --steps."""
        if epochs is not None and steps is not None:
            raise HornbookError(tr("Give --epochs or --steps, not both."))
        if epochs is not None and not 0 < epochs < math.inf:
            raise HornbookError(tr("--epochs must be above 0, not {epochs}.", epochs=epochs))
        if steps is not None and not (isinstance(steps, int) and steps > 0):
            raise HornbookError(tr("--steps must be a whole number above 0, not {steps}.", steps=steps))
        return cls(None if time is None else parse_seconds(time), epochs, steps)

    def __bool__(self) -> bool:
        return bool(self.seconds or self.counted)

    @property
    def counted(self) -> bool:
        """Whether the epochs or the steps are limited."""
        return bool(self.epochs or self.steps)

    def fitted(self, usual_epochs: float, most_epochs: float | None = None) -> "Budget":
        """Add a recipe's limit: `usual_epochs` if there is no budget, or `most_epochs` if there is only a time."""
        if self.counted:
            return self
        return replace(self, epochs=most_epochs if self.seconds else usual_epochs)

    def shared(self, ways: int, spent: float = 0.0) -> "Budget":
        """Divide the time that is left into equal shares, and give one. Epochs and steps are not divided."""
        return replace(self, seconds=self.seconds and max(self.seconds - spent, 1e-3) / ways)

    def total_steps(self, steps_per_epoch: int) -> int | None:
        """The limit in steps, if there is one."""
        return math.ceil(self.epochs * steps_per_epoch) if self.epochs else self.steps
