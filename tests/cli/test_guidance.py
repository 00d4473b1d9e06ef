"""The help, the next steps, and the cures for mistakes that depend on the user's files."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import typer

import hornbook
from hornbook import shell
from hornbook.cli.app import app
from hornbook.cli.commands.training import next_command

SAVED = Path(__file__).parent.parent / "verbs" / "format-1"


@pytest.fixture
def table():
    Path("my rows.csv").write_text("\n".join(["x,kind", *(f"{row},{'ab'[row % 2]}" for row in range(40))]))
    return "my rows.csv"


def test_the_help_lists_each_verb_once_in_a_section(cli):
    sections = cli("--help").out.split("\nCommands ")[1:]
    listed = [verb for section in sections for verb in re.findall(r"(?m)^  (\w+) +\w", section)]
    assert len(sections) > 1
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)


def test_every_verb_takes_json_and_describes_each_parameter(cli):
    cli("--help")  # imports the commands
    verbs = dict(typer.main.get_command(app).commands)
    for verb in [*verbs.pop("face").commands.values(), *verbs.values()]:
        assert any("--json" in param.opts for param in verb.params), verb.name
        assert all(param.help for param in verb.params), verb.name


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_help_shows_no_types_of_python(cli, lang):
    text = cli("compare", "--help", "--lang", lang).out
    assert "[OPTIONS] DATA [MODEL]..." in text
    assert "--time TIME " in text
    assert "<" not in text


@pytest.mark.parametrize(("words", "same"), [("help", "--help"), ("help train", "train -h"), ("version", "--version")])
def test_help_and_version_may_be_typed_as_verbs(cli, words, same):
    assert cli(*words.split()) == cli(*same.split())


def test_training_ends_with_a_command_that_uses_the_run(cli, book, blank_plots):
    last = cli("train", "ngram", book, "--out", "my run").err.splitlines()[-1]
    _, *arguments = shell.split(last.removeprefix("To use it: "))
    assert arguments == ["generate", "my run"]
    assert cli(*arguments, "-n", 3).status == 0


@pytest.mark.parametrize(
    ("run", "command"),
    [
        ("ridge", r"predict \S+ INPUT"),
        ("gpt-chat", r"chat \S+"),
        ("text-gan", r"generate \S+ --prompt TEXT"),
        ("alphago-zero", r"play \S+ human \S+"),
    ],
)
def test_the_next_command_suits_the_task(run, command):
    assert re.fullmatch(f"hornbook {command}", next_command(hornbook.load(shutil.copytree(SAVED / run, run))))


@pytest.mark.parametrize(
    ("is_under_uv", "place", "advice"),
    [(True, "bin/hornbook", "`uv run`"), (False, None, "not on your PATH"), (False, "bin/hornbook", "")],
)
def test_a_person_is_told_how_to_start_a_printed_command(cli, monkeypatch, is_under_uv, place, advice):
    monkeypatch.delenv("UV_RUN_RECURSION_DEPTH", raising=False)
    if is_under_uv:
        monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    monkeypatch.setattr(shutil, "which", lambda name: place)
    assert cli("datasets").err == ""  # a program is reading
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    told = cli("datasets").err
    assert advice in told
    assert ("as you did this time" in told) == bool(advice)
    assert "as you did this time" not in cli("--version").err + cli("list").err


def test_a_name_with_a_space_is_given_its_quotes(cli, table):
    for words in (["train", "knn"], ["predict", SAVED / "knn"]):
        assert cli(*words, *table.split()).error.endswith(shell.quoted(table))


def test_a_run_is_found_in_its_folder_and_after_its_input(cli, table):
    run = shutil.copytree(SAVED / "ridge", Path("runs/ridge-1"))
    assert cli("predict", "ridge-1", table).error.endswith(f"Did you mean {run}?")
    assert cli("evaluate", "runs/ridge-2").error.endswith(f"Did you mean {run}?")
    assert cli("predict", table, run).error.endswith(shell.joined(["hornbook", "predict", run, table]))


def test_python_and_so_a_server_suggest_no_names_of_files(table):
    with pytest.raises(hornbook.HornbookError, match=r"^my rows: no such file or folder\.$"):
        hornbook.train("knn", "my rows")


def test_the_preview_of_a_table_asks_for_a_target_only_if_it_has_none(cli, table):
    assert "--target COLUMN" in cli("preview", table).out
    assert "--target COLUMN" not in cli("preview", table, "--target", "kind").out


def test_inspect_says_how_to_write_one_row(cli, table, blank_plots):
    cli("train", "naive-bayes", table, "--target", "kind", "--out", "run")
    assert "COLUMN=VALUE" in cli("inspect", "run", table).error
    assert cli("inspect", "run", "x=3").status == 0
