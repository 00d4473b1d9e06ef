"""A bag of words: a text is the sum of its words' one-hot vectors, so their order is lost.

Harris, "Distributional Structure", 1954. N-grams, counted as words of their own, bring back the order that
matters most, as in `not good`. A linear classifier then gives each feature one weight for each class.

The weighting `ratio` scales each feature by how unevenly the classes use it, as in Wang and Manning, "Baselines and
Bigrams", 2012. They fit each class against the rest. Here the scale is the range of the feature's log frequency over
the classes, which for two is their log-count ratio, so that one softmax serves any number. Where a text has
several labels, it is the largest ratio of any label against the rest.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import normalize

from hornbook.errors import EstimatorError
from hornbook.i18n import tr
from hornbook.models.tables.estimators.checks import check_choice, check_count
from hornbook.models.tables.estimators.logistic import LogisticRegression
from hornbook.models.tables.estimators.naive_bayes import MultinomialNB

Documents = Sequence[Sequence[str]]


class BagOfWords(TransformerMixin, BaseEstimator):
    """Turns lists of tokens into a sparse document-term matrix, with a column for each n-gram.

    Args:
        ngrams: The length of the longest n-gram that is a feature. With 1, the features are single words.
        weighting: "count" for how often a feature occurs, "one-hot" for whether it does, "tfidf" for TF-IDF with a
            logarithmic term frequency, or "ratio" for the log-count ratio. The last two give rows of length 1.
        min_count: An n-gram that occurs less often than this is left out.
        max_vocab: The most n-grams to keep.

    Attributes:
        vocabulary_: The n-gram of each column, the commonest first.
        scale_: The factor of each column: its inverse document frequency, its log-count ratio, or else 1.

    Example:
        >>> from hornbook.models import BagOfWords
        >>> bag = BagOfWords().fit([["good", "good", "film"], ["bad", "film"]])
        >>> bag.vocabulary_
        ['good', 'film', 'bad']
        >>> bag.transform([["bad", "bad", "good"]]).toarray()
        array([[1., 0., 2.]])
    """

    def __init__(
        self, ngrams: int = 1, weighting: str = "count", min_count: int = 1, max_vocab: int | None = None
    ) -> None:
        self.ngrams = ngrams
        self.weighting = weighting
        self.min_count = min_count
        self.max_vocab = max_vocab

    def _ngrams(self, tokens: Sequence[str]) -> Iterator[str]:
        for n in range(1, self.ngrams + 1):
            shifted = [tokens[start:] for start in range(n)]
            yield from map(" ".join, zip(*shifted, strict=False))

    def fit(self, X: Documents, y: Any = None) -> Self:
        """Learn the vocabulary from the documents `X`. Only the weighting "ratio" needs their classes `y`."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Documents, y: Any = None) -> Any:
        """The same as `fit` and then `transform`."""
        check_count("ngrams", self.ngrams)
        check_choice("weighting", self.weighting, ("one-hot", "count", "tfidf", "ratio"))
        seen = Counter(itertools.chain.from_iterable(map(self._ngrams, X)))
        self.vocabulary_ = [gram for gram, count in seen.most_common(self.max_vocab) if count >= self.min_count]
        if not self.vocabulary_:
            raise EstimatorError(
                tr(
                    "No word occurs {min_count:,} times. Give more text, or a lower min_count.",
                    min_count=self.min_count,
                )
            )
        counts = self._counts(X)
        self.scale_ = np.ones(counts.shape[1])
        if self.weighting == "tfidf":
            document_frequency = counts.sign().sum(0)
            self.scale_ = 1 + np.log((1 + len(X)) / (1 + document_frequency))
        elif self.weighting == "ratio" and np.ndim(y) == 2:
            self.scale_ = _largest_ratios(counts.sign(), np.asarray(y))
        elif self.weighting == "ratio":
            log_frequency = MultinomialNB().fit(counts.sign(), y).feature_log_prob_  # (classes, features)
            self.scale_ = log_frequency.max(0) - log_frequency.min(0)
        return self._weighted(counts)

    def transform(self, X: Documents) -> Any:
        """The sparse matrix (documents, features). N-grams outside the vocabulary are ignored."""
        return self._weighted(self._counts(X))

    def _counts(self, X: Documents) -> Any:
        """Each n-gram of a document adds 1 to its own column of the document's row."""
        column = {gram: index for index, gram in enumerate(self.vocabulary_)}
        rows = [[index for index in map(column.get, self._ngrams(tokens)) if index is not None] for tokens in X]
        columns = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
        bounds = np.cumsum([0, *map(len, rows)])
        counts = sparse.csr_array((np.ones(len(columns)), columns, bounds), shape=(len(X), len(column)))
        counts.sum_duplicates()
        return counts

    def _weighted(self, counts: Any) -> Any:
        if self.weighting == "tfidf":
            counts.data = 1 + np.log(counts.data)
        elif self.weighting != "count":
            counts.data = np.sign(counts.data)
        counts.data *= self.scale_[counts.indices]
        return normalize(counts) if self.weighting in ("tfidf", "ratio") else counts


def _largest_ratios(occurs: Any, multi_hot: Any) -> Any:
    """For each feature, the largest size of its log-count ratio between the documents with a label and the rest."""
    largest = np.zeros(occurs.shape[1])
    for has_label in multi_hot.T:
        largest = np.maximum(largest, np.ptp(MultinomialNB().fit(occurs, has_label).feature_log_prob_, axis=0))
    return largest


def linear_on_words(C: float = 1.0, class_weight: str | None = None, **bag: Any) -> Pipeline:
    """A bag of words under logistic regression. `bag` holds the arguments of `BagOfWords`."""
    return make_pipeline(BagOfWords(**bag), LogisticRegression(C=C, class_weight=class_weight))


def bayes_on_words(smoothing: float = 1.0, **bag: Any) -> Pipeline:
    """A bag of words under multinomial naive Bayes, with additive `smoothing`."""
    return make_pipeline(BagOfWords(**bag), MultinomialNB(alpha=smoothing))
