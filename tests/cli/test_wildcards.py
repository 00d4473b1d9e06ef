from pathlib import Path

import pytest

from hornbook.cli.wildcards import expanded


@pytest.fixture(autouse=True)
def files():
    Path("新 [1]").mkdir()
    for name in ("b.txt", "C.txt", "whys", "新 [1]/1.png", "新 [1]/2.png"):
        Path(name).write_text("nefti", "utf-8")


def test_a_pattern_becomes_its_files_in_order():
    assert expanded(["*.txt", "新 [1]/?.*"]) == ["C.txt", "b.txt", *(str(Path("新 [1]", f"{n}.png")) for n in (1, 2))]


@pytest.mark.parametrize("text", ["*", "why?", "w*", "2*3.5", "and/or?", "*.csv"])
def test_a_text_stays_a_text(text):
    assert expanded([text]) == [text]


def test_a_command_expands_only_the_arguments_that_name_files(cli):
    assert cli("translate", "*.txt").out == cli("translate", "C.txt", "b.txt").out
    assert "matches 2 files, such as C.txt, b.txt" in cli("preview", "*.txt").error
    assert "X = 6" in cli("query", "family", "X is 2*3").out
