"""What all tasks on torch networks share: the hardware, building within memory, the weights and gradient descent."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from hornbook.engine.descent import Batches, Descent, Objective, to_arrays, to_tensors
from hornbook.engine.hardware import Hardware, keep_freed_memory, tell_of_idle_card
from hornbook.engine.learner import Arrays, Metrics, Validation
from hornbook.engine.settings import DescentSettings
from hornbook.engine.speed import measured
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.reader import Data, Reader
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.task import E, Task

S = TypeVar("S", bound=DescentSettings, covariant=True)

_BYTES_A_PARAMETER = 24  # in float32: the weight, its gradient, two moments, the best copy, and working space


class NetworkTask(Task[Data, S, E]):
    """A task whose model is an `nn.Module` that learns by gradient descent."""

    hardware: Hardware
    bytes_a_parameter = _BYTES_A_PARAMETER
    """The memory that each weight will take."""

    def __init__(self, setup: Setup[S], reader: Reader[Data, Any], encoder: E) -> None:
        super().__init__(setup, reader, encoder)
        keep_freed_memory()

    def choose_hardware(self) -> None:
        self.hardware = Hardware.choose(self.setup.device, self.setup.precision)

    def measure_hardware(self) -> None:
        self.hardware = measured(self.hardware)

    def advise_on_hardware(self) -> None:
        if self.setup.device != "cpu":
            tell_of_idle_card()

    def hardware_choices(self) -> dict[str, object]:
        return self.hardware.choices()

    @property
    def speed(self) -> float:
        group = self.setup.group
        return min(group.gather(self.hardware.speed)) * group.size  # all processes must build the same size

    @abstractmethod
    def example(self) -> tuple[Tensor, ...]:
        """The arguments of one forward pass on one item."""

    # Building

    @contextmanager
    def building(self) -> Iterator[None]:
        """Layers that are made inside this get seeded weights. A network too large to train is refused as it grows."""
        most = self.hardware.memory // self.bytes_a_parameter
        count = 0

        def guard(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
            nonlocal count
            count += parameter.numel()
            if count > most:
                raise MemoryError

        self.hardware.seed(self.setup.seed)
        torch.default_generator.manual_seed(self.setup.seed)  # weights are drawn on the CPU, whatever the device
        try:
            with nn.modules.module.register_module_parameter_registration_hook(guard), super().building():
                yield
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "memory" not in str(error):
                raise
            raise HornbookError(
                tr(
                    "This {model} is too large: {memory:.0f} GB of memory can train {most:,} parameters. "
                    "Choose a smaller --size.",
                    model=self.setup.model,
                    memory=self.hardware.memory / 2**30,
                    most=most,
                )
            ) from error

    def construct(self, **arguments: object) -> Any:
        with self.building():
            return self.setup.builder(**arguments, **self.settings.architecture()).to(self.hardware.device)

    # Training

    @property
    def stops_early(self) -> bool:
        return self.settings.patience > 0

    @property
    def monitor(self) -> str | None:
        """The metric by which the best weights are kept. With None, the last weights are."""
        return self.headline if self.stops_early else None

    def descent(
        self,
        objectives: Sequence[Objective],
        batches: Batches,
        validate: Callable[[], Metrics],
        share: float = 1.0,
        memory: dict[str, Tensor] | None = None,
        trained: nn.Module | None = None,
    ) -> Descent:
        """Gradient descent under the run's settings.

        Args:
            objectives: The losses, each with the part of the model that descends it.
            batches: The training data.
            validate: Gives a quick score on held-out data.
            share: The cost of `validate`, as a share of that of the final evaluation.
            memory: Tensors that the losses carry from step to step, such as a recurrent state.
            trained: The part of the model that changes, if it is only a part. The checkpoint holds no more.
        """
        validation = Validation(validate, share, self.monitor, self.settings.checks, self.settings.patience)
        return Descent(
            self.model if trained is None else trained,
            objectives,
            batches,
            validation,
            settings=self.settings,
            hardware=self.hardware,
            group=self.setup.group,
            seed=self.setup.seed,
            memory=memory,
        )

    # Saving and describing

    def weights(self) -> Arrays:
        return to_arrays(self.model.state_dict())

    def load_weights(self, weights: Arrays) -> None:
        load_arrays(self.model, weights)

    def parameter_count(self) -> int:
        """The number of the model's weights and biases."""
        return sum(weight.numel() for weight in self.model.parameters())

    def describe(self) -> str:
        processes = tr(" in {size} processes", size=self.setup.group.size) if self.setup.group.size > 1 else ""
        return tr(
            "{model} with {parameter_count:,} parameters on {hardware}{processes}",
            model=self.setup.model,
            parameter_count=self.parameter_count(),
            hardware=self.hardware,
            processes=processes,
        )

    def summary(self) -> dict[str, Any]:
        """Each layer's output shape, parameters and FLOPs, and the totals."""
        from hornbook.engine.summary import summarise

        example = [tensor.to(self.hardware.device) for tensor in self.example()]
        layers = summarise(self.model, *example)
        return {
            "input": list(example[0].shape),
            "layers": [asdict(layer) for layer in layers],
            "parameters": self.parameter_count(),
            "flops": sum(layer.flops for layer in layers),
        }


class SkipInit(TorchFunctionMode):
    """Inside this, layers get no random weights. For a network that is about to be loaded, that saves a second."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if kwargs and getattr(func, "__module__", None) == nn.init.__name__:
            return kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def load_arrays(model: nn.Module, weights: Arrays) -> None:
    """Give a network its saved weights, and put it in evaluation mode."""
    try:
        model.eval().load_state_dict(to_tensors(weights))
    except RuntimeError as error:
        reason = str(error).splitlines()[1].strip()[:200]
        raise HornbookError(tr("The saved weights do not fit this model: {reason}", reason=reason)) from error
