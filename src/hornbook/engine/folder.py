"""The run folder: plain data, written atomically, never overwritten by another run."""

import errno
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import safetensors
import safetensors.numpy

from hornbook.data.spreadsheet import write_csv
from hornbook.engine.held_files import when_free
from hornbook.engine.learner import Arrays, Metrics
from hornbook.engine.migration import FORMAT, arrays_from_format_1, migrate_record
from hornbook.errors import HornbookError
from hornbook.files import FILE_MANAGERS_FILES, is_empty, opening, reading_saved, replacing, write
from hornbook.i18n import tr

_SECONDS_FOR_LOCK = 0.2  # a command that lists the runs holds each lock for an instant
_LONGEST_INDENTED = 1_000_000  # characters of a record. Indenting is slow, and nobody reads a longer one


@dataclass
class Record:
    """The contents of run.json."""

    model: str
    task: str
    settings: dict[str, Any]
    schema: dict[str, Any]
    """What training fixed: classes, columns, preprocessing, the size of the vocabulary."""
    format: int = FORMAT
    status: str = "training"
    """"training" until it is "finished" or has "failed". Before that, a run of `auto` is "choosing"."""
    seed: int = 0
    float32: bool = False
    """Whether that precision was asked for. Then it holds wherever the run is used, so that its metrics repeat."""
    own_model: str | None = None
    """The name of the user's class, where one stood for the model."""
    data: dict[str, Any] = field(default_factory=dict)
    """Where the data was, its encoding, and the fingerprints of the whole and of its two parts.

    Under --time, "used" is the share of it that was read, and "scored" the share of the validation set in `metrics`.
    "sorted_by_pathlib" marks a run of format 1, whose files came in an order that depended on its system.
    """
    notes: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    """Those of the notes that are about the trained model. Training on replaces them."""
    budget: dict[str, Any] = field(default_factory=dict)
    search: list[dict[str, Any]] = field(default_factory=list)
    """How each value did, the best first, where a setting was given several."""
    auto: dict[str, Any] = field(default_factory=dict)
    """Of a run that `auto` made: how it chose, and its verdict on the model."""
    commands: list[str] = field(default_factory=list)
    metrics: Metrics = field(default_factory=dict)
    baseline: Metrics = field(default_factory=dict)
    seconds: float = 0.0
    versions: dict[str, str] = field(default_factory=dict)
    hardware: dict[str, Any] = field(default_factory=dict)
    """The device, the precision, the threads, the speed that sized the model, and the route of matrix products."""


