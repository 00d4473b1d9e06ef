"""The verbs `train` and `resume`."""

import importlib.metadata
import os
import platform
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from hornbook.catalogue.entry import Scale, fill
from hornbook.data.folders import existing, is_on_disk
from hornbook.engine.budget import Budget
from hornbook.engine.folder import Record, RunFolder
from hornbook.engine.group import Group
from hornbook.engine.loop import Loop
from hornbook.engine.progress import Display
from hornbook.errors import HornbookError, TrainingFailed
from hornbook.files import write
from hornbook.settings import Setting, defaults, parse
from hornbook.tasks.task import Task
from hornbook.verbs.choosing import Choice
from hornbook.verbs.run import Run, Where, load, reopen, reread

_SEED = Setting(int, "", most=2**32 - 1)


def train(
    model: object,
    data: object = None,
    *,
    task: str | None = None,
    val: object = None,
    out: Where | None = None,
    time: str | float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    weights: Run | Where | None = None,
    device: str | None = None,
    precision: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    set: Mapping[str, object] | None = None,
    quiet: bool = False,
    started: float | None = None,
    **settings: object,
) -> Run:
    """Train a model on `data`, or on its task's built-in sample, and save it in a new run folder.

    `model` is a name from the catalogue, or your own torch module or its class. The model's own settings, among them
    `size`, `tokens` and `target`, go in `set` or as further keywords. `time` counts from `started`, a reading of
    `time.perf_counter`, which by default is the moment of this call.
    """
    started = started or perf_counter()
    asked, seed = Budget.parse(time, epochs, steps), _SEED.parse("seed", seed)
    given = given_settings(set, settings)
    choice = Choice.of(model, task, data, given)
    own_settings = parse(given, choice.recipe.settings)
    out = None if out is None else Path(out).expanduser()
    _refuse_writing_into(out or Path("runs"), data, val)

    group = Group.join()
    runner = choice.task(dict(own_settings), seed=seed, device=device, precision=precision, group=group)
    origin = None if weights is None else load(weights, model=choice.own, device="cpu").task
    parts, budget = make_model(choice, runner, data, val, encoding, asked, origin)

    in_memory = any(source is not None and _reference(source) is None for source in (data, val))
    options = {
        "task": task,
        "val": val,
        "time": time,
        "epochs": epochs,
        "steps": steps,
        "weights": weights,
        "encoding": encoding,
    }
    options |= {"device": device, "precision": precision, "seed": seed or None}
    record = Record(
        choice.entry.name,
        choice.recipe.task,
        runner.settings,
        runner.schema,
        seed=seed,
        own_model=choice.own_name,
        data={
            "train": _reference(data),
            "val": _reference(val),
            "in_memory": in_memory,
            "encoding": encoding,
            "weights": _reference(weights.path if isinstance(weights, Run) else weights),
            "fingerprints": [part.fingerprint for part in parts],
        },
        notes=(parts[0].notes + parts[1].notes).lines(),
        budget=asdict(budget),
        commands=[_command(["train", choice.own_name or choice.entry.name, data], options, own_settings)],
    )
    folder = group.gather(_open_folder(out, record, runner) if group.leads else None)[0]
    assert folder is not None
    try:
        return _fit(Run(folder.path, record, runner, choice.own, parts), budget, quiet, started)
    except HornbookError:
        if group.leads and not folder.has_weights:  # nothing was learnt, and the folder is this call's own
            shutil.rmtree(folder.path)
        raise


def resume(
    run: Run | Where,
    *,
    time: str | float | None = None,
    epochs: float | None = None,
    steps: int | None = None,
    data: object = None,
    val: object = None,
    model: object = None,
    device: str | None = None,
    precision: str | None = None,
    quiet: bool = False,
    started: float | None = None,
) -> Run:
    """Go on with a stopped run to the end of its budget, or extend a run under a new one.

    `time` bounds this call; `epochs` and `steps` are totals for the whole run. Give `data` and `val` if they have
    moved or were in memory, and `model` if it was your own.
    """
    started = started or perf_counter()
    asked = Budget.parse(time, epochs, steps)
    folder = RunFolder(run.path if isinstance(run, Run) else existing(Path(run)))
    if not folder.exists:
        raise HornbookError(f"{folder.path} is not a run folder: it has no run.json.")
    parts, model = (run.parts, model or run.own) if isinstance(run, Run) else (None, model)
    if not asked and folder.read_record().status == "finished":
        Display(quiet).say(f"{folder.path} has finished. To extend it, give --time, --epochs or --steps.")
        return load(folder.path, model=model, device=device, precision=precision)

    record, runner = reopen(folder, model, device=device, precision=precision, group=Group.join())
    if parts is None or data is not None:
        parts = reread(record, runner, data, val)
        record.data |= {
            name: where for name, source in (("train", data), ("val", val)) if (where := _reference(source))
        }
    if asked:
        record.commands.append(_command(["resume", folder.path], {"time": time, "epochs": epochs, "steps": steps}, {}))
    budget = asked or None
    if not folder.has_checkpoint:
        budget = asked or Budget(**record.budget)
        if origin := record.data["weights"]:
            runner.inherit(load(origin, model=model, device="cpu").task)
        runner.initialise(parts[0])
    return _fit(Run(folder.path, record, runner, model, parts), budget, quiet, started)


