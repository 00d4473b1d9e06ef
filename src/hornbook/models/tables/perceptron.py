"""The perceptron: after each mistake, add the row to the weights if its label is +1, or subtract it if that is -1.

Rosenblatt, "The Perceptron: A Probabilistic Model for Information Storage and Organization in the Brain", 1958.

If the classes are linearly separable, the mistakes come to an end. If they are not, as for XOR, they never do.

Departures: where the classes did not separate, the last weights are arbitrary, so `Perceptron` gives the average over
all steps (Freund and Schapire, "Large Margin Classification Using the Perceptron Algorithm", 1999). The rule runs on
standardised features. With more than two classes, each is trained against the rest.

`Perceptron` is in `estimators/perceptron.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def perceptron_rule(X: Array, y: Array, epochs: int) -> tuple[Array, float]:
    """The definition, for labels y of +1 and -1. It returns w and b."""
    w = np.zeros(X.shape[1])
    b = 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if label * (w @ x + b) <= 0:
                w += label * x
                b += label
    return w, b
