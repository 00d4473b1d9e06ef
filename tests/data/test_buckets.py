import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hornbook.data.buckets import Buckets, Ragged, by_length

lengths = st.lists(st.integers(0, 50), min_size=1, max_size=60)


@given(lengths, st.integers(1, 20), st.integers(0, 3))
def test_an_epoch_holds_each_item_once_whatever_came_before(sizes, batch_size, epoch):
    buckets = Buckets(sizes, batch_size, seed=1)
    steps = range(epoch * buckets.per_epoch, (epoch + 1) * buckets.per_epoch)
    batches = [buckets.items(step).tolist() for step in steps]
    assert sorted(item for batch in batches for item in batch) == list(range(len(sizes)))
    assert all(0 < len(batch) <= batch_size for batch in batches)
    assert batches[-1] == Buckets(sizes, batch_size, seed=1).items(steps[-1]).tolist()


def test_batches_hold_little_padding_and_change_each_epoch():
    sizes = np.random.default_rng(0).integers(1, 60, 2000)
    buckets = Buckets(sizes, 20, seed=0)
    first, second = ([buckets.items(epoch * 100 + step) for step in range(100)] for epoch in (0, 1))
    assert sum(20 * sizes[batch].max() for batch in first) < 1.15 * sizes.sum()
    assert len({frozenset(batch) for batch in first + second}) > 190


@given(lengths, st.integers(1, 100))
def test_scoring_takes_each_item_once_within_the_limit(sizes, most):
    batches = list(by_length(sizes, most))
    assert sorted(np.concatenate(batches)) == list(range(len(sizes)))
    assert all(len(batch) == 1 or len(batch) * max(sizes[item] for item in batch) <= most for batch in batches)


def test_padding():
    padded, sizes = Ragged.of([[1, 2], [], [3, 4, 5], [6]]).padded(np.array([3, 1, 0]), fill=-1)
    assert (padded.tolist(), sizes.tolist()) == ([[6, -1], [-1, -1], [1, 2]], [1, 0, 2])
