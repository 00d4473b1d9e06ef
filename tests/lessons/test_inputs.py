import numpy as np
import pytest
from PIL import Image

from hornbook import HornbookError
from hornbook.lessons.inputs import parse_matrix
from hornbook.lessons.pictures import read_picture


@pytest.mark.parametrize(
    "text",
    [
        "1 -2; 0.5 4",
        "1,-2;1/2,4;",
        "[[1, -2], [50%, 4]]",
        "(1, -2) (.5, 4)",
        "１，－２；０.５，４",
        "1、−2; 5e-1、+4",
        "1\t-2\r\n0.5\t4\r\n",
        "'1 -2; 0.5 4'",
    ],
)
def test_a_matrix_as_people_type_it(text):
    assert parse_matrix("m", text).tolist() == [[1, -2], [0.5, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2; 3", "row 2 has 1"),
        ("0,5 0,5", "decimal point"),
        ("1,,2", "not a number"),
        ("1/0", "not a number"),
        ("2²", "not a number"),
        ("nan", "not a number"),
        ("1e999", "must be from"),
        (" ; ", "empty"),
    ],
)
def test_what_is_no_matrix_is_refused(text, message):
    with pytest.raises(HornbookError, match=message):
        parse_matrix("m", text)


def test_a_picture_is_shrunk_and_a_damaged_one_is_named(tmp_path):
    Image.fromarray(np.zeros((40, 80), np.uint8)).save("猫.png")
    assert read_picture("猫.png", 20).shape == (10, 20, 3)
    (tmp_path / "bad.png").write_text("no picture")
    with pytest.raises(HornbookError, match=r"bad\.png"):
        read_picture("bad.png", 20)
