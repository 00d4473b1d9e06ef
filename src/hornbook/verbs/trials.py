"""Cross-validation and grid search. A candidate is trained and scored on each split, and nothing is saved."""

import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from statistics import fmean, mode, stdev
from time import perf_counter
from typing import Any

from hornbook.engine.budget import Budget
from hornbook.engine.learner import Metrics, is_better
from hornbook.engine.loop import Loop
from hornbook.engine.progress import Display
from hornbook.engine.threads import adapt
from hornbook.errors import TrainingFailed
from hornbook.i18n import tr
from hornbook.report.text import shown
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.common.settings import ColumnSplitSettings
from hornbook.tasks.common.task import AnyTask
from hornbook.verbs.choosing import Choice
from hornbook.verbs.run import Run

FOLDS = 5
_EXPLOSION = 10  # times the first loss
_SOLVER_STEPS = 100

Split = tuple[Any, Any]


@dataclass(frozen=True)
class Candidate:
    """A model under some settings, from which a fresh task can be made for each split."""

    choice: Choice
    settings: dict[str, Any]
    """The user's own."""
    options: dict[str, Any]
    """The further fields of `Setup`."""
    origin: Run | None = None
    """From --weights."""

    def new_task(self) -> AnyTask:
        """A task that has not seen any data yet."""
        task = self.choice.task(self.settings, origin=self.origin and self.origin.task, **self.options)
        if self.origin:
            task.start_from(self.origin.task)
        task.settings.fill_defaults()
        return task

    def keep_split(self, task: AnyTask) -> None:
        """Keep the way of splitting that a task has chosen, so that the tasks for its folds go by the same column."""
        chosen = task.settings.to_dict()
        self.settings.update({name: chosen[name] for name in ColumnSplitSettings.declared() if name in chosen})

    def make_model(self, task: AnyTask, split: Split, budget: Budget, started: float | None = None) -> Budget:
        """Let the recipe settle what the user left open, give the task its untrained model, and complete the budget.

        The model is sized for what is left of a time limit that counts from `started`.
        """
        adapt(exactly=not budget.seconds)
        if budget.seconds:
            task.measure_hardware()
        facts = task.prepare(split[0])
        (spent,) = task.setup.group.largest(perf_counter() - started if started and budget.seconds else 0.0)
        held_out = len(split[1]) if isinstance(split[1], Sized) else 0
        scale = Scale(facts, budget, task.speed, pretrained=self.origin is not None, spent=spent, held_out=held_out)
        budget = self.choice.recipe.tune(task.settings, scale)
        task.build()
        task.initialise(*split)
        return budget


def learning_parts(task: AnyTask, train: Any, val: Any) -> Split:
    """What the learner trains on, and what it validates on.

    Weights that are chosen by some data score too well on it. So early stopping goes by a tenth of the training set,
    and so do the thresholds of several labels.
    """
    parts = task.reader.splitter.for_early_stopping(train) if task.stops_early or task.chooses_thresholds else None
    return parts or (train, val)


@dataclass
class Trial:
    """A candidate's results on its splits. A candidate that diverged has no scores."""

    name: str
    scores: list[Metrics] = field(default_factory=list)
    baselines: list[Metrics] = field(default_factory=list)
    seconds: float = 0.0
    """Of training on one split."""
    scoring_seconds: float = 0.0
    history: list[Metrics] = field(default_factory=list)
    """Of the first split."""
    run: str | None = None
    costs: Metrics = field(default_factory=dict)
    baseline_name: str = ""
    ranking: str = "loss"
    """The metric that its task ranks by. That may depend on the data, as it does where a class is rare."""
    failure: str = ""
    """Why it dropped out of `auto`."""

    @property
    def metrics(self) -> Metrics:
        """The means over the splits, of the metrics that every split has."""
        if not self.scores:
            return {}
        names = [name for name in self.scores[0] if all(name in part for part in self.scores)]
        return {name: fmean(part[name] for part in self.scores) for name in names}

    def spread(self, metric: str) -> float | None:
        """The standard deviation over the splits, if there are several."""
        return stdev(part[metric] for part in self.scores) if len(self.scores) > 1 else None


