"""What `train` and `resume` both end with: the training loop, the evaluation and the report."""

import importlib.metadata
import platform
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from time import perf_counter
from typing import Any

from hornbook.activity import doing
from hornbook.engine.budget import Budget
from hornbook.engine.closing import Closing
from hornbook.engine.folder import RunFolder
from hornbook.engine.group import Group
from hornbook.engine.held_files import kept_beside_if_held
from hornbook.engine.loop import Loop
from hornbook.engine.progress import Display
from hornbook.errors import TrainingFailed
from hornbook.files import write
from hornbook.i18n import tr
from hornbook.shell import quoted
from hornbook.verbs.run import Run
from hornbook.verbs.sources import shareable
from hornbook.verbs.time_limit import learnt_sample, least_scored, scored_sample
from hornbook.verbs.trials import learning_parts
from hornbook.verbs.verdict import Training, closing_seconds, judge


def fit(run: Run, budget: Budget | None, quiet: bool, started: float, sources: Iterable[object]) -> Run:
    """Run the training loop, evaluate the model beside its baseline, and write the report."""
    from hornbook.verbs.report import report  # it is loaded now, so that its cost is not left to the end

    assert run.parts is not None
    train, val = run.parts
    folder = RunFolder(run.path)
    record = run.record
    task = run.task
    group = run.task.setup.group
    display = Display(quiet or not group.is_main)
    private = [*sources, run.path]

    def save_record(**changes: Any) -> None:
        record.settings = task.settings.to_dict()
        record.hardware = task.hardware_choices()
        run.record = shareable(replace(record, versions=_versions(), **changes), private)
        if group.is_main:
            folder.write_record(run.record)

    with folder.locked() if group.is_main else nullcontext():
        folder.require_checkpoint()  # it may have been pruned while the data was read
        began = perf_counter()
        train = learnt_sample(task, train, record.data.get("learnt", 1.0))
        train_part, check_part = learning_parts(task, train, val)
        learner = task.learner(train_part, check_part)
        if task.chooses_thresholds and learner.validation:  # the closing then scores both held-out sets
            share = learner.validation.share * len(check_part) / (len(check_part) + len(val))
            learner.validation = replace(learner.validation, share=share)
        closing = Closing(closing_seconds(run.choice.listed.family, bool(record.auto)), least_scored(task, val))
        loop = Loop(learner, task, folder, group, display, started, closing)
        loop.plan(budget)
        task.deadline = started + loop.deadline - closing.report_cost
        if not display.quiet:
            task.advise_on_hardware()
        notes = [note for note in record.notes if note not in record.findings]
        display.say(
            "\n".join([*notes, tr("Training {describe}, into {path}.", describe=task.describe(), path=folder.path)])
        )
        try:
            state = loop.run(on_start=lambda: save_record(status="training", metrics={}))
        except TrainingFailed:
            if run.record.status != "finished":  # or else it failed at its first step, and the model is as it was
                save_record(status="failed", metrics={})
            raise
        except KeyboardInterrupt:
            display.say(tr("Stopped. Go on with: hornbook resume {path}", path=quoted(folder.path)))
            raise
        task.calibrate(train, val)
        share = loop.share_to_score()
        scored, caveat = scored_sample(task, val, share)
        record.data["scored"] = min(round(share, 4), 0.9999) if caveat else 1.0
        with doing(tr("Scoring the model")):
            record.metrics = task.evaluate(scored)
            record.baseline = task.baseline(train, scored)
        findings = [*task.findings(), run.disclosure, caveat, loop.shortage]
        record.findings = [finding for finding in findings if finding and finding not in notes]
        record.notes = notes + record.findings
        for finding in record.findings:
            display.say(finding)
        description = task.describe()
        task.setup.group = Group()  # from here each process is on its own
        if record.auto and group.is_main:
            seconds = loop.earlier_seconds + perf_counter() - began
            budget_again = Budget(steps=None if learner.most_steps else state.step)
            with doing(tr("Judging the model")):
                training = Training(budget_again, seconds, task.deadline)
                record.auto["verdict"] = judge(Run(run.path, record, task, run.choice), (train, scored), training)
            display.say("\n".join(record.auto["verdict"]["lines"]))
        record.seconds = round(loop.earlier_seconds + perf_counter() - started, 2)
        if group.is_main:
            with doing(tr("Writing the report")):
                sections = task.sections(train, scored)
            record.settings = task.settings.to_dict()
            checked_on = tr("the validation set") if check_part is val else tr("a tenth of the training set")
            page = report(shareable(record, private), description, state, task, sections, checked_on)
            with kept_beside_if_held(display):
                write(folder.report, page)
        save_record(status="finished")
        if record.auto and group.is_main:
            folder.remove_trials()
    return run


def _versions() -> dict[str, str]:
    loaded: dict[str, str] = {name: sys.modules[name].__version__ for name in ("numpy", "torch") if name in sys.modules}
    return {"hornbook": _own_version(), "python": platform.python_version(), **loaded}


@cache
def _own_version() -> str:
    return importlib.metadata.version("hornbook")
