"""preview."""

from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, print_table, say
from hornbook.cli.wildcards import only_match
from hornbook.i18n import tr


@app.command()
def preview(
    data: Annotated[
        str | None,
        Argument(metavar="DATA", callback=only_match, help="A file, a folder or a name from `hornbook datasets`."),
    ] = None,
    model: Annotated[str | None, Option(help="The system whose reader to use. By default one that suits DATA.")] = None,
    task: o.Task = None,
    val: o.Val = None,
    target: o.Target = None,
    group: o.Group = None,
    out: Annotated[str | None, Option(metavar="FILE", help="An .html page, with the pictures.")] = None,
    seed: o.Seed = 0,
    encoding: o.Encoding = None,
    set_: o.Set = None,
    json: o.Json = False,
) -> None:
    """See how data is read and split, and which systems suit it.

    Example: hornbook preview houses.csv --target price
    """
    from hornbook.report.page import Table

    settings = o.pairs(set_, target=target, group=group)
    found = hornbook.preview(data, model=model, task=task, val=val, out=out, seed=seed, encoding=encoding, set=settings)
    if json:
        print_json(found.to_dict() | {"out": out})
        return
    say(found.summary, end="\n\n")
    for section in found.sections:
        if isinstance(section, Table):
            print_table(section.columns, section.rows)
            say()
    say("\n".join([*found.notes, *found.skipped]))
    names = dict.fromkeys(system["model"] for system in found.systems)
    say(tr("These systems suit it: {names}.", names=", ".join(names)))
    if found.columns and found.target is None:
        say(tr("To predict a column, add: --target COLUMN"))
    say(tr("Wrote {path}", path=out) if out else tr("For a page with pictures, add: --out page.html"))
