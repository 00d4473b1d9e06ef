"""Sampling the next token from a model's logits."""

import numpy as np
from numpy.typing import NDArray


def sampling_distribution(
    logits: NDArray[np.floating], temperature: float = 1.0, top_k: int | None = None, top_p: float | None = None
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The tokens that may be drawn, and their probabilities, which are softmax(logits / temperature).

    Temperature 0 is greedy decoding, which takes the likeliest token. `top_k` keeps only the k likeliest tokens.
    `top_p`, or nucleus sampling, then keeps the fewest whose probabilities sum to p (Holtzman et al., "The Curious Case
    of Neural Text Degeneration", 2020).
    """
    if temperature == 0:
        return np.array([logits.argmax()]), np.ones(1)
    tokens = np.arange(len(logits))
    if top_k or top_p:
        tokens = np.argsort(-logits)[:top_k]
        logits = logits[tokens]
    weights = np.exp((logits.astype(np.float64) - logits.max()) / temperature)
    if top_p:
        cumulative = weights.cumsum()
        nucleus_size = np.searchsorted(cumulative, top_p * cumulative[-1]) + 1
        tokens = tokens[:nucleus_size]
        weights = weights[:nucleus_size]
    return tokens, weights / weights.sum()


def sample_token(
    logits: NDArray[np.floating],
    rng: np.random.Generator,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
) -> int:
    """Draw one token from the `sampling_distribution`."""
    tokens, probabilities = sampling_distribution(logits, temperature, top_k, top_p)
    cumulative = probabilities.cumsum()
    return int(tokens[np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right")])
