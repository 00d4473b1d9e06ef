"""inspect."""

from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.commands.using import as_input
from hornbook.cli.output import print_json, remark, say
from hornbook.i18n import tr


@app.command()
def inspect(
    run: o.Run,
    input_: Annotated[
        str, Argument(metavar="INPUT", help='One picture, text or position, or a row such as "age=30,sex=female".')
    ],
    out: Annotated[str | None, Option(metavar="FILE", help="An .html page, with pictures and controls.")] = None,
    encoding: o.Encoding = None,
    device: o.Device = None,
    set_: o.Adjust = None,
    json: o.Json = False,
) -> None:
    """Open a trained model on one input, and show how it comes to its prediction.

    Example: hornbook inspect runs/resnet-1 photo.jpg --out page.html
    """
    loaded = hornbook.load(run, device=device).adjust(**o.pairs(set_))
    inspection = hornbook.inspect(loaded, as_input(input_), out=out, encoding=encoding)
    remark(*inspection.notes)
    if json:
        print_json(inspection.to_dict() | {"out": out})
        return
    say(inspection.text())
    say(tr("Wrote {path}", path=out) if out else tr("For a page with pictures, add: --out page.html"))
