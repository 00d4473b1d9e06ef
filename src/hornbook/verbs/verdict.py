"""What the report of an `auto` opens with: what a person needs to decide whether to use the model.

It is found once the model is trained and scored, and changes nothing. Each part gives plain data and whole sentences.
"""

import copy
import math
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

from hornbook.data.splits import Indices
from hornbook.engine.budget import Budget
from hornbook.engine.learner import is_better
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.report.keys import with_term
from hornbook.report.text import shown
from hornbook.shell import quoted
from hornbook.tasks.common.cost import report_seconds
from hornbook.tasks.common.intervals import Jackknife, blocks_of
from hornbook.tasks.common.outcomes import Outcomes
from hornbook.tasks.common.splitting import ItemSplitter
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.wrong_labels import likely_wrong_labels
from hornbook.verbs.run import Run, load
from hornbook.verbs.sources import recall
from hornbook.verbs.time_limit import learnt_sample
from hornbook.verbs.trials import Candidate, Split, train_unsaved

MOST_SUSPECTS = 500
"""The most likely wrong labels that a record lists, of the training set and of the validation set each."""

_SECONDS = {"detection": 1.2}  # that the verdict takes, where that is more than the usual
_USUAL_SECONDS = 0.3
_SMALL_GAIN = 0.01  # of a score from 0 to 1, and of an error twice this share
_VAGUE = 0.05  # half of the width of such a score's interval

Part = tuple[dict[str, Any], list[str]]


class Training(NamedTuple):
    """The `budget` that repeats the model's training, the `seconds` that it took, and the `deadline` for another."""

    budget: Budget
    seconds: float
    deadline: float


def closing_seconds(family: str, judged: bool) -> float:
    """What a run needs after its final evaluation: for its report, and for its verdict if it is to be `judged`."""
    return report_seconds(family) + (_SECONDS.get(family, _USUAL_SECONDS) if judged else 0)


def judge(run: Run, parts: Split, training: Training) -> dict[str, Any]:
    """The verdict on a run whose last `evaluate` was of the second of the `parts`. Its `lines` say it in words."""
    train, val = parts
    verdict: dict[str, Any] = {"wrong_labels": [], "lines": []}
    if len(set(run.record.data["fingerprints"])) == 1:
        verdict["lines"].append(tr("Nothing could be held out, so the scores say nothing of new data. Give more."))
    elif outcomes := run.task.outcomes(train, val):
        blocks = _blocks(run.task, val, outcomes)
        model = Jackknife(outcomes.score, blocks)
        for facts, lines in (
            _against_the_baseline(run.task, outcomes, model, blocks),
            _giveaways(run, train),
            ({}, outcomes.weak_spots()),
            _wrong_labels(run, outcomes),
            _more_data(run, parts, outcomes, model, blocks, training),
        ):
            verdict |= facts
            verdict["lines"] += lines
    verdict["lines"] += run.record.auto["advice"]
    return verdict


def _blocks(task: AnyTask, val: Any, outcomes: Outcomes) -> Indices:
    """The rows of a table that a split would keep together are not independent."""
    if outcomes.blocks is not None:
        return outcomes.blocks
    splitter = copy.copy(task.reader.splitter)
    splitter.settings = splitter.settings.replace()  # making a plan may add to them
    if isinstance(splitter, ItemSplitter) and splitter.table(val) is not None and len(val) == outcomes.count:
        with suppress(HornbookError):  # as when a validation set that was given lacks the column
            return blocks_of(outcomes.count, splitter.plan(val))
    return blocks_of(outcomes.count)


def _is_error(metric: str) -> bool:
    return is_better(metric, 0, 1)


def _gain(metric: str, model: Jackknife, other: Jackknife) -> tuple[float, float] | None:
    """The interval of how much better the model is than the other."""
    difference = other.difference(model) if _is_error(metric) else model.difference(other)
    return difference.interval() if difference else None


def _against_the_baseline(task: AnyTask, outcomes: Outcomes, model: Jackknife, blocks: Indices) -> Part:
    metric = outcomes.metric
    baseline = Jackknife(outcomes.baseline, blocks)
    estimate = model.estimate()
    gain = _gain(metric, model, baseline)
    facts = {"metric": metric, "score": model.whole, "baseline": baseline.whole, "interval": None}
    lines = [
        tr(
            "On the validation set its {metric} is {score}, and that of the baseline ({baseline_name}) is {baseline}.",
            metric=with_term(metric),
            score=shown(model.whole),
            baseline_name=tr(task.baseline_name),
            baseline=shown(baseline.whole),
        )
    ]
    if estimate is None or gain is None:
        lines.append(tr("That set is too small for an interval, so the difference may be chance."))
        return facts | {"beats_baseline": False}, [" ".join(lines)]
    if _is_error(metric):
        low, high = estimate.interval_of_an_error()
        is_clear = gain[0] > 0
    else:
        low, high = estimate.interval_of_a_share(outcomes.count, outcomes.most_trials)
        is_clear = gain[0] > 0 and (estimate.varies or low > baseline.whole)
    values = {"low": shown(low), "high": shown(high)}
    if is_clear:
        lines.append(tr("The 95% interval is from {low} to {high}, and it clearly beats the baseline.", **values))
    else:
        lines.append(
            tr("The 95% interval is from {low} to {high}, and it does not clearly beat the baseline.", **values)
        )
    return facts | {"interval": [low, high], "beats_baseline": bool(is_clear)}, [" ".join(lines)]


