"""The verb `resume`."""

from pathlib import Path
from time import perf_counter

from hornbook.data.folders import existing
from hornbook.engine.budget import Budget
from hornbook.engine.folder import RunFolder
from hornbook.engine.group import Group
from hornbook.engine.progress import Display
from hornbook.engine.status_line import showing_status
from hornbook.engine.threads import sharing
from hornbook.errors import HornbookError
from hornbook.files import StrPath
from hornbook.i18n import tr
from hornbook.verbs.fitting import fit
from hornbook.verbs.rereading import reread
from hornbook.verbs.run import Run, load, reopen
from hornbook.verbs.sources import ROLES, command_line, is_in_memory, recall, remember
from hornbook.verbs.time_limit import start_of_clock


@sharing()
def resume(
    run: Run | StrPath,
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
    """Go on with a stopped run to the end of its budget, or extend a run under a new budget.

    Args:
        run: A run, or its folder.
        time: A limit on this call, in seconds or as text such as "5m".
        epochs: The total number of epochs, with those that the run has already had.
        steps: The total number of steps, likewise.
        data: The run's data, if it has moved or was in memory.
        val: Its validation set, likewise.
        model: Your own module or class, if the run was trained with one.
        device: As for `train`.
        precision: As for `train`.
        quiet: Whether to print nothing.
        started: As for `train`.

    Returns:
        The run, trained further.
    """
    started = started or perf_counter()
    asked = Budget.parse(time, epochs, steps)
    folder = RunFolder(run.path if isinstance(run, Run) else existing(Path(run)))
    if not folder.exists:
        raise HornbookError(tr("{path} is not a run folder: it has no run.json.", path=folder.path))
    parts = None
    if isinstance(run, Run):
        parts = run.parts
        model = model or run.choice.own
    if folder.read_record().status == "choosing":
        if asked.counted or precision:
            raise HornbookError(
                tr(
                    "{path} has not chosen its model yet: leave out --epochs, --steps and --precision.",
                    path=folder.path,
                )
            )
        from hornbook.verbs.auto import resume_choosing  # it loads every reader

        return resume_choosing(folder, asked.seconds, data, val, device, quiet, started)
    if not asked and folder.read_record().status == "finished":
        Display(quiet).say(tr("{path} has finished. To extend it, give --time, --epochs or --steps.", path=folder.path))
        return load(folder.path, model=model, device=device, precision=precision)

    _require_whole(folder)
    resumed = reopen(folder, model, device=device, precision=precision, group=Group.join())
    record = resumed.record
    task = resumed.task
    started = start_of_clock(task, asked.seconds, started, quiet)
    sources = {role: recall(record, folder.path, role) for role in ROLES}
    if parts is None or data is not None:
        parts = reread(record, folder.path, task, data, val)
    moved = {"train": data, "val": val}
    sources |= {role: str(source) for role, source in moved.items() if source is not None and not is_in_memory(source)}
    remember(record, folder.path, **sources)
    if asked:
        options = {"time": time, "epochs": epochs, "steps": steps}
        record.commands.append(command_line(["resume", folder.path], options, {}))
    budget = asked or None
    if not folder.has_weights:  # it stopped before its first step was saved
        budget = asked or Budget(**record.budget)
        if sources["weights"]:
            task.setup.origin = load(sources["weights"], model=model, device="cpu").task
            task.start_from(task.setup.origin)
        task.initialise(*parts)
    resumed.parts = parts
    if asked.seconds:
        task.measure_hardware()
    with showing_status(quiet or not task.setup.group.is_main):
        return fit(resumed, budget, quiet, started, sources.values())


def _require_whole(folder: RunFolder) -> None:
    """Training on needs both the model and the checkpoint. With only one, it would start anew and overwrite that."""
    folder.require_checkpoint()
    checkpoint = None if folder.has_weights else folder.read_checkpoint()
    if checkpoint and checkpoint[1]["step"] > 1:
        raise HornbookError(tr("{path} has lost its model.safetensors. Restore it from a copy.", path=folder.path))