def train_unsaved(
    candidate: Candidate, split: Split, budget: Budget, deadline: float = math.inf
) -> tuple[AnyTask, list[Metrics]]:
    """A task that is trained but not calibrated, and its learning curve. If it diverges, this raises."""
    started = perf_counter()
    task = candidate.new_task()
    task.deadline = deadline
    completed = candidate.make_model(task, split, budget)
    learner = task.learner(*learning_parts(task, *split))
    loop = Loop(learner, task, None, task.setup.group, Display(quiet=True), started)
    loop.plan(completed)
    history = learning_curve(task, loop.run().history)
    if has_exploded(history):
        raise TrainingFailed(tr("Training diverged: the loss ended far above its start."), history)
    return task, history


def cross_validate(name: str, candidate: Candidate, splits: Sequence[Split], budget: Budget) -> Trial:
    """Train and score a candidate on each split. The splits share a time limit; epochs and steps hold for each."""
    trial = Trial(name)
    rankings = []
    for train, val in splits:
        started = perf_counter()
        try:
            task, history = train_unsaved(candidate, (train, val), budget.shared(len(splits)))
        except TrainingFailed as failure:
            return Trial(name, history=failure.history)
        task.calibrate(train, val)
        trained = perf_counter()
        trial.scores.append(task.evaluate(val))
        trial.seconds += (trained - started) / len(splits)
        trial.scoring_seconds += (perf_counter() - trained) / len(splits)
        trial.baselines.append(task.baseline(train, val))
        trial.baseline_name = task.baseline_name
        trial.history = trial.history or history
        rankings.append(task.ranking)
    trial.ranking = common_ranking(rankings, [trial])
    return trial


def learning_curve(task: AnyTask, history: list[Metrics]) -> list[Metrics]:
    """The loop's history, or the first steps of a solver that descends by itself within the loop's one step."""
    losses = getattr(task.model, "loss_curve_", None)
    if losses is None or len(history) > 1:
        return history
    return [{"step": step, "train_loss": float(loss)} for step, loss in enumerate(losses[:_SOLVER_STEPS], 1)]


def has_exploded(history: Sequence[Metrics]) -> bool:
    """Whether the training loss ended far above its start. Such a run has diverged, though its numbers are finite."""
    losses = [row["train_loss"] for row in history if "train_loss" in row]
    return bool(losses) and losses[-1] > _EXPLOSION * max(losses[0], 1)


def common_ranking(rankings: Sequence[str], trials: Sequence[Trial]) -> str:
    """The metric that most of the tasks ask for. Where a fold has no item of a rare class, F1 stands in for it."""
    metric = mode(rankings)
    return metric if all(metric in trial.metrics for trial in trials if trial.scores) else "f1"


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """The best first, and of equals the one given first. All of them get the same `ranking`."""
    metric = common_ranking([trial.ranking for trial in trials if trial.scores] or ["loss"], trials)
    for trial in trials:
        trial.ranking = metric
    sign = 1 if is_better(metric, 0, 1) else -1
    return sorted(trials, key=lambda trial: sign * trial.metrics[metric] if trial.scores else float("inf"))


def names(candidates: Sequence[Candidate], with_model: bool = True) -> list[str]:
    """Each candidate by its model and by the settings in which it differs from others of that model."""

    def name(candidate: Candidate) -> str:
        same_model = [other for other in candidates if other.choice == candidate.choice]
        words = [candidate.choice.name] if with_model else []
        for key, value in candidate.settings.items():
            if any(other.settings[key] != value for other in same_model):
                words.append(f"{key}={value}")
        return " ".join(words)

    return list(map(name, candidates))


def search(
    candidates: Sequence[Candidate], data: object, val: object, encoding: str | None, budget: Budget, display: Display
) -> tuple[Candidate, list[Trial]]:
    """Grid search: the best candidate by cross-validation within the training set. The validation set stays unseen."""
    trials = []
    for name, candidate in zip(names(candidates, with_model=False), candidates, strict=True):
        task = candidate.new_task()
        splits = task.folds(task.reader.read_split(data, val, encoding)[0], FOLDS)
        candidate.keep_split(task)
        trial = cross_validate(name, candidate, splits, budget)
        trials.append(trial)
        display.say(tr("Tried {name}: {trial}", name=name, trial=outcome(trial)))
    order = ranked(trials)
    if not order[0].scores:
        raise TrainingFailed(
            tr("Training diverged under all the settings. Try lower learning rates, by --set lr=RATE.")
        )
    return candidates[trials.index(order[0])], order


def outcome(trial: Trial) -> str:
    """A trial's score, in a few words."""
    return f"{trial.ranking} {shown(trial.metrics[trial.ranking])}" if trial.scores else tr("diverged")
