"""The run folder: plain data, written atomically, never overwritten by another run."""

import errno
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from hornbook.data.spreadsheet import write_csv
from hornbook.engine.learner import Arrays, Metrics
from hornbook.errors import HornbookError
from hornbook.files import reading_saved, replacing, write
from hornbook.settings import Settings

FORMAT = 1


@dataclass
class Record:
    """run.json."""

    model: str
    task: str
    settings: Settings
    schema: dict[str, Any]
    """What training fixed: classes, columns, preprocessing, the size of the vocabulary."""
    format: int = FORMAT
    status: str = "training"
    """"training" until it is "finished" or has "failed"."""
    seed: int = 0
    float32: bool = False
    """Whether that precision was asked for. Then it holds wherever the run is used, so that its metrics repeat."""
    own_model: str | None = None
    """The name of the user's class, where one stood for the model."""
    data: dict[str, Any] = field(default_factory=dict)
    """Where the data was, its encoding, and the fingerprints of its two parts."""
    notes: list[str] = field(default_factory=list)
    budget: dict[str, Any] = field(default_factory=dict)
    search: list[dict[str, Any]] = field(default_factory=list)
    """How each value did, the best first, where a setting was given several."""
    commands: list[str] = field(default_factory=list)
    metrics: Metrics = field(default_factory=dict)
    baseline: Metrics = field(default_factory=dict)
    seconds: float = 0.0
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RunFolder:
    FILES = (
        "run.json",
        "model.safetensors",
        "checkpoint.safetensors",
        "tokenizer.json",
        "lexicon.json",
        "history.csv",
        "report.html",
    )

    path: Path

    @classmethod
    def create(cls, out: Path | None, name: str) -> "RunFolder":
        """`out`, or `runs/NAME-1`. Where that is taken, the next free number."""
        numbered = (Path(f"{out or Path('runs', name)}-{number}") for number in itertools.count(2 if out else 1))
        for path in itertools.chain([out] if out else [], numbered):
            try:
                path.mkdir(parents=True, exist_ok=True)
                if not any(path.iterdir()):
                    (path / ".lock").touch(exist_ok=False)  # of two commands started together, one gets it
                    return cls(path)
            except FileExistsError:
                continue
            except OSError as error:
                raise HornbookError(
                    f"Cannot make the run folder {path}: {error.strerror}. Choose another with --out."
                ) from error
        raise AssertionError("the numbers never end")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second command from training this run at the same time."""
        import filelock

        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise HornbookError(f"{self.path} is being trained by another command. Stop that one first.") from None
        with lock:
            yield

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
        return (self.path / "checkpoint.safetensors").exists()

    def write_record(self, record: Record) -> None:
        write(self.path / "run.json", json.dumps(asdict(record), indent=2, ensure_ascii=False))

    def read_record(self) -> Record:
        with reading_saved(self.path / "run.json") as path:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise HornbookError(f"{path} has format {fields['format']}, from a later Hornbook. Upgrade to open it.")
            return Record(**fields)

    def write_weights(self, weights: Arrays) -> None:
        _write_arrays(self.path / "model.safetensors", weights)

    def read_weights(self) -> Arrays:
        with reading_saved(self.path / "model.safetensors") as path:
            return safetensors.numpy.load_file(path)

    def write_checkpoint(self, arrays: Arrays, position: dict[str, Any]) -> None:
        _write_arrays(self.path / "checkpoint.safetensors", arrays, {"position": json.dumps(position)})
        rows = position["history"]
        columns = list(dict.fromkeys(name for row in rows for name in row))
        write_csv(self.path / "history.csv", columns, ([row.get(name) for name in columns] for row in rows))

    def read_history(self) -> list[Metrics]:
        checkpoint = self.read_checkpoint()
        return checkpoint[1]["history"] if checkpoint else []

    def read_checkpoint(self) -> tuple[Arrays, dict[str, Any]] | None:
        if not self.has_checkpoint:
            return None
        with reading_saved(self.path / "checkpoint.safetensors") as path, safetensors.safe_open(path, "numpy") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, json.loads(file.metadata()["position"])  # noqa: SIM118


def _write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as partial:
        try:
            safetensors.numpy.save_file(
                {name: np.asarray(array, order="C") for name, array in arrays.items()}, partial, metadata
            )
        except safetensors.SafetensorError as error:  # a full disk, most likely
            raise OSError(errno.EIO, str(error), str(path)) from error
