"""tests/windows gives these commands to the real cmd and PowerShell."""

from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook import shell
from hornbook.verbs.sources import command_line, without_folders

WORDS = st.lists(st.sampled_from([*"ab \\\"'%$`“”{}\n-", "{U+0024}", "{U+}", "花"])).map("".join)


@pytest.mark.parametrize("windows", [False, True])
@given(words=st.lists(WORDS))
def test_words_are_read_back_as_they_were(windows, words):
    with patch.object(shell, "WINDOWS", windows):
        assert [shell.unescaped(argument) for argument in shell.split(shell.joined(words))] == words


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"runs\gpt-1", r"runs\gpt-1"),
        (r"C:\用户\花", r"C:\用户\花"),
        ("--top-k", "--top-k"),
        (r"my runs\gpt-1", r'"my runs\gpt-1"'),
        ("a&b", '"a&b"'),
        ("k=1,5", '"k=1,5"'),
        ("@home", '"@home"'),
        ("-a.b", '"-a.b"'),
        ("$5 or 5%", '"{U+0024}5 or 5{U+0025}"'),
        ("他说“好”", '"他说{U+201C}好{U+201D}"'),
        ("my runs\\", '"my runs{U+005C}"'),
    ],
)
def test_windows_takes_double_quotes_and_only_where_they_are_needed(word, typed, monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", True)
    assert shell.quoted(word) == typed


def test_a_text_that_starts_with_a_hyphen_stays_a_text(cli):
    command = command_line(["translate", "--nefti"], {"json": True, "encoding": None}, {})
    assert command == "hornbook translate --json -- --nefti"
    assert "nefti" in str(cli(*shell.split(command)[1:]).json)


def test_a_variable_is_set_as_each_shell_does_it(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", False)
    assert shell.setting_of("A", "b c") == "export A='b c'"
    monkeypatch.setattr(shell, "WINDOWS", True)
    assert shell.setting_of("A", "b c") == '$env:A="b c" (in PowerShell) or set "A=b c" (in cmd)'


@pytest.mark.parametrize("windows", [False, True])
def test_a_saved_command_does_not_tell_a_folder_whose_name_it_escapes(windows, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", windows)
    data = tmp_path_factory.mktemp("home") / "O'Brien $" / "book.txt"
    data.parent.mkdir()
    data.touch()
    command = without_folders(command_line(["train", "gpt", data], {}, {}), [data])
    assert shell.split(command) == ["hornbook", "train", "gpt", "book.txt"]
