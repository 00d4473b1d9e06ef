"""runs."""

from typing import Annotated, Any

from typer import Argument, Option

from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, print_table, remark, say
from hornbook.cli.wildcards import expanded
from hornbook.i18n import tr
from hornbook.report.keys import with_term
from hornbook.report.text import megabytes, shown


@app.command()
def runs(
    folders: Annotated[
        list[str] | None,
        Argument(
            metavar="FOLDER", callback=expanded, help="Where to look for runs, by default here. Two runs are compared."
        ),
    ] = None,
    model: Annotated[str | None, Option(help="Only the runs of this model.")] = None,
    task: Annotated[str | None, Option(help="Only the runs of this task.")] = None,
    status: Annotated[str | None, Option(help="finished, training, stopped, failed or damaged.")] = None,
    data: Annotated[str | None, Option(metavar="TEXT", help="Only those whose data has this in its name.")] = None,
    sort: Annotated[str | None, Option(metavar="METRIC", help="The best first. By default the newest first.")] = None,
    prune: Annotated[
        bool, Option("--prune", help="Delete the checkpoints of finished runs, which then cannot be resumed.")
    ] = False,
    json: o.Json = False,
) -> None:
    """List your runs, compare two with their settings, or free their checkpoints.

    Example: hornbook runs --task classify --sort accuracy
    """
    from hornbook.verbs import runs as verb

    result = verb.runs(*folders or (), model=model, task=task, status=status, data=data, sort=sort, prune=prune)
    if json:
        print_json(result)
        return
    if "comparison" in result:
        _print_comparison(folders or [], result["comparison"])
        say("\n" + verb.verdict_on_validation(result["comparison"]))
    elif not result["runs"]:
        say(tr("No runs were found."))
    else:
        names = [tr("run"), tr("model"), tr("task"), tr("data"), tr("status"), tr("changed"), tr("size"), tr("score")]
        print_table(names, (_row(each, verb.status_in_words(each["status"]), sort) for each in result["runs"]))
    remark(*(each["problem"] for each in result["runs"] if each["problem"]))
    if prune:
        count = sum(each["pruned"] for each in result["runs"])
        say(
            "\n"
            + tr("Checkpoints deleted: {count:,}, which frees {size}.", count=count, size=megabytes(result["freed"]))
        )
        say(tr("Only finished runs are pruned. A pruned run works as before, but cannot be resumed."))


def _row(summary: dict[str, Any], status: str, metric: str | None) -> list[object]:
    metrics = summary["metrics"]
    metric = metric if metric in metrics else next(iter(metrics), None)
    score = metric and f"{with_term(metric)} {shown(metrics[metric])}"
    changed = (summary["modified"] or "")[:16].replace("T", " ")
    names = [summary[name] for name in ("run", "model", "task", "data")]
    return [*names, status, changed, megabytes(summary["bytes"]), score]


def _print_comparison(names: list[str], comparison: dict[str, Any]) -> None:
    """The settings that differ come first, and are marked."""
    metrics = [["", with_term(name), *pair] for name, pair in comparison["metrics"].items()]
    settings = [
        ["" if one == other else "*", name, one, other] for name, (one, other) in comparison["settings"].items()
    ]
    settings.sort(key=lambda row: not row[0])
    print_table(["", tr("metric"), *names], [*metrics, ["", "", "", ""], ["", tr("setting"), *names], *settings])
