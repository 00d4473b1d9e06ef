import numpy as np
import pytest

from hornbook.report.tables import Column


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([1.0, 0.8, np.float64(2 / 3), 0.005], ["1.0000", "0.8000", "0.6667", "0.0050"]),
        ([16.8, 100.0, 999.97, 12345.6, 7000], ["16.80", "100.0", "1000", "12,346", "7,000"]),
        ([-0.0, 0.001234, -4e-6, float("inf"), None, "diverged"], ["0", "0.00123", "-4e-06", "inf", "–", "diverged"]),
    ],
)
def test_numbers_keep_three_digits_or_more(values, cells):
    assert Column.of("x", values) == ("x", "number", cells)


@pytest.mark.parametrize(
    ("values", "kind"),
    [([], "word"), (["007", "猫" * 8], "word"), (["猫" * 20, "a", "b"], "phrase"), (["猫" * 20], "prose")],
)
def test_text_is_given_room_by_its_breadth(values, kind):
    assert Column.of("x", values).kind == kind
