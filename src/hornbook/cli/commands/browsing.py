"""list."""

from typing import Annotated

from typer import Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, print_table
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
