"""The report of a training run: what every task shows, around the task's own sections."""

from collections.abc import Iterator, Sequence

from hornbook.engine.folder import Record
from hornbook.engine.learner import Metrics, is_better
from hornbook.engine.state import TrainingState
from hornbook.i18n import tr
from hornbook.report.charts import Curve, curves
from hornbook.report.keys import with_term
from hornbook.report.page import Figure, Items, Passage, Section, Table, Terms, render
from hornbook.report.text import labelled, tr_counted
from hornbook.tasks.common.task import AnyTask
from hornbook.verbs.sources import title_of
from hornbook.verbs.trials import Trial

_CEILING = 3  # times the largest usual loss
_MOST_SUSPECTS = 10


def report(
    record: Record, description: str, state: TrainingState, task: AnyTask, own: Sequence[Section], checked_on: str
) -> str:
    """The page of a finished run, round the task's `own` sections. `checked_on` names the data of its curves."""
    is_timms = "timm" in record.settings and "backbone" not in record.settings  # a classifier, in a resnet's place
    name = record.settings["timm"] if is_timms else record.own_model or record.model
    data = tr("data in memory") if record.data["in_memory"] else title_of(record.data["train"])
    steps = ""
    if state.step > 1:
        epochs = float(f"{state.history[-1]['epoch']:.3g}")
        steps = tr("{step:,} steps ({epochs}) in ", step=state.step, epochs=tr_counted(epochs, "epoch"))
    caption = tr("On the validation set, beside a baseline: {baseline_name}.", baseline_name=tr(task.baseline_name))
    if record.data.get("scored", 1) < 1:
        caption += tr(" To keep to --time, only a sample of that set was scored.")
    if 0 < state.best_step < state.step:
        caption += tr(
            " The weights are those of step {best_step:,}, which did best on {checked_on}.",
            best_step=state.best_step,
            checked_on=checked_on,
        )
    baseline = labelled(record.baseline)
    scores = [[metric, score, baseline.get(metric)] for metric, score in labelled(record.metrics).items()]
    sections = [
        *_verdict(record),
        Table(tr("Result"), [tr("metric"), name, tr("baseline")], scores, caption=caption),
        *_curves(record, state, task.headline if task.headline in record.metrics else task.ranking, checked_on),
        *own,
        *_search(record, task),
        Items(tr("What was read"), record.notes),
        Passage(tr("To repeat it"), "\n".join(record.commands)),
        Terms(tr("Settings"), dict(sorted(record.settings.items()), seed=record.seed)),
    ]
    summary = tr(
        "Trained {description}: {steps}{seconds:.1f} s.",
        description=description,
        steps=steps,
        seconds=max(record.seconds, 0.1),
    )
    return render(tr("{name} on {data}", name=name, data=data), summary, sections, weakness(record, task))


def weakness(record: Record, task: AnyTask) -> str:
    """A warning, if the model does not beat the trivial baseline."""
    metric = task.ranking if task.ranking in record.baseline and task.ranking in record.metrics else task.headline
    if metric not in record.baseline or is_better(metric, record.metrics[metric], record.baseline[metric]):
        return ""
    return tr(
        "This model's {metric} is no better than the baseline's. It needs more data, more time or other settings.",
        metric=metric,
    )


def trials_table(title: str, trials: Sequence[Trial], metric: str) -> Table:
    """A row for each trial: the ranking `metric`, the other metrics, and the time that it took."""
    folds = len(trials[0].scores)
    columns: dict[str, list[object]] = {
        tr("model"): [trial.name for trial in trials],
        metric: [trial.metrics.get(metric, tr("diverged")) for trial in trials],
    }
    if folds > 1:
        columns[tr("spread")] = [trial.spread(metric) for trial in trials]
    for name in trials[0].metrics:
        columns.setdefault(name, [trial.metrics.get(name) for trial in trials])
    columns[tr("train s")] = [round(trial.seconds, 3) if trial.seconds else None for trial in trials]
    columns[tr("score s")] = [round(trial.scoring_seconds, 3) if trial.seconds else None for trial in trials]
    for name in trials[0].costs:
        columns[name] = [trial.costs.get(name) for trial in trials]
    caption = (
        tr("Means over {folds} folds. The spread is the standard deviation of {metric}.", folds=folds, metric=metric)
        if folds > 1
        else ""
    )
    return Table(title, [*map(with_term, columns)], list(zip(*columns.values(), strict=True)), caption=caption)


def trials_curves(trials: Sequence[Trial], headline: str) -> Iterator[Figure]:
    """The learning curves of all the trials that have one: a plot of the loss, and a plot of the metric."""
    if losses := _training_losses(trials):
        caption = ""
        if not all(trial.scores for trial in trials):
            caption = tr("A curve that diverged ends where it leaves the plot, or at its last finite loss.")
        yield Figure(
            _in_words("train_loss").capitalize(), curves(losses, tr("step"), _in_words("train_loss")), caption=caption
        )
    column = f"val_{headline if headline in trials[0].metrics else trials[0].ranking}"
    scores = {
        trial.name: _curve(trial.history, column, "seconds")
        for trial in trials
        if trial.scores and len(trial.history) > 1 and column in trial.history[0]
    }
    if scores:
        yield Figure(_in_words(column).capitalize(), curves(scores, tr("seconds"), _in_words(column)))


