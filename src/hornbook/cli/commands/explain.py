"""explain."""

from typing import Any

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, print_table, say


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
    say(f"Paper:  {facts['paper']}\nSource: {facts['source']}\nTasks:  {', '.join(facts['tasks'])}")
    for command in facts.get("commands", []):
        say(f"Try:    {command}")
    if settings := facts.get("settings"):
        say("\nSettings for --set, with their values on the built-in sample:\n")
        print_table(["setting", "value", "meaning"], ([row["name"], row["value"], _meaning(row)] for row in settings))
    if layers := facts.get("layers"):
        say(f"\nLayers, for an input of {facts['input']}:\n")
        columns = [name for name in layers[0] if any(layer[name] is not None for layer in layers)]
        print_table([name.replace("_", " ") for name in columns], ([row[name] for name in columns] for row in layers))
        say(f"\n{facts['parameters']:,} parameters, {facts['flops']:,} FLOPs")


def _meaning(setting: dict[str, Any]) -> str:
    choices = ", ".join(setting["choices"])
    return f"{setting['help']} ({choices})" if choices else setting["help"]
