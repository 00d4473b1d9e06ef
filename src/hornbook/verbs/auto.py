"""The verb `auto`."""

from collections.abc import Mapping
from dataclasses import asdict
from time import perf_counter

from hornbook.activity import doing
from hornbook.data.named.store import fetched
from hornbook.data.tables.parsed import parsing_once
from hornbook.engine.budget import Budget, parse_seconds
from hornbook.engine.folder import Record, RunFolder
from hornbook.engine.group import Group
from hornbook.engine.progress import Display
from hornbook.engine.status_line import showing_status
from hornbook.engine.threads import sharing
from hornbook.errors import HornbookError, unknown
from hornbook.files import StrPath
from hornbook.i18n import tr
from hornbook.settings import given_settings
from hornbook.tasks.common.sniffing import guesses
from hornbook.verbs.choosing import Choice
from hornbook.verbs.destinations import output_folder
from hornbook.verbs.entrants import Wishes, reading_task
from hornbook.verbs.journal import Journal
from hornbook.verbs.portfolios import PORTFOLIOS, Portfolio, portfolio_of
from hornbook.verbs.rereading import reread
from hornbook.verbs.run import Run, load
from hornbook.verbs.searching import Search
from hornbook.verbs.sources import command_line, recall, title_of, with_usual_target
from hornbook.verbs.time_limit import start_of_clock
from hornbook.verbs.train import SEED, Reading, read


@sharing()
def auto(
    data: object,
    *,
    task: str | None = None,
    val: object = None,
    out: StrPath | None = None,
    time: str | float | None = None,
    weights: Run | StrPath | None = None,
    device: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    set: Mapping[str, object] | None = None,
    quiet: bool = False,
    started: float | None = None,
    **settings: object,
) -> Run:
    """Tell the task from the data, try the models that suit it, and train the best into a new run folder.

    The choice is made within the training set, so the run's metrics are those of data that played no part in it.

    Args:
        data: A file, a folder, a name from `hornbook.datasets()` or data in memory.
        task: "classify", "regress", "forecast", "tag", "detect" or "segment". By default the data decides.
        val: As for `train`.
        out: The run folder. By default `runs/auto-N`.
        time: A limit on the whole call. By default one minute.
        weights: A pretrained model to fine-tune. By default a suitable one is used if it is already downloaded.
        device: As for `train`. It is for the networks.
        seed: It fixes the splits and every other random choice.
        encoding: As for `train`.
        set: Settings. Each goes to the models that have it.
        quiet: Whether to print nothing.
        started: As for `train`.
        **settings: Further settings, such as `target`.

    Returns:
        The trained run. Its `record.auto["verdict"]` holds what its report opens with.
    """
    started = started or perf_counter()
    seconds = parse_seconds("1m" if time is None else time)
    given = with_usual_target(given_settings(set, settings), data)
    data = fetched(data)
    val = fetched(val)
    out = output_folder(out, [data, val])
    _require_one_process()
    if data is None:
        raise HornbookError(tr("Name the data: a file, a folder or a name from `hornbook datasets`."))
    display = Display(quiet)
    with showing_status(quiet):
        with parsing_once():
            with doing(tr("Reading the data")):
                portfolio, reason = sniff(data, task, given, encoding)
            origin = None if weights is None else load(weights, device="cpu")
            wishes = Wishes(given, seconds, SEED.parse("seed", seed), device, origin)
            reader = reading_task(portfolio, wishes)
            started = start_of_clock(reader, seconds, started, quiet)
            reading = read(reader, data, val, encoding, seconds)
        display.say(reason)
        search = Search(portfolio, wishes, reader, reading, display)
        options = {
            "task": task,
            "val": val,
            "time": f"{seconds:g}s",
            "weights": origin and origin.source,
            "device": device,
            "encoding": encoding,
            "seed": seed or None,
        }
        record = Record(
            "auto",
            portfolio.task,
            {name: str(value) for name, value in given.items()},
            {},
            status="choosing",
            seed=wishes.seed,
            data=dict(reading.facts),
            budget=asdict(Budget(seconds)),
            auto={"family": portfolio.family, "reason": reason},
            commands=[command_line(["auto", data], options, given)],
        )
        had_folder = out is not None and out.is_dir()
        folder = RunFolder.create(out, "auto")
        try:
            return search.run(Journal(folder, record, reading.sources(origin)), seconds, started)
        except HornbookError:
            if not folder.has_weights:
                folder.discard(keep_folder=had_folder and folder.path == out)
            raise


def sniff(data: object, task: str | None, given: Mapping[str, object], encoding: str | None) -> tuple[Portfolio, str]:
    """The portfolio for this data, and for this task if one is named, with a sentence that explains it."""
    by_task = {each.task: each.family for each in PORTFOLIOS}
    if task is not None and task not in by_task:
        raise unknown(tr("task for {name}:", name="auto"), task, by_task)

    def explained(family: str, task: str, why: str) -> tuple[Portfolio, str]:
        return portfolio_of(family, task), tr("The task is taken to be {task}, since {why}.", task=task, why=why)

    if task is not None and task != "classify":  # only that task has several portfolios
        return explained(by_task[task], task, tr("--task says so"))
    for (kind, *_), why in guesses(data, {**given, "encoding": encoding}, has_classes=task is not None):
        if why and task in (None, kind.task):
            return explained(Choice.of(kind.model, kind.task).listed.family, kind.task, why)
    raise HornbookError(
        tr(
            "Cannot tell what to learn from {data}. It is not a table, labelled texts, tagged sentences or labelled "
            "pictures. Name the task with --task, or see `hornbook list` for other models.",
            data=title_of(data),
        )
    )


def resume_choosing(
    folder: RunFolder, limit: float | None, data: object, val: object, device: str | None, quiet: bool, started: float
) -> Run:
    """Go on with an `auto` that had not chosen yet: under a new time `limit`, or to the end of its own."""
    _require_one_process()
    record = folder.read_record()
    portfolio = portfolio_of(record.auto["family"], record.task)
    with showing_status(quiet):
        weights = recall(record, folder.path, "weights")
        origin = None if weights is None else load(weights, device="cpu")
        wishes = Wishes(record.settings, record.budget["seconds"], record.seed, device, origin)
        reader = reading_task(portfolio, wishes)
        with doing(tr("Reading the data")):
            parts = reread(record, folder.path, reader, data, val)
        data = recall(record, folder.path, "train") if data is None else data
        val = recall(record, folder.path, "val") if val is None else val
        reading = Reading(data, val, parts, record.data)
        search = Search(portfolio, wishes, reader, reading, Display(quiet))
        if limit:
            record.commands.append(command_line(["resume", folder.path], {"time": f"{limit:g}s"}, {}))
        else:  # reading the data again costs none of the time that was left
            started = perf_counter() - record.seconds
        return search.run(Journal(folder, record, reading.sources(origin)), limit or wishes.seconds, started)


def _require_one_process() -> None:
    if Group.join().size > 1:
        raise HornbookError(tr("auto runs in one process: start it without torchrun."))
