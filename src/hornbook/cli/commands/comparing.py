"""compare."""

from time import perf_counter
from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import STARTED, app
from hornbook.cli.output import print_json, print_table, say
from hornbook.cli.wildcards import only_match
from hornbook.i18n import tr


@app.command()
def compare(
    data: Annotated[
        str,
        Argument(
            metavar="DATA",
            callback=only_match,
            help="A file, a folder or a name from `hornbook datasets`. Leave it out for the sample.",
        ),
    ],
    models: o.Models = None,
    task: o.Task = None,
    val: o.Val = None,
    target: o.Target = None,
    group: o.Group = None,
    out: Annotated[str | None, Option(metavar="DIR", help="Where to write. By default runs/compare-N.")] = None,
    time: Annotated[str | None, Option(help="The time for each model, such as 90s or 5m.")] = None,
    epochs: o.Epochs = None,
    steps: o.Steps = None,
    folds: Annotated[int | None, Option(help="Of cross-validation, for tables. By default 5.")] = None,
    size: o.Size = None,
    weights: o.Weights = None,
    tokens: o.Tokens = None,
    device: o.Device = None,
    precision: o.Precision = None,
    seed: o.Seed = 0,
    encoding: o.Encoding = None,
    set_: o.Set = None,
    json: o.Json = False,
) -> None:
    """Compare models, or settings, on the same splits and budget.

    Example: hornbook compare houses.csv linear ridge knn --target price --set k=1,5,25
    """
    from hornbook.verbs.report import trials_table

    result = hornbook.compare(
        data, *(models or ()), task=task, val=val, out=out, time=time, epochs=epochs, steps=steps, folds=folds,
        weights=weights, device=device, precision=precision, seed=seed, encoding=encoding,
        set=o.pairs(set_, size=size, tokens=tokens, target=target, group=group),
    )  # fmt: skip
    if json:
        fields = {"run": result.path, "seconds": round(perf_counter() - STARTED, 2), "report": result.report}
        print_json(fields | {"metric": result.metric, "results": result.results, "baseline": result.baseline.metrics})
        return
    table = trials_table("", [*result.trials, result.baseline], result.metric)
    print_table(table.columns, table.rows)
    say(result.verdict)
    say(tr("Report: {report}", report=result.report.resolve()))
