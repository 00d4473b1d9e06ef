"""train, auto and resume."""

import os
from time import perf_counter
from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import STARTED, app
from hornbook.cli.output import print_json, print_table, remark, say
from hornbook.cli.wildcards import only_match
from hornbook.i18n import tr
from hornbook.report.text import labelled
from hornbook.shell import joined, quoted


@app.command()
def train(
    model: o.Model,
    data: Annotated[
        str | None,
        Argument(
            metavar="DATA",
            callback=only_match,
            help="A file, a folder or a name from `hornbook datasets`. By default the task's built-in sample.",
        ),
    ] = None,
    task: o.Task = None,
    val: o.Val = None,
    target: o.Target = None,
    group: o.Group = None,
    out: Annotated[str | None, Option(metavar="DIR", help="The run folder. By default runs/MODEL-N.")] = None,
    time: o.Time = None,
    epochs: o.Epochs = None,
    steps: o.Steps = None,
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
    """Train a model, and save it with a report.

    Example: hornbook train gpt book.txt --time 1m
    """
    run = hornbook.train(
        model, data, task=task, val=val, out=out, time=time, epochs=epochs, steps=steps, weights=weights, device=device,
        precision=precision, seed=seed, encoding=encoding, started=STARTED,
        set=o.pairs(set_, size=size, tokens=tokens, target=target, group=group),
    )  # fmt: skip
    _print_result(run, json)


@app.command()
def auto(
    data: Annotated[
        str, Argument(metavar="DATA", callback=only_match, help="A file, a folder or a name from `hornbook datasets`.")
    ],
    task: o.Task = None,
    val: o.Val = None,
    target: o.Target = None,
    group: o.Group = None,
    out: Annotated[str | None, Option(metavar="DIR", help="The run folder. By default runs/auto-N.")] = None,
    time: o.Time = "1m",
    weights: o.Weights = None,
    device: o.Device = None,
    seed: o.Seed = 0,
    encoding: o.Encoding = None,
    set_: o.Set = None,
    json: o.Json = False,
) -> None:
    """Find a good model for your data, and save it with a report.

    Example: hornbook auto houses.csv --target price --time 1m
    """
    run = hornbook.auto(
        data, task=task, val=val, out=out, time=time, weights=weights, device=device, seed=seed, encoding=encoding,
        set=o.pairs(set_, target=target, group=group), started=STARTED,
    )  # fmt: skip
    _print_result(run, json)


@app.command()
def resume(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder.", callback=o.not_a_model)],
    time: o.Time = None,
    epochs: o.Epochs = None,
    steps: o.Steps = None,
    data: Annotated[str | None, Option(metavar="PATH", help="The run's data, if it has moved.")] = None,
    val: Annotated[str | None, Option(metavar="PATH", help="Its validation data, if that has moved.")] = None,
    device: o.Device = None,
    precision: o.Precision = None,
    json: o.Json = False,
) -> None:
    """Go on after a stop, or extend a finished run.

    Example: hornbook resume runs/gpt-1 --time 5m
    """
    resumed = hornbook.resume(
        run,
        time=time,
        epochs=epochs,
        steps=steps,
        data=data,
        val=val,
        device=device,
        precision=precision,
        started=STARTED,
    )
    _print_result(resumed, json)


def _print_result(run: "hornbook.Run", json: bool) -> None:
    from hornbook.verbs.report import weakness

    if os.environ.get("RANK", "0") != "0":  # under torchrun, the first process speaks for all
        return
    if warning := weakness(run.record, run.task):
        remark(warning)
    if json:
        seconds = round(perf_counter() - STARTED, 2)
        print_json(
            {
                "run": run.path,
                "seconds": seconds,
                "metrics": run.metrics,
                "scored": run.record.data.get("scored", 1.0),
                "baseline": run.record.baseline,
                "report": run.report,
            }
            | ({"model": run.record.model, "verdict": run.record.auto["verdict"]} if run.record.auto else {})
        )
        return
    baseline = labelled(run.record.baseline)
    rows = [[name, score, baseline.get(name)] for name, score in labelled(run.metrics).items()]
    print_table(
        [tr("metric"), run.record.model, tr("baseline: {baseline_name}", baseline_name=tr(run.task.baseline_name))],
        rows,
    )
    say(tr("Run:    {path}\nReport: {report}", path=quoted(run.path), report=run.report.resolve()))
    if command := next_command(run):
        remark(tr("To use it: {command}", command=command))


def next_command(run: "hornbook.Run") -> str | None:
    """The command that uses a trained model."""
    from hornbook.tasks.common.task import Generates, Predicts

    if "game" in run.task.schema:
        return joined(["hornbook", "play", run.task.schema["game"], "human", run.path])
    if run.record.task in ("chat", "preference"):
        return joined(["hornbook", "chat", run.path])
    if run.record.task == "illustrate":
        return joined(["hornbook", "generate", run.path, "--prompt", "TEXT"])
    if isinstance(run.task, Generates):
        return joined(["hornbook", "generate", run.path])
    if isinstance(run.task, Predicts):
        return joined(["hornbook", "predict", run.path, "INPUT"])
    return None
