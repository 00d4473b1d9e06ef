"""Where a command's data came from, so that it can be named and found again.

A run folder gets shared, and an absolute path would tell the user's name and the layout of their disk. So the folder
holds only a relative path or a bare name. The absolute path is kept apart from it, in the user's private cache.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from hornbook.data.cache import path_for, store
from hornbook.data.folders import is_on_disk
from hornbook.data.named.store import dataset_of, without_cache
from hornbook.engine.folder import Record
from hornbook.files import as_path
from hornbook.i18n import tr
from hornbook.shell import joined, quoted

ROLES = ("train", "val", "weights")
"""The keys of `Record.data` that name a source."""

_SLASH = r"[/\\]"  # Windows takes either


def as_typed(source: object) -> object:
    """A source as the user would name it: a data set goes by its name, and not by its place in the cache."""
    dataset = dataset_of(source)
    return dataset.name if dataset else source


def with_usual_target(settings: Mapping[str, object], source: object) -> dict[str, object]:
    """The settings, with the column that a named table is meant to predict unless they name one."""
    dataset = dataset_of(source)
    usual = {"target": dataset.target} if dataset and dataset.target else {}
    return {**usual, **settings}


def absolute(source: object) -> Path | None:
    """The file or folder that a source names. Data in memory, a hub id and a published set's name have none."""
    if not isinstance(source, str | os.PathLike) or not is_on_disk(as_path(source)):
        return None
    return as_path(source).resolve()


def is_in_memory(source: object) -> bool:
    """Whether a source is the data itself, and not its name."""
    return source is not None and not isinstance(source, str | os.PathLike)


def title_of(source: object) -> str:
    """What a report calls a source."""
    if source is None:
        return tr("the built-in sample")
    if is_in_memory(source):
        return tr("data in memory")
    source = as_typed(source)
    return (absolute(source) or Path(str(source))).name


def remember(record: Record, folder: Path, **sources: object) -> None:
    """Note in the record of the run in `folder` where the source of each of the ROLES is."""
    for role, given in sources.items():
        source = as_typed(given)
        path = absolute(source)
        if path is None:
            record.data[role] = None if source is None or is_in_memory(source) else str(source)
            continue
        record.data[role] = _seen_from(folder.resolve(), path)
        store(_private_note(record, role), os.fsencode(path))


def recall(record: Record, folder: Path, role: str) -> str | None:
    """The source of one of the ROLES: the first of its `places` that exists, or else the name that was recorded."""
    found = [str(place) for place in places(record, folder, role) if is_on_disk(place)]
    return found[0] if found else record.data[role]


def places(record: Record, folder: Path, role: str) -> list[Path]:
    """Where a source may be: beside the run as it was in training, or at its old place if the run has moved."""
    name = record.data.get(role)
    if name is None:
        return []
    found = []
    if name.startswith("../") or Path(name).is_absolute():
        found.append(Path(os.path.normpath(folder.resolve() / name)))
    with contextlib.suppress(OSError):
        found.append(Path(os.fsdecode(_private_note(record, role).read_bytes())))
    return found


def _seen_from(folder: Path, path: Path) -> str:
    """The way from the run's folder to a source, or just its name if that way leads through the top of the disk."""
    shared = next((parent for parent in folder.parents if path.is_relative_to(parent)), None)
    if shared is None or shared == shared.parent or shared in Path.home().parents:
        return path.name
    return Path(os.path.relpath(path, folder)).as_posix()


def _private_note(record: Record, role: str) -> Path:
    return path_for("sources", [record.data["fingerprints"], role, record.data[role]], "hornbook")


def shareable(record: Record, sources: Iterable[object]) -> Record:
    """A copy of the record in which no text gives the absolute path of one of the sources."""
    named = [*sources, *(value for value in record.settings.values() if re.search(_SLASH, str(value)))]
    return replace(
        record,
        settings={
            name: without_folders(value, named) if isinstance(value, str) else value
            for name, value in record.settings.items()
        },
        notes=[without_folders(note, named) for note in record.notes],
        findings=[without_folders(note, named) for note in record.findings],
        search=[trial | {"failure": without_folders(trial.get("failure", ""), named)} for trial in record.search],
        commands=[without_folders(command, named) for command in record.commands],
    )


def without_folders(text: str, sources: Iterable[object]) -> str:
    """The text with the absolute folder of each source made relative to the working folder, or else left out."""
    if not re.search(_SLASH, text):
        return text
    text = without_cache(text)
    folders = set()
    for source in sources:
        if isinstance(source, str | os.PathLike) and (path := absolute(source)):
            folders |= {path.parent, as_path(source).parent}
    here = Path.cwd()
    for folder in sorted(folders, key=lambda folder: -len(folder.parts)):
        if folder.is_absolute() and folder != folder.parent:
            is_below = here in folder.parents and here != here.parent
            shorter = folder.relative_to(here) if is_below else None
            for spelt in (str, _inside_quotes):
                pattern = "".join(re.escape(name) + _SLASH for name in re.split(_SLASH, spelt(folder)))
                text = (spelt(shorter) + os.sep if shorter else "").join(re.split(pattern, text))
    return text


def _inside_quotes(path: object) -> str:
    """As a command spells it."""
    word = quoted(path)
    return word if word == str(path) else word[1:-1]


def command_line(words: list[object], options: Mapping[str, object], settings: Mapping[str, object]) -> str:
    """The command that does what a call did. `words` are the verb and its arguments. A switch is an option of True."""
    verb, *arguments = [_as_word(word) for word in words if word is not None]
    named = []
    for name, value in options.items():
        if value is not None:
            option = f"-{name}" if len(name) == 1 else f"--{name}"
            named += [option] if value is True else [option, _as_word(value)]
    for name, value in settings.items():
        values = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        named += ["--set", f"{name}={values}"]
    if any(argument.startswith("-") for argument in arguments):  # it would be taken for an option
        return joined(["hornbook", verb, *named, "--", *arguments])
    return joined(["hornbook", verb, *arguments, *named])


def _as_word(value: object) -> str:
    typed = as_typed(value)
    return str(typed) if isinstance(typed, str | os.PathLike | int | float) else "IN_MEMORY"
