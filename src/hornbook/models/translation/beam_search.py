"""Beam search: extend a few likely hypotheses by every token, keep the few likeliest results, and repeat.

A hypothesis is the beginning of a text. Each further token can only lower its probability, so plain probability would
favour short texts. Finished hypotheses are therefore compared by ln P / length^length_penalty.

This is the definition, for one source. `EncoderDecoder.generate` runs the same search on a whole batch, by
`kernels/beam_search.py`.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

NextLogProbs = Callable[[list[int]], Sequence[float]]


class Hypothesis(NamedTuple):
    """Some tokens, and the logarithm of their probability."""

    tokens: list[int]
    log_prob: float

    def score(self, length_penalty: float) -> float:
        """What texts of different lengths are compared by."""
        return self.log_prob / len(self.tokens) ** length_penalty


class BeamStep(NamedTuple):
    """The candidates of one step, those of them that are kept, and all the hypotheses that have finished so far."""

    candidates: list[Hypothesis]
    kept: list[Hypothesis]
    finished: list[Hypothesis]


def beam_search(
    next_log_probs: NextLogProbs,
    end: int,
    max_length: int,
    beam: int = 4,
    length_penalty: float = 1.0,
) -> list[int]:
    """Search for the best text, and return its tokens without the `end`.

    Args:
        next_log_probs: From the tokens so far to the log probability of each token of the vocabulary.
        end: The token that finishes a text.
        max_length: The most tokens before the `end`.
        beam: The number of hypotheses that are kept. With 1 this is greedy decoding.
        length_penalty: The power of the length in a text's score.
    """
    *_, last = beam_steps(next_log_probs, end, max_length, beam, length_penalty)
    return max(last.finished, key=lambda hypothesis: hypothesis.score(length_penalty)).tokens[:-1]


def beam_steps(
    next_log_probs: NextLogProbs, end: int, max_length: int, beam: int, length_penalty: float
) -> Iterator[BeamStep]:
    """The steps of `beam_search`, each of which adds one token. A token of probability 0 is never a candidate."""
    unfinished = [Hypothesis([], 0.0)]
    finished: list[Hypothesis] = []
    while unfinished:
        candidates = []
        for tokens, log_prob in unfinished:
            for token, token_log_prob in enumerate(next_log_probs(tokens)):
                if token_log_prob > -math.inf and (token == end or len(tokens) < max_length):
                    candidates.append(Hypothesis([*tokens, token], log_prob + token_log_prob))
        kept = heapq.nlargest(beam, candidates, key=lambda hypothesis: hypothesis.log_prob)
        finished = finished + [hypothesis for hypothesis in kept if hypothesis.tokens[-1] == end]
        unfinished = [hypothesis for hypothesis in kept if hypothesis.tokens[-1] != end]
        yield BeamStep(candidates, kept, finished)
        best_score = max((hypothesis.score(length_penalty) for hypothesis in finished), default=-math.inf)
        if unfinished and unfinished[0].score(length_penalty) <= best_score:
            break
