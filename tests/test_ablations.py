"""The catalogue's ablations parse, and vary one thing. tests/slow/test_ablations_in_full.py runs them."""

import shlex

import pytest
import typer

from hornbook import catalogue
from hornbook.catalogue.ablations import ABLATIONS
from hornbook.cli.app import app
from hornbook.settings import combinations


@pytest.mark.parametrize("ablation", ABLATIONS, ids=lambda ablation: ablation.system)
def test_an_ablation_parses_and_varies_one_thing(ablation, cli):
    cli("--help")  # which gathers the commands
    program, verb, *words = shlex.split(ablation.command)
    assert (program, verb) == ("hornbook", "compare")
    command = typer.main.get_command(app).commands[verb]
    given = command.make_context(verb, words, **app.info.context_settings).params
    models = [given["data"], *(given["models"] or ())]
    settings = dict(setting.split("=") for setting in given["set_"])
    assert ablation.system in models
    assert sum("," in value for value in settings.values()) + (len(models) > 1) == 1
    for model in models:
        declared = catalogue.find(model).recipes[0].load().settings.declared()
        for chosen in combinations(settings, declared):
            for setting, value in chosen.items():
                declared[setting].parse(setting, value)


def test_explain_lists_the_ablation_in_the_chosen_language(cli):
    printed = cli("explain", "ngram", "--lang", "zh").out
    assert "hornbook compare ngram --set order=5" in printed
    assert "平滑对未见过的文本上的得分有什么影响？" in printed
    assert cli("explain", "eliza", "--json").json["ablations"] == []
