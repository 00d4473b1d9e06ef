"""The course of an `auto` once its data is read: the trials, the choice, and the training of the model that won."""

import copy
import importlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from hornbook.activity import doing
from hornbook.engine.budget import Budget
from hornbook.engine.progress import Display
from hornbook.errors import TrainingFailed
from hornbook.i18n import tr
from hornbook.shell import quoted
from hornbook.tasks.common.outcomes import Answers
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.wrong_labels import likely_wrong_labels
from hornbook.tasks.tables.estimator import LEAST_SECONDS
from hornbook.verbs.ensembling import by_default, ensemble, weigh
from hornbook.verbs.entrants import Entrant, Wishes, enter
from hornbook.verbs.fitting import fit
from hornbook.verbs.halving import SHARE_FOR_ONE, Clock, Halving, drop
from hornbook.verbs.inner_folds import TIME_EXPONENT, InnerFolds, inner_folds
from hornbook.verbs.journal import Journal
from hornbook.verbs.portfolios import Portfolio
from hornbook.verbs.run import Run
from hornbook.verbs.sources import without_folders
from hornbook.verbs.train import Reading, begin_run, new_record
from hornbook.verbs.trials import outcome
from hornbook.verbs.verdict import MOST_SUSPECTS, closing_seconds

_CALIBRATION = 1.6  # a classifier of a table takes so many times as long with it
_NEARLY_ALL = 0.75  # of the rows. To leave out fewer saves too little
_TOLERANCE = 0.05  # of the time: a delay that is better than leaving rows out
_SPLIT = ("split", "group", "date_column")


