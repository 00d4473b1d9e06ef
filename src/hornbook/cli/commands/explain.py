"""explain."""

from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say
from hornbook.i18n import tr


@app.command()
def explain(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="A system of `hornbook list` or a concept, in English or Chinese.",
            autocompletion=o.model_names,
        ),
    ],
    task: o.Task = None,
    size: o.Size = None,
    tokens: o.Tokens = None,
    set_: o.Set = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="An .html page, with the formula and the diagram drawn.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Explain a system or a concept: the problem, the idea, the formula, a diagram and a command to try.

    Example: hornbook explain lstm --out lstm.html
    """
    from hornbook.explanations import sections

    facts = hornbook.explain(name, task=task, set=o.pairs(set_, size=size, tokens=tokens), out=out)
    if json:
        print_json(facts | {"out": out})
        return
    say(sections.as_text(facts))
    if out:
        say(tr("Wrote {path}", path=out))
