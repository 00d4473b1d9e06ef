"""How the chapter writes the activation functions."""

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.lessons.latex import factor, num
from hornbook.models.tables.backprop import ACTIVATIONS

NAMES = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "ReLU", "leaky-relu": "Leaky ReLU"}
DEFINITIONS = {
    "sigmoid": r"f(z) = \frac{1}{1 + e^{-z}}",
    "tanh": r"f(z) = \frac{e^z - e^{-z}}{e^z + e^{-z}}",
    "relu": r"f(z) = \max(z, 0)",
    "leaky-relu": r"f(z) = \max(z, 0.01 z)",
    "identity": "f(z) = z",
}
DERIVATIVES = {
    "sigmoid": r"f'(z) = f(z) \times (1 - f(z))",
    "tanh": "f'(z) = 1 - f(z)^2",
    "relu": r"f'(z) = 1 \; (z > 0), \quad f'(z) = 0 \; (z \le 0)",
    "leaky-relu": r"f'(z) = 1 \; (z > 0), \quad f'(z) = 0.01 \; (z \le 0)",
    "identity": "f'(z) = 1",
}


def derivative_at(name: str, z: Array) -> Array:
    """f'(z) of the activation function with this name."""
    f = ACTIVATIONS[name]
    return f.derivative(f.apply(z)).astype(float)


def worked_derivative(name: str, z: float, letter: str = "f") -> str:
    """f'(z) in LaTeX, with the value of f(z) put into its formula."""
    value = ACTIVATIONS[name].apply(np.array(z))
    working = {"sigmoid": rf"{factor(value)} \times (1 - {num(value)}) = ", "tanh": f"1 - {factor(value)}^2 = "}
    return f"{letter}'({num(z)}) = {working.get(name, '')}{num(derivative_at(name, np.array(z)))}"