def _giveaways(run: Run, train: Any) -> Part:
    if run.choice.listed.family != "tables":
        return {}, []
    from hornbook.tasks.tables.diagnosis import giveaway_columns

    found = giveaway_columns(run.task.encoder, train)
    lines = [
        tr(
            "The column {name} alone gives the answer away: it explains {share:.0%} of the target. If it will not be "
            "known when you predict, this score is false. Then run again with: --set {setting}",
            name=name,
            share=share,
            setting=quoted("ignore=" + "+".join(filter(None, [run.settings.get("ignore"), *found]))),
        )
        for name, share in found.items()
    ]
    return {"giveaways": list(found)}, lines or [tr("No single column was found to give the answer away.")]


def _wrong_labels(run: Run, outcomes: Outcomes) -> Part:
    if outcomes.answers is None:
        return {}, []
    inner = run.record.auto
    found = likely_wrong_labels(outcomes.answers)
    checked = inner["labels_checked"] + (0 if found is None else outcomes.count)
    count = inner["suspects"] + len(found or ())
    suspects = list(map(list, inner["wrong_labels"]))
    for place, given, predicted in (found or [])[:MOST_SUSPECTS]:  # that set may be a file of its own
        suspects.append([tr("{place} (validation set)", place=place), given, predicted])
    if not checked:
        line = tr("There are too few examples to look for wrong labels.")
    elif count:
        line = tr(
            "Labels that are likely to be wrong: {count:,} of the {checked:,} that were checked.",
            count=count,
            checked=checked,
        )
    else:
        line = tr("Of the {checked:,} labels that were checked, none stands out as wrong.", checked=checked)
    return {"wrong_labels": suspects, "labels_checked": checked}, [line]


def _more_data(
    run: Run, parts: Split, outcomes: Outcomes, model: Jackknife, blocks: Indices, training: Training
) -> Part:
    """The last doubling of the training set says what the next would bring."""
    metric = outcomes.metric
    if "learnt" in run.record.data or run.record.data["used"] < 1:
        return {"more_data": None}, [
            tr("It had time for only a part of the data, so give it more time before more data.")
        ]
    seconds = training.seconds * (1.2 if training.budget.steps else 0.8)
    if not perf_counter() + seconds < training.deadline < math.inf:
        return {"more_data": None}, [tr("There was no time to measure whether more data would help.")]
    half = _on_half(run, parts, training.budget)
    other = Jackknife(half.score, blocks) if half and (half.metric, half.count) == (metric, outcomes.count) else None
    gain = _gain(metric, model, other) if other else None
    if other is None or gain is None:
        return {"more_data": None}, [tr("There is too little data to measure whether more would help.")]
    values = {"metric": with_term(metric), "half": shown(other.whole), "whole": shown(model.whole)}
    if gain[1] < _SMALL_GAIN * (2 * model.whole if _is_error(metric) else 1) and not _is_vague(metric, model):
        answer = "little"
        line = tr(
            "More data would help little: its {metric} is {half} from half of the training set, and {whole} from all.",
            **values,
        )
    elif gain[0] > 0:
        answer = "helps"
        line = tr(
            "More data would probably help: its {metric} is {half} from half of the training set, "
            "and {whole} from all.",
            **values,
        )
    else:
        answer = "unclear"
        line = tr(
            "It is not clear whether more data would help: its {metric} is {half} from half of the training set, "
            "and {whole} from all, which may be chance.",
            **values,
        )
    return {"more_data": answer}, [line]


def _is_vague(metric: str, model: Jackknife) -> bool:
    """On a few examples, two models often give the very same classes, which does not show that they are as good."""
    estimate = model.estimate()
    return estimate is None or (not _is_error(metric) and estimate.reach * estimate.error > _VAGUE)


def _on_half(run: Run, parts: Split, budget: Budget) -> Outcomes | None:
    """Those of the same model, trained on half of the training set. None if that is too little for it."""
    train, val = parts
    half = learnt_sample(run.task, train, 0.5)
    if half is train:
        return None
    setup = run.task.setup
    options = {"seed": setup.seed, "device": setup.device, "precision": setup.precision}
    try:
        weights = recall(run.record, run.path, "weights")
        candidate = Candidate(run.choice, run.settings, options, load(weights, device="cpu") if weights else None)
        task, _ = train_unsaved(candidate, (half, val), budget)
        task.calibrate(half, val)
        task.evaluate(val)
    except (HornbookError, ValueError):
        return None
    return task.outcomes(half, val)
