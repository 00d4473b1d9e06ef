"""The report of a training run: what every task shows, around the task's own sections."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hornbook.engine.folder import Record
from hornbook.engine.learner import is_better
from hornbook.engine.loop import Position
from hornbook.report.page import Figure, Items, Passage, Section, Table, render
from hornbook.report.plots import Curve, curves
from hornbook.tasks.task import Task


def report(record: Record, description: str, position: Position, task: Task[Any], own: Sequence[Section]) -> str:
    name = record.own_model or record.model
    data = (
        Path(record.data["train"]).name
        if record.data["train"]
        else "data in memory"
        if record.data["in_memory"]
        else "the built-in sample"
    )
    steps = f"{position.step:,} steps ({position.history[-1]['epoch']:.3g} epochs) in " if position.step > 1 else ""
    kept = (
        f" The weights are those of step {position.best_step:,}, which validated best."
        if 0 < position.best_step < position.step
        else ""
    )
    scores = [[metric, score, record.baseline.get(metric)] for metric, score in record.metrics.items()]
    sections = [
        Table(
            "Result",
            ["metric", name, f"baseline: {task.baseline_name}"],
            scores,
            caption=f"On the validation part.{kept}",
        ),
        *_curves(record, position, task.headline),
        *own,
        Items("What was read", record.notes),
        Passage("To repeat it", "\n".join(record.commands)),
        Table("Settings", ["setting", "value"], [*sorted(record.settings.items()), ("seed", record.seed)]),
    ]
    summary = f"Trained {description}: {steps}{record.seconds:.1f} s."
    return render(f"{name} on {data}", summary, sections, weakness(record, task))


def weakness(record: Record, task: Task[Any]) -> str:
    """A warning, if the model does not beat the trivial baseline."""
    metric = task.headline
    if metric not in record.baseline or is_better(metric, record.metrics[metric], record.baseline[metric]):
        return ""
    return f"This model's {metric} is no better than the baseline's. It needs more data, more time or other settings."


def _curves(record: Record, position: Position, headline: str) -> Iterator[Figure]:
    if len(position.history) < 2:
        return

    def curve(column: str) -> Curve:
        return [row["step"] for row in position.history], [row[column] for row in position.history]

    columns = list(position.history[-1])
    losses = {
        column.replace("_", " "): curve(column)
        for column in columns
        if column.startswith("train_") or column == "val_loss"
    }
    levels = {"baseline": record.baseline[headline]} if headline in record.baseline else {}
    caption = "Training loss is the mean since the point before. Validation may use a part of the held-out data."
    yield Figure("Learning", curves(losses, "step", "loss", levels if headline == "loss" else None), caption=caption)
    if headline != "loss" and f"val_{headline}" in columns:
        yield Figure(f"Validation {headline}", curves({headline: curve(f"val_{headline}")}, "step", headline, levels))
