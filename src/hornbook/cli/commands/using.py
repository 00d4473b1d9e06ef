"""evaluate, predict, generate and export."""

import re
from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Argument, Option

import hornbook
from hornbook.cli import options as o
from hornbook.cli.app import STARTED, app
from hornbook.cli.output import print_json, print_table, remark, say
from hornbook.cli.wildcards import expanded, only_match
from hornbook.data.folders import is_on_disk
from hornbook.i18n import tr
from hornbook.report.keys import with_term
from hornbook.report.text import labelled, tr_counted

_MOST_NUMBERS = 6
_MOST_CLASSES = 3
_FILE_NAME = re.compile(r"(?!.*://)[^\s=]+\.(txt|csv|tsv|jsonl?|xlsx|parquet|conllu)", re.IGNORECASE)
"""An input like this is a file even if there is none, so that a mistyped name is not scored as a text."""

Detector = Annotated[str | None, Option(metavar="RUN", help="For cpm: the detector that finds each person.")]


@app.command()
def evaluate(
    run: o.Run,
    data: Annotated[
        str | None, Argument(metavar="DATA", callback=only_match, help="By default the run's validation set.")
    ] = None,
    detector: Detector = None,
    encoding: o.Encoding = None,
    device: o.Device = None,
    set_: o.Adjust = None,
    json: o.Json = False,
) -> None:
    """Score a run on data.

    Example: hornbook evaluate runs/gpt-1 other-book.txt
    """
    loaded = hornbook.load(run, device=device).with_detector(detector).adjust(**o.pairs(set_))
    read = loaded.read(data, encoding)
    metrics = loaded.evaluate(read, quiet=True)
    remark(*read.notes.lines(), *loaded.caveats(data, read))
    if json:
        print_json({"run": run, "seconds": round(perf_counter() - STARTED, 2), "metrics": metrics})
    else:
        print_table([tr("metric"), tr("value")], labelled(metrics).items())


@app.command()
def predict(
    run: o.Run,
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT", callback=expanded, help="Files, folders, or for a model of text the texts themselves."
        ),
    ],
    out: Annotated[
        str | None, Option(metavar="PATH", help="A .csv or .json file, an .mp4 for a video, or a folder for pictures.")
    ] = None,
    detector: Detector = None,
    encoding: o.Encoding = None,
    device: o.Device = None,
    set_: o.Adjust = None,
    json: o.Json = False,
) -> None:
    """Apply a run to new inputs.

    Example: hornbook predict runs/auto-1 new-houses.csv --out prices.csv
    """
    items = [as_input(item) for item in inputs]
    loaded = hornbook.load(run, device=device).with_detector(detector).adjust(**o.pairs(set_))
    predictions = loaded.predictions(items, out=out, encoding=encoding)
    remark(*predictions.notes.lines())
    count = len(predictions.columns["prediction"])
    if json:
        print_json({"out": out, "count": count} if out else {"predictions": predictions.rows()})
    elif out:
        say(tr("Wrote {count} to {out}", count=tr_counted(count, "prediction"), out=out))
    else:
        names = sorted(predictions.columns, key=lambda name: name == "input")
        by_class = [name for name in names if name.startswith("probability_")]
        if len(by_class) > _MOST_CLASSES:  # --out and --json give them all
            names = [name for name in names if name not in by_class]
        print_table([*map(with_term, names)], ([_brief(row[name]) for name in names] for row in predictions.rows()))


def as_input(argument: str) -> Path | str:
    """A file or a folder as a Path, and any other argument as the text that it is."""
    return Path(argument) if is_on_disk(argument) or _FILE_NAME.fullmatch(argument) else argument


def _brief(cell: object) -> object:
    """A vector, fit for a line of the terminal. --out and --json give all of it."""
    if type(cell) is not list or not all(isinstance(item, float) for item in cell):
        return cell
    rest = tr(", ... {count:,} in all", count=len(cell)) if len(cell) > _MOST_NUMBERS else ""
    return f"[{', '.join(f'{item:.5g}' for item in cell[:_MOST_NUMBERS])}{rest}]"


@app.command()
def generate(
    run: o.Run,
    prompt: Annotated[str | None, Option(metavar="TEXT", help="The text to continue.")] = None,
    label: Annotated[
        str | None, Option(metavar="NAME", help="The class to draw, for a model that has classes.")
    ] = None,
    n: Annotated[int | None, Option("-n", metavar="COUNT", help="How many tokens or pictures.")] = None,
    temperature: Annotated[
        float | None, Option(help="0 is greedy decoding, and higher values are more random. By default 0.8.")
    ] = None,
    top_k: Annotated[int | None, Option(help="Sample from the k likeliest tokens.")] = None,
    top_p: Annotated[
        float | None, Option(help="Nucleus sampling: from the likeliest tokens that together have this probability.")
    ] = None,
    seed: Annotated[int | None, Option(help="Gives the same result each time.")] = None,
    out: Annotated[str | None, Option(metavar="PATH", help="Where to write the result.")] = None,
    device: o.Device = None,
    precision: o.WeightPrecision = None,
    json: o.Json = False,
) -> None:
    """Write or draw something new.

    Example: hornbook generate runs/gpt-1 --prompt "ROMEO:" -n 500
    """
    stream = None if json or out else lambda piece: say(piece, end="")
    result = hornbook.load(run, device=device, precision=precision).generate(
        prompt, label=label, n=n, temperature=temperature, top_k=top_k, top_p=top_p, seed=seed, out=out, on_text=stream
    )
    is_text = not isinstance(result, list)
    if json:
        print_json({"text": result, "tokens_per_second": result.tokens_per_second} if is_text else {"files": result})
    elif not is_text:
        say("\n".join(map(str, result)))
    else:
        say(tr("Wrote {path}", path=out) if out else "")


@app.command()
def export(
    run: o.Run,
    format: Annotated[str, Option(help="onnx for most models, hf for gpt and bert, arpa for ngram, or word2vec.")],
    out: Annotated[str, Option(metavar="PATH", help="The file or folder to write.")],
    json: o.Json = False,
) -> None:
    """Save a run in another tool's format.

    Example: hornbook export runs/auto-1 --format onnx --out model.onnx
    """
    loaded = hornbook.load(run)
    path = loaded.export(format, out)
    if loaded.disclosure:
        remark(loaded.disclosure)
    if json:
        print_json({"run": run, "format": format, "out": path})
    else:
        say(tr("Wrote {path}", path=path))
