"""list and explain."""

from typing import Annotated, Any

from typer import Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, print_table, say
from hornbook.i18n import tr


@app.command("list")
def list_(
    task: Annotated[str | None, Option(help="Only the systems that do this task.")] = None, json: o.Json = False
) -> None:
    """Show the catalogue, by year.

    Example: hornbook list --task language-model
    """
    models = hornbook.list(task)
    if json:
        print_json({"models": models})
    else:
        rows = ([model["name"], str(model["year"]), ", ".join(model["tasks"]), model["summary"]] for model in models)
        print_table([tr("name"), tr("year"), tr("tasks"), tr("idea")], rows)


@app.command()
def explain(
    model: o.Model,
    task: o.Task = None,
    size: o.Size = None,
    tokens: o.Tokens = None,
    set_: o.Set = None,
    json: o.Json = False,
) -> None:
    """Show a system's idea, paper, settings and layers.

    Example: hornbook explain gpt --size paper
    """
    facts = hornbook.explain(model, task=task, set=o.pairs(set_, size=size, tokens=tokens))
    if json:
        print_json(facts)
    else:
        _print_explanation(facts)


def _print_explanation(facts: dict[str, Any]) -> None:
    say(f"{facts['name']} ({facts['year']}): {facts['summary']}\n\n{facts['idea']}\n")
    say(
        tr(
            "Paper:  {paper}\nSource: {source}\nTasks:  {tasks}",
            paper=facts["paper"],
            source=facts["source"],
            tasks=", ".join(facts["tasks"]),
        )
    )
    for command in facts.get("commands", []):
        say(tr("Try:    {command}", command=command))
    if settings := facts.get("settings"):
        say(tr("\nSettings for --set, with their values on the built-in sample:\n"))
        print_table(
            [tr("setting"), tr("value"), tr("meaning")],
            ([row["name"], row["value"], _meaning(row)] for row in settings),
        )
    if layers := facts.get("layers"):
        say(tr("\nLayers, for an input of {input}:\n", input=facts["input"]))
        columns = [name for name in layers[0] if any(layer[name] is not None for layer in layers)]
        print_table([name.replace("_", " ") for name in columns], ([row[name] for name in columns] for row in layers))
        say(tr("\n{parameters:,} parameters, {flops:,} FLOPs", parameters=facts["parameters"], flops=facts["flops"]))


def _meaning(setting: dict[str, Any]) -> str:
    choices = ", ".join(setting["choices"])
    return f"{setting['help']} ({choices})" if choices else setting["help"]
