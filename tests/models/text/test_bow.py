import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from hornbook.models.text.bow import BagOfWords
from hornbook.models.text.one_hot import bag_of_words

documents = st.lists(st.lists(st.sampled_from("abcd"), max_size=8), min_size=1, max_size=6)


@pytest.mark.parametrize(
    ("weighting", "peer", "options"),
    [
        ("count", CountVectorizer, {}),
        ("one-hot", CountVectorizer, {"binary": True}),
        ("tfidf", TfidfVectorizer, {"sublinear_tf": True}),
    ],
)
@given(train=documents.filter(any), new=documents)
def test_features_equal_scikit_learns(weighting, peer, options, train, new):
    ours = BagOfWords(3, weighting).fit(train)
    theirs = peer(ngram_range=(1, 3), token_pattern=r"\w", **options).fit(map(" ".join, train))
    order = [ours.vocabulary_.index(gram) for gram in theirs.get_feature_names_out()]
    assert len(order) == len(ours.vocabulary_)
    np.testing.assert_allclose(ours.transform(new).toarray()[:, order], theirs.transform(map(" ".join, new)).toarray())


def test_the_ratio_is_that_of_the_two_classes_smoothed_frequencies():
    bag = BagOfWords(weighting="ratio").fit([["the", "good"], ["the", "good"], ["the", "bad"]], [1, 1, 0])
    assert bag.vocabulary_ == ["the", "good", "bad"]
    np.testing.assert_allclose(bag.scale_, np.abs(np.log(np.array([3, 3, 1]) / 7 / (np.array([2, 1, 2]) / 5))))


@given(documents)
def test_the_sparse_counts_equal_the_sum_of_one_hot_vectors(texts):
    bag = BagOfWords().fit([["a", "b", "c"]])
    expected = [bag_of_words(tokens, bag.vocabulary_) for tokens in texts]
    np.testing.assert_array_equal(bag.transform(texts).toarray(), expected)
