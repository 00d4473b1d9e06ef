"""The verb `train`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from hornbook.activity import doing
from hornbook.data.named.store import credits_for, fetched, without_cache
from hornbook.data.tables.parsed import forget_parsed, parsing_once
from hornbook.engine.budget import Budget
from hornbook.engine.folder import Record, RunFolder
from hornbook.engine.group import Group
from hornbook.engine.progress import Display
from hornbook.engine.status_line import showing_status
from hornbook.engine.threads import sharing
from hornbook.errors import HornbookError
from hornbook.files import StrPath, write
from hornbook.i18n import tr
from hornbook.settings import Setting, combinations, given_settings
from hornbook.tasks.common.task import AnyTask
from hornbook.verbs.choosing import Choice
from hornbook.verbs.destinations import output_folder
from hornbook.verbs.fitting import fit
from hornbook.verbs.run import Run, load
from hornbook.verbs.sources import command_line, is_in_memory, remember, shareable, with_usual_target
from hornbook.verbs.time_limit import read_sample, readable_share, start_of_clock
from hornbook.verbs.trials import Candidate, Split, Trial, search

SEED = Setting(int, "", most=2**32 - 1)


@sharing()
@parsing_once()
def train(
    model: object,
    data: object = None,
    *,
    task: str | None = None,
    val: object = None,
    out: StrPath | None = None,
    time: str | float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    weights: Run | StrPath | None = None,
    device: str | None = None,
    precision: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    set: Mapping[str, object] | None = None,
    quiet: bool = False,
    started: float | None = None,
    **settings: object,
) -> Run:
    """Train a model, and save it with its report in a new run folder.

    Args:
        model: A name from `hornbook.list()`, or your own torch module or its class.
        data: A file, a folder, a name from `hornbook.datasets()` or data in memory.
            By default, the task's built-in sample.
        task: What the model should do, where the data does not make that plain.
        val: The validation set. By default a part of `data` is held out.
        out: The run folder. By default `runs/MODEL-N`. A folder that is in use is never overwritten.
        time: A limit on the whole call, in seconds or as text such as "90s" or "5m".
        epochs: The number of passes over the training set.
        steps: The number of updates of the weights. Give `epochs` or `steps`, not both.
        weights: A trained model to fine-tune: a run, a path or a hub id.
        device: "cpu", "cuda", "cuda:N" or "mps". By default, the fastest.
        precision: "fp32" or "bf16". By default bf16, where the hardware has it.
        seed: It fixes every random choice.
        encoding: The encoding of text files, such as "gbk". By default it is detected.
        set: The model's settings (its hyperparameters), which `explain` lists. Where a setting has a list of values,
            the best is found by cross-validation within the training set.
        quiet: Whether to print nothing.
        started: The reading of `time.perf_counter` from which `time` counts. By default, the moment of this call.
        **settings: Further settings, such as `size`, `tokens` or `target`.

    Returns:
        The trained run.
    """
    started = started or perf_counter()
    budget = Budget.parse(time, epochs, steps)
    given = with_usual_target(given_settings(set, settings), data)
    data = fetched(data)
    val = fetched(val)
    out = output_folder(out, [data, val])
    group = Group.join()
    choice = Choice.of(model, task, data, given | {"encoding": encoding})
    grid = combinations(given, choice.recipe.settings.declared())
    origin = None if weights is None else load(weights, model=choice.own, device="cpu")
    options = {"seed": SEED.parse("seed", seed), "device": device, "precision": precision, "group": group}
    candidates = [Candidate(choice, chosen, options, origin) for chosen in grid]

    best = candidates[0]
    trials = list[Trial]()
    with showing_status(quiet or not group.is_main):
        if budget.seconds:
            started = start_of_clock(best.new_task(), budget.seconds, started, quiet)
        if len(candidates) > 1:  # each candidate gets as much of the time as the final training
            share = budget.shared(len(grid) + 1, spent=perf_counter() - started)
            best, trials = search(candidates, data, val, encoding, share, Display(quiet or not group.is_main))
        return train_candidate(
            best,
            data,
            val,
            encoding,
            budget,
            out,
            quiet=quiet,
            started=started,
            searched=(given, trials),
            may_sample=True,
        )


def train_candidate(
    candidate: Candidate,
    data: object,
    val: object,
    encoding: str | None,
    budget: Budget,
    out: Path | None,
    *,
    quiet: bool,
    started: float,
    searched: tuple[Mapping[str, object], Sequence[Trial]] | None = None,
    may_sample: bool = False,
) -> Run:
    """Train into a new run folder. `searched` gives the settings as they were asked for, and how each value did.

    With `may_sample`, data that cannot be read in time is cut down. Models that are compared must all have the whole.
    """
    task = candidate.new_task()
    given, trials = searched or (candidate.settings, ())
    reading = read(task, data, val, encoding, budget.seconds if may_sample else None)
    # After a search the model is sized as the candidates were, for a share of the time; the deadline is the command's.
    with doing(tr("Preparing the model")):
        sized = candidate.make_model(task, reading.parts, budget.shared(len(trials) + 1), None if trials else started)
    completed = replace(sized, seconds=budget.seconds)
    record = new_record(candidate, task, reading, budget, completed, given)
    record.search = [asdict(trial) for trial in trials]

    group = task.setup.group
    had_folder = out is not None and out.is_dir()
    sources = reading.sources(candidate.origin)
    files = task.encoder.files()  # first, so that a failure leaves no folder
    folder = RunFolder.create(out, record.model) if group.is_main else None
    if folder:
        begin_run(folder, record, files, sources)
    folder = group.gather(folder)[0]
    assert folder is not None
    if not group.is_main:
        remember(record, folder.path, **sources)
    try:
        run = Run(folder.path, record, task, candidate.choice, reading.parts)
        return fit(run, completed, quiet, started, sources.values())
    except HornbookError:
        if group.is_main and not folder.has_weights:
            folder.discard(keep_folder=had_folder and folder.path == out)
        raise


@dataclass(frozen=True)
class Reading:
    """A command's data, once it is read.

    Attributes:
        data: As the user named it.
        val: Likewise.
        parts: The training set and the validation set.
        facts: What a run's record says of them, as its `data`.
    """

    data: object
    val: object
    parts: Split
    facts: dict[str, Any]

    def sources(self, origin: Run | None) -> dict[str, object]:
        """By role, for a run that starts from this `origin`."""
        return {"train": self.data, "val": self.val, "weights": origin.source if origin else None}


def read(task: AnyTask, data: object, val: object, encoding: str | None, limit: float | None) -> Reading:
    """Read the data and split it. Under a time `limit`, data that cannot be read in time is cut down."""
    with doing(tr("Reading the data")):
        whole, given_val = task.reader.read_parts(data, val, encoding)
        forget_parsed()
        used = readable_share(task, limit, whole, given_val) if limit else 1.0
        whole, given_val = read_sample(task, used, whole, given_val)
        parts = task.reader.splitter.split(whole, given_val)
        fingerprints = [part.fingerprint for part in parts]
    facts = {
        "in_memory": is_in_memory(data) or is_in_memory(val),
        "encoding": encoding,
        "used": used,
        "fingerprints": fingerprints,
        "fingerprint": fingerprints[0] if whole is parts[0] else whole.fingerprint,
    }
    return Reading(data, val, parts, facts)


def new_record(
    candidate: Candidate, task: AnyTask, reading: Reading, asked: Budget, completed: Budget, given: Mapping[str, object]
) -> Record:
    """Of a task whose model is made. Its command has the budget that was `asked` for, and the settings as `given`."""
    choice = candidate.choice
    setup = task.setup
    train, val = reading.parts
    options = {
        "task": choice.listed.task if len(choice.entry.recipes) > 1 else None,
        "val": reading.val,
        "time": asked.seconds and f"{asked.seconds:g}s",
        "epochs": asked.epochs,
        "steps": asked.steps,
        "weights": candidate.origin.source if candidate.origin else None,
        "encoding": reading.facts["encoding"],
        "device": setup.device,
        "precision": setup.precision,
        "seed": setup.seed or None,
    }
    return Record(
        choice.entry.name,
        choice.listed.task,
        task.settings.to_dict(),
        task.schema,
        seed=setup.seed,
        float32=setup.precision in ("fp32", "float32"),
        own_model=choice.own_name,
        data=dict(reading.facts),
        notes=[*credits_for(reading.data, reading.val), *map(without_cache, (train.notes + val.notes).lines())],
        budget=asdict(completed),
        commands=[command_line(["train", choice.name, reading.data], options, given)],
    )


def begin_run(
    folder: RunFolder, record: Record, files: Mapping[str, str | bytes], sources: Mapping[str, object]
) -> None:
    """Write the encoder's `files`, and then the record, from which the run can be resumed."""
    for name, content in files.items():
        write(folder.path / name, content)
    remember(record, folder.path, **sources)
    folder.write_record(shareable(record, sources.values()))
