"""Scaled dot-product attention, with its causal mask and its heads."""

from dataclasses import dataclass, replace

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.kernels.blocks import Array
from hornbook.lessons import inputs
from hornbook.lessons.inputs import shape_of
from hornbook.lessons.latex import dot, factor, num, vector
from hornbook.lessons.sequences import words
from hornbook.lessons.sequences.words import Words
from hornbook.lessons.steps import Animation, Exercise, Formula, Matrix, Part, Result, Solution, Step
from hornbook.models.layers.attention import attention, attention_scores, attention_weights, sinusoids

_WIDTH = 4  # of a word's embedding


@dataclass(frozen=True)
class Inputs:
    """One row for each token."""

    q: Array = inputs.matrix("1 0; 0 2; 1 1", tr_noop("the queries, one row for each token"))
    k: Array = inputs.matrix("2 0; 0 1; 1 1", tr_noop("the keys, as wide as the queries"))
    v: Array = inputs.matrix("1 0; 0 10; 5 5", tr_noop("the values, one row for each key"))
    causal: bool = inputs.boolean("false", tr_noop("whether a token may see only itself and earlier tokens"))
    heads: int = inputs.integer("1", tr_noop("the number of heads, which share out the columns"), 1, 4)
    sentence: Words | None = inputs.optional(
        words.sentence("I like tea", tr_noop("a sentence, from which q, k and v are made instead"), 8)
    )


def solve(given: Inputs) -> Solution:
    """Work the first head number by number, and then join it to the others."""
    steps = []
    if given.sentence:
        given, projections = _from_sentence(given, given.sentence)
        steps.append(projections)
    _check(given)
    q, k, v = (np.stack(np.hsplit(matrix, given.heads)) for matrix in (given.q, given.k, given.v))  # (H, T, d)
    scores = attention_scores(q, k, causal=False)
    masked = attention_scores(q, k, given.causal)
    weights = attention_weights(q, k, given.causal)
    heads = attention(q, k, v, given.causal)
    output = np.hstack(list(heads))

    steps += [_queries_keys_and_values(given), _scores(q[0], k[0], scores[0])]
    if given.causal:
        steps.append(_mask(masked[0]))
    steps += [_softmax(masked[0], weights[0], given.sentence), _weighted_sum(weights[0], v[0], heads[0])]
    if given.heads > 1:
        steps.append(_heads(weights, output))
    else:  # one head has no axis of its own
        scores = scores[0]
        weights = weights[0]
    return Solution(steps, {"scores": scores, "weights": weights, "output": output})


def exercise(rng: np.random.Generator) -> Exercise:
    """Two tokens of width 4, so that the square root is whole."""
    q, k = rng.integers(0, 3, (2, 2, 4))
    v = rng.integers(0, 10, (2, 2))
    causal = bool(rng.integers(2))
    question: list[Part] = [Matrix("Q", q), Matrix("K", k), Matrix("V", v)]
    question.append(tr("Find the weights and the output of scaled dot-product attention."))
    question.append(tr("Use the causal mask.") if causal else tr("Use no mask."))
    return Exercise(question, {"q": q, "k": k, "v": v, "causal": causal}, _answers)


def _answers(result: Result) -> Result:
    return {tr("attention weights"): result["weights"], tr("output"): result["output"]}


def _from_sentence(given: Inputs, sentence: Words) -> tuple[Inputs, Step]:
    """The inputs with the queries, keys and values of an untrained layer, and the step that shows how they are made."""
    rng = np.random.default_rng(0)
    x = words.random_embeddings(sentence, _WIDTH, rng) + sinusoids(np.arange(len(sentence)), _WIDTH).round(1)
    w_q, w_k, w_v = rng.integers(-1, 2, (3, _WIDTH, _WIDTH))
    q, k, v = ((x @ w).round(1) for w in (w_q, w_k, w_v))
    parts: list[Part] = [
        tr("Each row of X is a word's embedding plus its positional encoding. Three matrices project it."),
        Formula(r"Q = X W_Q, \quad K = X W_K, \quad V = X W_V"),
        Matrix("X", x, rows=sentence),
        Matrix("W_Q", w_q),
        Matrix("W_K", w_k),
        Matrix("W_V", w_v),
        tr("The embeddings and matrices are random, not trained. The attention weights say nothing about meaning."),
    ]
    return replace(given, q=q, k=k, v=v), Step(tr("From words to vectors"), parts)


def _check(given: Inputs) -> None:
    shapes = {"q": shape_of(given.q), "k": shape_of(given.k), "v": shape_of(given.v)}
    if given.q.shape[1] != given.k.shape[1]:
        problem = tr("A score is the dot product of a query and a key, so q and k need the same number of columns.")
    elif len(given.k) != len(given.v):
        problem = tr("Each key has one value, so k and v need the same number of rows.")
    elif given.causal and len(given.q) > len(given.k):
        problem = tr("Under the causal mask each query needs a key of its own, so q cannot have more rows than k.")
    elif given.q.shape[1] % given.heads or given.v.shape[1] % given.heads:
        problem = tr("The heads share out the columns equally, so their number must divide the number of columns.")
    else:
        return
    raise HornbookError(problem + tr(" Here q is {q}, k is {k} and v is {v}.", **shapes))