def _training_losses(trials: Sequence[Trial]) -> dict[str, Curve]:
    """A loss that diverged is cut off at a few times the others, or they would all lie flat on the axis."""
    lines = {}
    drawn = [trial for trial in trials if trial.history and "train_loss" in trial.history[0]]
    usual = [row["train_loss"] for trial in drawn for row in (trial.history if trial.scores else trial.history[:1])]
    ceiling = _CEILING * max(map(abs, usual), default=0)
    for trial in drawn:
        curve = _curve(trial.history, "train_loss")
        if not trial.scores:
            lines[tr("{name} (diverged)", name=trial.name)] = _up_to(ceiling, curve)
        elif len(trial.history) > 1:
            lines[trial.name] = curve
    return lines


def _up_to(ceiling: float, curve: Curve) -> Curve:
    """The curve as far as its first point above the ceiling, which is drawn at the ceiling."""
    steps, losses = curve
    count = next((number for number, loss in enumerate(losses, 1) if loss > ceiling), len(losses))
    return steps[:count], [min(loss, ceiling) for loss in losses[:count]]


def _verdict(record: Record) -> Iterator[Section]:
    if verdict := record.auto.get("verdict"):
        yield Items(tr("In short"), verdict["lines"])
        if suspects := verdict["wrong_labels"]:
            caption = tr(
                "The model had not learnt from these examples when it answered them. The likeliest come first."
            )
            if len(suspects) > _MOST_SUSPECTS:
                caption += tr(" run.json lists more.")
            columns = [tr("where"), tr("label"), tr("predicted")]
            yield Table(tr("Likely wrong labels"), columns, suspects[:_MOST_SUSPECTS], caption=caption)


def _tried(record: Record, trials: Sequence[Trial]) -> Iterator[Section]:
    """Means over different folds do not compare, so each entrant's score on the first fold stands beside its mean."""
    yield Items(tr("How the model was chosen"), record.auto["choice"])
    if scored := [trial for trial in trials if trial.scores]:
        metric = scored[0].ranking
        rows = [
            [trial.name, trial.metrics.get(metric), len(trial.scores), trial.scores[0].get(metric), trial.seconds]
            for trial in scored
        ]
        columns = [tr("model"), with_term(metric), tr("folds"), tr("on the first fold"), tr("train s")]
        caption = tr(
            "On folds of the training set, the best first. The better models went on to more folds, "
            "and means over different folds do not compare."
        )
        yield Table(tr("Models tried"), columns, rows, caption=caption)


def _search(record: Record, task: AnyTask) -> Iterator[Section]:
    trials = [Trial(**fields) for fields in record.search]
    if record.auto:
        yield from _tried(record, trials)
    elif trials:
        yield trials_table(tr("Settings tried, within the training set"), trials, trials[0].ranking)
        yield from trials_curves(trials, task.headline)


def _in_words(column: str) -> str:
    """The name of a column of the history, as a person reads it."""
    part, _, measure = column.partition("_")
    name = tr("loss") if measure == "loss" else with_term(measure).replace("_", " ")
    return tr("training {metric}", metric=name) if part == "train" else tr("validation {metric}", metric=name)


def _curve(rows: Sequence[Metrics], column: str, x: str = "step") -> Curve:
    return [row[x] for row in rows], [row[column] for row in rows]


def _curves(record: Record, state: TrainingState, headline: str, checked_on: str) -> Iterator[Figure]:
    if len(state.history) < 2:
        return

    columns = list(state.history[-1])
    losses = {
        _in_words(column): _curve(state.history, column)
        for column in columns
        if column.startswith("train_") or column == "val_loss"
    }
    levels = {tr("baseline"): record.baseline[headline]} if headline in record.baseline else {}
    caption = tr("Training loss is the mean since the last point.")
    on_a_part = tr("Each validation scores {checked_on}, or a sample of it.", checked_on=checked_on)
    if headline == "loss":
        caption += f" {on_a_part}"
    plot = curves(losses, tr("step"), tr("loss"), levels if headline == "loss" else None)
    yield Figure(tr("Learning curves"), plot, caption=caption)
    column = f"val_{headline}"
    if headline != "loss" and column in columns:
        plot = curves({_in_words(column): _curve(state.history, column)}, tr("step"), headline, levels)
        yield Figure(_in_words(column).capitalize(), plot, caption=on_a_part)


def history_figures(history: Sequence[Metrics]) -> Iterator[Figure]:
    """The curves of a run that has no report yet: its losses, and the first of its other validation scores."""
    columns = [column for column in history[-1] if all(column in row for row in history)] if history else []
    losses = [column for column in columns if column.startswith("train_") or column == "val_loss"]
    if losses:
        lines = {_in_words(column): _curve(history, column) for column in losses}
        yield Figure(tr("Learning curves"), curves(lines, tr("step"), tr("loss")))
    if score := next((column for column in columns if column.startswith("val_") and column not in losses), None):
        plot = curves({_in_words(score): _curve(history, score)}, tr("step"), score.removeprefix("val_"))
        yield Figure(_in_words(score).capitalize(), plot)
