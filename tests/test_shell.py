import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.shell import quoted, setting_of


@given(st.text())
def test_a_posix_shell_reads_a_word_back(word):
    assert shlex.split(quoted(word, windows=False)) == [word]


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"runs\gpt-1", r"runs\gpt-1"),
        (r"C:\用户\花", r"C:\用户\花"),
        (r"my runs\gpt-1", r'"my runs\gpt-1"'),
        ("a&b", '"a&b"'),
        ("my runs\\", r'"my runs\\"'),
        ('say "so"', '"say ""so"""'),
        ("", '""'),
    ],
)
def test_windows_takes_double_quotes_and_only_where_they_are_needed(word, typed):
    assert quoted(word, windows=True) == typed


def test_a_variable_is_set_as_each_shell_does_it():
    assert setting_of("A", "b c", windows=False) == "export A='b c'"
    assert setting_of("A", "b c", windows=True) == '$env:A="b c" (in PowerShell) or set "A=b c" (in cmd)'