def given_settings(mapping: Mapping[str, object] | None, keywords: Mapping[str, object]) -> dict[str, object]:
    """The settings from `set` and from keywords. None means not given."""
    return {name: value for name, value in {**keywords, **(mapping or {})}.items() if value is not None}


def make_model(
    choice: Choice,
    task: Task[Any],
    data: object,
    val: object,
    encoding: str | None,
    budget: Budget,
    origin: Task[Any] | None = None,
) -> tuple[tuple[Any, Any], Budget]:
    """Read the data, let the recipe settle what the user left open, and give the task its untrained model."""
    if origin:
        task.inherit(origin)
    fill(task.settings, **defaults(choice.recipe.settings))
    parts = task.read_split(data, val, encoding)
    budget = choice.recipe.tune(task.settings, Scale(task.prepare(parts[0]), budget, task.speed, origin is not None))
    task.build()
    task.initialise(parts[0])
    return parts, budget


def _open_folder(out: Path | None, record: Record, task: Task[Any]) -> RunFolder:
    folder = RunFolder.create(out, record.model)
    for name, content in task.files().items():
        write(folder.path / name, content)
    folder.write_record(record)
    return folder


def _fit(run: Run, budget: Budget | None, quiet: bool, started: float) -> Run:
    from hornbook.verbs.summary import report  # matplotlib is loaded now, so that its cost is not left to the end

    assert run.parts is not None
    folder, record, task, group = RunFolder(run.path), run.record, run.task, run.task.setup.group
    display = Display(quiet or not group.leads)

    def mark(**changes: Any) -> None:
        run.record = replace(record, versions=_versions(), **changes)
        if group.leads:
            folder.write_record(run.record)

    with folder.locked() if group.leads else nullcontext():
        loop = Loop(task.learner(*run.parts), task, folder, group, display, started)
        loop.plan(budget)
        mark(status="training", metrics={})
        display.say("\n".join([*record.notes, f"Training {task.describe()}, into {folder.path}."]))
        try:
            position = loop.run()
        except TrainingFailed:
            mark(status="failed", metrics={})
            raise
        except KeyboardInterrupt:
            display.say(f"Stopped. Go on with: hornbook resume {shlex.quote(str(folder.path))}")
            raise
        record.metrics, record.baseline = task.evaluate(run.parts[1]), task.baseline(*run.parts)
        description = task.describe()
        task.setup.group = Group()  # from here each process is on its own
        record.seconds = round(loop.earlier_seconds + perf_counter() - started, 2)
        if group.leads:
            write(folder.report, report(record, description, position, task, task.sections(*run.parts)))
        mark(status="finished")
    return run


def _reference(source: object) -> str | None:
    """How to find a source again from any folder; None for data in memory."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).expanduser()
    return str(path.resolve()) if is_on_disk(path) else str(source)


def _refuse_writing_into(out: Path, *sources: object) -> None:
    for source in sources:
        if (where := _reference(source)) and out.resolve().is_relative_to(where):
            raise HornbookError(
                f"The run would be written inside the data, {source}. Choose a place outside it with --out."
            )


def _command(words: list[object], options: Mapping[str, object], settings: Mapping[str, object]) -> str:
    """The command line that does what this call does."""
    words = words + [part for name, value in options.items() if value is not None for part in (f"--{name}", value)]
    words += [part for name, value in settings.items() for part in ("--set", f"{name}={value}")]
    plain = (str, os.PathLike, int, float)
    return shlex.join(
        ["hornbook", *(str(word) if isinstance(word, plain) else "IN_MEMORY" for word in words if word is not None)]
    )


def _versions() -> dict[str, str]:
    loaded: dict[str, str] = {name: sys.modules[name].__version__ for name in ("numpy", "torch") if name in sys.modules}
    return {"hornbook": importlib.metadata.version("hornbook"), "python": platform.python_version(), **loaded}
