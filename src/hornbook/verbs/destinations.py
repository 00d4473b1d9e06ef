"""Checking `--out`, for every verb: a result never takes the place of an input, of training data or of a run's file."""

import os
from collections.abc import Iterable
from pathlib import Path

from hornbook.data.folders import files_under, is_on_disk
from hornbook.errors import HornbookError
from hornbook.files import as_path, normalised
from hornbook.i18n import tr

_RECORDS = ("run.json", ".lock")  # a folder that holds one of these is a run or a comparison
_RUN_FILES = {*_RECORDS, "tokenizer.json", "lexicon.json", "judge.json", "history.csv", "report.html"}


def output_file(out: str | os.PathLike[str], inputs: Iterable[object]) -> Path:
    """The path of a result. An earlier result may be replaced, but not one of the `inputs`, nor a file inside one."""
    path = as_path(out)
    if _belongs_to_a_run(path):
        raise HornbookError(
            tr(
                "Writing {path} would overwrite a file of the run in {parent}. Choose another --out.",
                path=path,
                parent=path.parent,
            )
        )
    if not is_on_disk(path):
        return path
    for source in _paths(inputs):
        files = files_under(source) if path.is_file() else [source]
        if any(is_on_disk(file) and path.samefile(file) for file in files):
            raise HornbookError(
                tr("Writing {path} would overwrite data that this reads. Choose another --out.", path=path)
            )
    return path


def output_folder(out: str | os.PathLike[str] | None, inputs: Iterable[object]) -> Path | None:
    """The folder for a new run. Neither it nor the default, `runs`, may lie inside the data."""
    path = None if out is None else as_path(out)
    for source in _paths(inputs):
        if _is_inside((path or Path("runs")).resolve(), source.resolve()):
            raise HornbookError(
                tr(
                    "The run would be written inside the data, {source}. Choose a place outside it with --out.",
                    source=source,
                )
            )
    return path


def _is_inside(path: Path, folder: Path) -> bool:
    """Only the disk knows whether names that differ in their capitals or in the form of their accents are the same."""
    start = Path(*path.parts[: len(folder.parts)])
    is_spelt_alike = normalised(str(start)).casefold() == normalised(str(folder)).casefold()
    return is_spelt_alike and is_on_disk(start) and start.samefile(folder)


def _paths(inputs: Iterable[object]) -> list[Path]:
    """Those of the inputs that name a file or a folder."""
    named = [as_path(source) for source in inputs if isinstance(source, str | os.PathLike) and source != ""]
    return [path for path in named if is_on_disk(path)]


def _belongs_to_a_run(path: Path) -> bool:
    folder = path.parent
    name = path.name.lower()  # some disks do not tell capitals apart
    if not any(is_on_disk(folder / record) for record in _RECORDS):
        return False
    is_ranking = name == "results.csv" and not is_on_disk(folder / "run.json")
    return name in _RUN_FILES or name.endswith(".safetensors") or is_ranking