def _by_token(name: str, values: Array, marked: list[tuple[int, int]] | None = None, shaded: bool = False) -> Matrix:
    """A matrix with a row for each query and a column for each key."""
    rows = [f"q{number + 1}" for number in range(values.shape[0])]
    columns = [f"k{number + 1}" for number in range(values.shape[1])]
    return Matrix(name, values, rows=rows, columns=columns, marked=marked or (), shaded=shaded)


def _row(values: Array, row: int) -> list[tuple[int, int]]:
    return [(row, column) for column in range(values.shape[1])]


def _queries_keys_and_values(given: Inputs) -> Step:
    parts: list[Part] = [
        tr("Each token asks with its query, is found by its key, and hands over its value."),
        Formula(r"\operatorname{Attention}(Q, K, V) = \operatorname{softmax}\left(\frac{Q K^\top}{\sqrt{d}}\right) V"),
        Matrix("Q", given.q),
        Matrix("K", given.k),
        Matrix("V", given.v),
    ]
    if given.heads > 1:
        parts.append(tr("Each head takes its own share of the columns. The next steps work the first head."))
    elif not given.causal:
        parts.append(tr("This is one head with no mask. For more, set heads to 2 and causal to true."))
    return Step(tr("Queries, keys and values"), parts)


def _scores(q: Array, k: Array, scores: Array) -> Step:
    def worked(i: int, j: int) -> Formula:
        fraction = rf"\frac{{{dot(q[i], k[j])}}}{{\sqrt{{{q.shape[1]}}}}}"
        return Formula(f"s_{{{i + 1},{j + 1}}} = {fraction} = {num(scores[i, j])}")

    frames: list[list[Part]] = [
        [
            Matrix("Q", q, marked=_row(q, i)),
            Matrix("K", k, marked=_row(k, j)),
            _by_token("S", scores, [(i, j)]),
            worked(i, j),
        ]
        for i, j in np.ndindex(scores.shape)
    ]
    parts: list[Part] = [
        tr("A score is large when a query points the same way as a key."),
        tr("Dot products grow with the width d. Dividing by √d keeps the softmax from saturating."),
        Formula(r"s_{i,j} = \frac{q_i \cdot k_j}{\sqrt{d}}"),
        *(worked(len(q) - 1, j) for j in range(len(k))),
        _by_token("S", scores),
        Animation(frames),
    ]
    return Step(tr("The scaled scores"), parts)


def _mask(masked: Array) -> Step:
    hidden = [(int(i), int(j)) for i, j in np.argwhere(np.isinf(masked))]
    parts: list[Part] = [
        tr("A model that predicts the next token must not see it. So the scores of later tokens become -∞."),
        Formula(r"e^{-\infty} = 0"),
        _by_token("S", masked, hidden),
    ]
    return Step(tr("The causal mask"), parts)


def _softmax(scores: Array, weights: Array, sentence: Words | None) -> Step:
    i = len(scores) - 1
    powers = [f"e^{{{num(score)}}}" for score in scores[i]]
    table = _by_token("A", weights, shaded=True)
    parts: list[Part] = [
        tr("The softmax turns each row of scores into weights that add up to 1."),
        Formula(r"a_{i,j} = \frac{\exp(s_{i,j})}{\sum_m \exp(s_{i,m})}"),
        Formula(rf"a_{{{i + 1},1}} = \frac{{{powers[0]}}}{{{' + '.join(powers)}}} = {num(weights[i, 0])}"),
        replace(table, rows=sentence, columns=sentence) if sentence else table,
    ]
    return Step(tr("The attention weights"), parts)


def _weighted_sum(weights: Array, v: Array, output: Array) -> Step:
    parts: list[Part] = [tr("A token's output is the mean of the values, weighted by its attention.")]
    parts.append(Formula(r"o_i = \sum_j a_{i,j} v_j"))
    for i, row in enumerate(weights):
        terms = " + ".join(rf"{factor(weight)} \times {vector(value)}" for weight, value in zip(row, v, strict=True))
        parts.append(Formula(f"o_{{{i + 1}}} = {terms} = {vector(output[i])}"))
    return Step(tr("The weighted sum of the values"), [*parts, Matrix("A V", output)])


def _heads(weights: Array, output: Array) -> Step:
    parts: list[Part] = [
        tr("Each head has weights of its own, so the heads can attend to different tokens."),
        *(_by_token(tr("A of head {number}", number=n), each, shaded=True) for n, each in enumerate(weights, 1)),
        tr("The heads' outputs are set side by side. In a Transformer, a learnt matrix then mixes them."),
        Matrix("Concat(head₁, …)", output),
    ]
    return Step(tr("All the heads"), parts)
