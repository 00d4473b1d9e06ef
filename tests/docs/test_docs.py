import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer

import hornbook
from hornbook import catalogue, models
from hornbook.cli.app import app

ROOT = Path(__file__).parent.parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
COMMANDS = sorted(
    {line for page in PAGES for line in re.findall(r"^hornbook (.*)", page.read_text("utf-8"), re.MULTILINE)}
)


def test_the_catalogue_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "catalogue.py"))["page"]()
    assert (ROOT / "docs" / "reference" / "catalogue.md").read_text("utf-8").strip() == page, "run: make catalogue"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_python_names_exist(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+|LICENSE)[)#]", text):
        assert (page.parent / link).exists(), link
    for name in re.findall(r"\bhornbook\.(\w+)\(", text):
        assert hasattr(hornbook, name)
    text = re.sub(r"(?ms)^```py\n.*?^```", "", text)  # new code, which test_adding_a_model.py runs
    for module, names in re.findall(r"^from (hornbook[\w.]*) import ([\w, ]+)", text, re.MULTILINE):
        for name in names.replace(",", " ").split():
            assert hasattr(__import__(module, fromlist=[name]), name)


def test_every_exported_model_imports():
    assert all(getattr(models, name) for name in models.__all__)


def test_every_command_means_the_same_in_bash_cmd_and_powershell():
    """cmd would drop the caret of 2^20, and knows no single quotes."""
    for line in COMMANDS:
        command = line.partition(" #")[0]
        assert not re.search("[$%`“”]", command), line
        assert not re.search(r"['^&|<>;(){}@\\]", re.sub('"[^"]*"', "", command)), line


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_has_only_options_and_settings_that_exist(cli, line):
    cli("--help")  # which gathers the commands
    line = re.sub(r" --lang \w+", "", line)  # the program takes it before the parser sees it
    words, command = shlex.split(line, comments=True), typer.main.get_command(app)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context("hornbook", words, **app.info.context_settings).params
    for model in given.get("models") or filter(None, [given.get("model")]):
        assert catalogue.find(model).recipes
    if command.name == "train":
        known = {
            name for recipe in catalogue.find(given["model"]).recipes for name in recipe.load().settings.declared()
        }
        assert {setting.partition("=")[0] for setting in given["set_"] or ()} <= known