@dataclass(frozen=True)
class RunFolder:
    """The files of one run: run.json, the model, the checkpoint, history.csv and the report."""

    path: Path

    @classmethod
    def create(cls, out: Path | None, name: str) -> "RunFolder":
        """`out`, or `runs/NAME-1`. Where that is taken, the next free number.

        A folder such as `.` or `~` has no name to number. If it holds anything, the run goes inside it, as `NAME-1`.
        """
        first = 1
        if out is None:
            stem = Path("runs", name)
        elif out.name in ("", "..") or out == Path.home():
            stem = out / name
        else:
            stem = out
            first = 2
        numbered = (Path(f"{stem}-{number}") for number in itertools.count(first))
        for path in itertools.chain([out] if out else [], numbered):
            try:
                path.mkdir(parents=True, exist_ok=True)
                if is_empty(path):
                    (path / ".lock").touch(exist_ok=False)  # of two commands started together, one gets it
                    return cls(path)
            except FileExistsError:
                continue
            except OSError as error:
                raise HornbookError(
                    tr(
                        "Cannot make the run folder {path}: {strerror}. Choose another with --out.",
                        path=path,
                        strerror=error.strerror,
                    )
                ) from error
        raise AssertionError("the numbers never end")

    def discard(self, keep_folder: bool) -> None:
        """Undo `create`, for a run that was refused before it learnt anything."""
        for path in self.path.iterdir():
            if not (keep_folder and path.name in FILE_MANAGERS_FILES):
                path.unlink()
        if not keep_folder:
            self.path.rmdir()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second command from training this run at the same time."""
        import filelock

        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(timeout=_SECONDS_FOR_LOCK)
        except filelock.Timeout:
            raise HornbookError(
                tr("{path} is being trained by another command. Stop that one first.", path=self.path)
            ) from None
        with lock:
            yield

    @property
    def is_locked(self) -> bool:
        """Whether a command is training this run now."""
        import filelock

        try:
            if (self.path / ".lock").exists():
                with filelock.FileLock(self.path / ".lock", timeout=0):
                    return False
        except OSError as error:  # any but a Timeout means that the folder may only be read
            return isinstance(error, filelock.Timeout)
        return False

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    @property
    def has_weights(self) -> bool:
        return (self.path / "model.safetensors").exists()

    @property
    def has_checkpoint(self) -> bool:
        return self.checkpoint.exists()

    def require_checkpoint(self) -> None:
        """Training a model that has lost its checkpoint would start anew, and overwrite it."""
        if self.has_weights and not self.has_checkpoint:
            raise HornbookError(
                tr(
                    "{path} has no checkpoint.safetensors, so its training cannot go on. Its model is whole. "
                    "Restore that file, or train a new run, which most networks can start with --weights {path}.",
                    path=self.path,
                )
            )

    def trial(self, name: str) -> Path:
        """A file in which `auto` keeps the answers of one trial, until the run is finished."""
        return self.path / f"trial-{name}.safetensors"

    def remove_trials(self) -> None:
        for path in self.path.glob(self.trial("*").name):
            with suppress(PermissionError):  # Windows keeps a file that a program holds open
                path.unlink()

    def write_record(self, record: Record) -> None:
        text = json.dumps(vars(record), ensure_ascii=False)
        if len(text) < _LONGEST_INDENTED:
            text = json.dumps(vars(record), indent=2, ensure_ascii=False)
        when_free(lambda: write(self.path / "run.json", text, will_retry=True))

    def read_record(self) -> Record:
        with reading_saved(self.path / "run.json") as path:
            fields = json.loads(path.read_bytes(), object_hook=lambda fields: _SavedFields(fields, path))
            if fields["format"] > FORMAT:
                raise HornbookError(
                    tr(
                        "{path} has format {format}, from a later Hornbook. Upgrade to open it.",
                        path=path,
                        format=fields["format"],
                    )
                )
            migrate_record(fields)
            return Record(**{name: fields[name] for name in Record.__annotations__})

    def write_weights(self, weights: Arrays) -> None:
        _write_arrays(self.path / "model.safetensors", weights)

    def read_weights(self) -> Arrays:
        return self._read_arrays("model.safetensors")[0]

    def check_weights(self) -> None:
        """Refuse a model whose file is missing or cut short. Only its header is read."""
        with reading_saved(self.path / "model.safetensors") as path, safetensors.safe_open(opening(path), "numpy"):
            pass

    def write_progress(self, weights: Arrays, state: Arrays, training_state: dict[str, Any]) -> None:
        """Save the model and the checkpoint, in an order that a crash at any point cannot harm.

        The model goes first. A crash leaves it ahead of the checkpoint, and the resumed run catches up. Only the very
        first checkpoint goes before its model, so that a crash never leaves a model that has no checkpoint.
        If one of them is `InUse`, the folder is left as a crash would leave it.
        """
        is_first = not self.has_weights
        if not is_first:
            self.write_weights(weights)
        _write_arrays(self.path / "checkpoint.safetensors", state, {"position": json.dumps(training_state)})
        if is_first:
            self.write_weights(weights)

    def write_history(self, rows: list[Metrics], will_retry: bool) -> None:
        columns = list(dict.fromkeys(name for row in rows for name in row))
        write_csv(self.path / "history.csv", columns, ([row.get(name) for name in columns] for row in rows), will_retry)

    def read_history(self) -> list[Metrics]:
        checkpoint = self.read_checkpoint()
        return checkpoint[1]["history"] if checkpoint else []

    def read_checkpoint(self) -> tuple[Arrays, dict[str, Any]] | None:
        if not self.has_checkpoint:
            return None
        arrays, metadata = self._read_arrays("checkpoint.safetensors")
        with reading_saved(self.path / "checkpoint.safetensors"):
            return arrays, json.loads(metadata["position"])

    def _read_arrays(self, name: str) -> tuple[Arrays, dict[str, str]]:
        """Each file states its own format, since a crash may leave a migrated run with files of both."""
        with reading_saved(self.path / name) as path, safetensors.safe_open(opening(path), "numpy") as file:
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
        if "hornbook_format" not in metadata:
            arrays = arrays_from_format_1(arrays, self.read_record().model)
        return arrays, metadata


class _SavedFields(dict[str, Any]):
    """An object of run.json. Whichever code asks for a key that it lacks, the user is told of the file."""

    def __init__(self, fields: Any, path: Path = Path("run.json")) -> None:
        super().__init__(fields)
        self.path = path

    def __missing__(self, key: str) -> NoReturn:
        raise HornbookError(
            tr("{path} is damaged: it has no {key!r}. Restore it from a copy.", path=self.path, key=key)
        )


def _write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> None:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path, will_retry=True) as partial:
        try:
            safetensors.numpy.save_file(contiguous, partial, {"hornbook_format": str(FORMAT), **(metadata or {})})
        except safetensors.SafetensorError as error:  # a full disk, most likely
            raise OSError(errno.EIO, str(error), str(path)) from error
