"""The update rules of the optimizers, written out in NumPy. Networks in torch use torch's, which agree with these."""

import numpy as np

from hornbook.kernels.blocks import Array

DEFAULT_LEARNING_RATES = {
    "adam": 1e-3,
    "amsgrad": 1e-3,
    "adabound": 1e-3,
    "rmsprop": 1e-3,
    "adagrad": 2e-2,
    "sgd": 1e-2,
    "gd": 5e-2,
}
_EPSILON = 1e-8
BETA2 = 0.999
RMSPROP_DECAY = 0.99
_ADABOUND_FINAL_RATE = 0.1


class NumPyOptimizer:
    """It updates one flat array of parameters in place.

    Args:
        name: A key of `DEFAULT_LEARNING_RATES`. "gd" has the rule of "sgd", and is given the gradient of all the rows.
        parameters: The array to update.
        learning_rate: The size of a step, or one for each parameter.
        momentum: The momentum of SGD, and Adam's beta1.
    """

    def __init__(self, name: str, parameters: Array, learning_rate: float | Array, momentum: float) -> None:
        self.name = name
        self.parameters = parameters
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.steps = 0
        self.m = np.zeros_like(parameters)
        """The first moment: a running sum or average of the gradient."""
        self.v = np.zeros_like(parameters)
        """The second moment: a running sum or average of the squared gradient."""
        self.largest_v = np.zeros_like(parameters)

    def step(self, gradient: Array) -> None:
        """Move the parameters against the gradient."""
        self.steps += 1
        if self.name in ("gd", "sgd"):
            self.m *= self.momentum
            self.m += gradient
            self.parameters -= self.learning_rate * self.m
        elif self.name == "adagrad":
            self.v += gradient * gradient
            self.parameters -= self.learning_rate * gradient / (np.sqrt(self.v) + _EPSILON)
        elif self.name == "rmsprop":
            self.v += (1 - RMSPROP_DECAY) * (gradient * gradient - self.v)
            self.parameters -= self.learning_rate * gradient / (np.sqrt(self.v) + _EPSILON)
        else:
            self.m += (1 - self.momentum) * (gradient - self.m)
            self.v += (1 - BETA2) * (gradient * gradient - self.v)
            self.parameters -= self.adam_rates() * self.m

    def adam_rates(self) -> Array:
        """Each parameter's own learning rate. Both moments start at zero, and the bias corrections make up for it."""
        v = np.maximum(self.largest_v, self.v, out=self.largest_v) if self.name == "amsgrad" else self.v
        m_correction = 1 - self.momentum**self.steps
        v_correction = (1 - BETA2**self.steps) ** 0.5
        rates = self.learning_rate * v_correction / m_correction / (np.sqrt(v) + _EPSILON * v_correction)
        return rates.clip(*adabound_bounds(self.steps)) if self.name == "adabound" else rates


def adabound_bounds(steps: int) -> tuple[float, float]:
    """The least and the greatest rate. They start near zero and infinity, and close in on the one rate of SGD."""
    age = (1 - BETA2) * steps
    return _ADABOUND_FINAL_RATE * age / (age + 1), _ADABOUND_FINAL_RATE * (age + 1) / age
