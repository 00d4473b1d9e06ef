import pytest

from hornbook import HornbookError
from hornbook.engine.budget import Budget, parse_seconds


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), (2.5, 2.5), ("1.5m", 90), ("1h 30M", 5400), ("2 min", 120)])
def test_times_as_people_type_them(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5s", "0", "5ms", "1:30", "nan", "1,5m"])
def test_other_times_are_refused(text):
    with pytest.raises(HornbookError, match="Write it like"):
        parse_seconds(text)


def test_a_recipe_only_fills_what_the_user_left_open():
    assert Budget().fitted(3, 9) == Budget(epochs=3)
    assert Budget(seconds=5).fitted(3, 9) == Budget(seconds=5, epochs=9)
    assert Budget(steps=4).fitted(3, 9) == Budget(steps=4)