class Search:
    """Making one refuses what is wrong with the user's wishes. Nothing is written before `run`.

    Args:
        portfolio: What may be tried.
        wishes: The user's.
        reader: The task that has read the data.
        reading: That data. The validation set is not looked at until the model is chosen and trained.
        display: Where to say how it goes.
    """

    def __init__(
        self, portfolio: Portfolio, wishes: Wishes, reader: AnyTask, reading: Reading, display: Display
    ) -> None:
        self.portfolio = portfolio
        self.wishes = wishes
        self.reading = reading
        self.display = display
        self.schema = copy.deepcopy(reader.schema)
        self.split = _split_of(reader)
        train, _ = reading.parts
        self.entrants, self.advice = enter(portfolio, wishes, train)
        self.folds = InnerFolds()
        if len(self.entrants) > 1:
            with doing(tr("Reading the data")):
                self.folds = inner_folds(reader, train, self.entrants, wishes.seconds)
        self.asked = {entrant: dict(entrant.candidate.settings) for entrant in self.entrants}
        for entrant in self.entrants:
            entrant.candidate.settings.update(_split_of(reader))

    def run(self, journal: Journal, limit: float, started: float) -> Run:
        """Choose a model and train it, within so many seconds from the moment `started`."""
        clock = Clock(started, limit, closing_seconds(self.portfolio.family, judged=True))
        folder = journal.folder
        try:
            with folder.locked():
                journal.restore(self.entrants)
                journal.begin()
                order = self._choose(journal, clock)
        except KeyboardInterrupt:
            self.display.say(tr("Stopped. Go on with: hornbook resume {path}", path=quoted(folder.path)))
            raise
        for entrant in order:
            others = set(folder.path.iterdir())
            try:
                run = self._train(entrant, order, journal, clock)
            except OSError:  # such as a full disk, which is no fault of this model
                raise
            except Exception as error:
                if entrant is order[-1] and folder.has_weights:
                    raise
                drop(entrant, error)
                journal.save(self.entrants, clock.spent)
                for path in set(folder.path.iterdir()) - others:
                    path.unlink()
                continue
            return run
        failed = [*order, *self.entrants]
        raise next((each.error for each in failed if each.error), TrainingFailed(self.entrants[0].trial.failure))

    def _choose(self, journal: Journal, clock: Clock) -> list[Entrant]:
        """The finalists, the best first."""
        if not self.folds.splits:
            entrants = [entrant for entrant in self.entrants if not entrant.trial.failure]
            return by_default(self.portfolio, entrants, self.wishes, self.reading.parts[0])

        def on_result(entrant: Entrant) -> None:
            journal.save(self.entrants, clock.spent)
            if len(entrant.trial.scores) == 1:
                self.display.say(tr("Tried {name}: {trial}", name=entrant.trial.name, trial=outcome(entrant.trial)))

        is_table = self.portfolio.family == "tables"

        def partners(entrants: Sequence[Entrant], folds: int) -> list[Entrant]:
            return list(weigh(entrants, folds)) if is_table else []

        order = Halving(self.entrants, self.folds, clock, on_result, partners).run()
        mean = ensemble(self.portfolio, order, self.wishes, clock.left / self._slowdown) if is_table and order else None
        return [mean, *order] if mean else order

    @property
    def _slowdown(self) -> float:
        is_calibrated = (self.portfolio.family, self.portfolio.task) == ("tables", "classify")
        return self.folds.slowdown * (_CALIBRATION if is_calibrated else 1)

    def _share_to_learn(self, entrant: Entrant, clock: Clock) -> float:
        """The share of the training set that the final training learns from.

        A model that cannot hurry enough gets only the rows that it has time for, though no fewer than a trial has.
        """
        member = entrant.member
        seconds = self._slowdown * entrant.trial.seconds
        was_hurried = member.haste > 1 and entrant.trial.seconds > SHARE_FOR_ONE * clock.limit / 2
        if was_hurried or not seconds:
            seconds = max(seconds, self.folds.unit * self.folds.growth * member.cost)  # no trial shows its own pace
        seconds /= member.haste
        left = max(clock.left + _TOLERANCE * clock.limit, LEAST_SECONDS)
        if member.is_network or seconds <= left:
            return 1.0
        share = max((left / seconds) ** (1 / TIME_EXPONENT), 1 / self.folds.growth)
        return round(share, 4) if share < _NEARLY_ALL else 1.0

    def _train(self, entrant: Entrant, order: Sequence[Entrant], journal: Journal, clock: Clock) -> Run:
        reading = self.reading
        asked = self.asked.get(entrant, entrant.candidate.settings)
        with doing(tr("Preparing the model")):
            importlib.import_module(entrant.member.library)
        share = self._share_to_learn(entrant, clock)
        candidate = replace(entrant.candidate, settings=asked | self.split)
        task = candidate.new_task()
        task.schema.update(copy.deepcopy(self.schema))
        budget = Budget(clock.limit)
        with doing(tr("Preparing the model")):
            completed = candidate.make_model(task, reading.parts, budget, clock.started)

        record = new_record(candidate, task, reading, budget, completed, asked)
        record.commands[:0] = journal.record.commands
        tried = dict.fromkeys([*order, *self.entrants])
        record.search = [asdict(each.trial) for each in tried if each.trial.scores or each.trial.failure]
        choice = self._explain(entrant, task, list(tried))
        self.display.say("\n".join(choice))
        record.auto = journal.record.auto | {"choice": [journal.record.auto["reason"], *choice], "advice": self.advice}
        record.auto |= _checked_labels(entrant)
        if share < 1:
            record.data["learnt"] = share
            record.notes.append(
                tr("To keep to --time, the model learns from {share:.0%} of the training set.", share=share)
            )
        sources = reading.sources(candidate.origin)
        begin_run(journal.folder, record, task.encoder.files(), sources)
        run = Run(journal.folder.path, record, task, candidate.choice, reading.parts)
        return fit(run, completed, self.display.quiet, clock.started, sources.values())

    def _explain(self, chosen: Entrant, task: AnyTask, entrants: Sequence[Entrant]) -> list[str]:
        lines = [
            tr("{name} failed: {failure}", name=entrant.trial.name, failure=entrant.trial.failure)
            for entrant in entrants
            if entrant.trial.failure
        ]
        untried = sum(not (each.trial.scores or each.trial.failure) for each in entrants)
        name = chosen.trial.name if chosen in self.entrants else task.describe()
        if not chosen.trial.scores:
            lines.append(tr("Chose {name} without a trial, since it usually does well on such data.", name=name))
        else:
            lines.append(tr("Chose {name}, which did best within the training set.", name=name))
            if untried:
                lines.append(
                    tr(
                        "Models that were not tried, since time was short or their kind had done poorly: "
                        "{count} of {total}.",
                        count=untried,
                        total=len(self.entrants),
                    )
                )
        if origin := chosen.candidate.origin:
            lines.append(tr("It starts from the pretrained weights of {source}.", source=origin.source))
        sources = self.reading.sources(chosen.candidate.origin).values()
        return [without_folders(line, sources) for line in lines]


def _split_of(reader: AnyTask) -> dict[str, Any]:
    """The way of splitting that the reader has chosen so far."""
    return {name: value for name, value in reader.settings.to_dict().items() if name in _SPLIT}


def _checked_labels(entrant: Entrant) -> dict[str, Any]:
    """What the inner folds say of the training set's labels. The verdict adds those of the validation set."""
    suspects = likely_wrong_labels(Answers.joined(entrant.answers)) if entrant.answers else None
    checked = 0 if suspects is None else sum(len(answers.true) for answers in entrant.answers)
    return {
        "labels_checked": checked,
        "suspects": len(suspects or ()),
        "wrong_labels": (suspects or [])[:MOST_SUSPECTS],
    }
