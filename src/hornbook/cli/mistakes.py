"""What was probably meant by a command that cannot be run."""

import difflib
import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import typer

from hornbook.cli.parser import translated
from hornbook.data.folders import entries, is_on_disk
from hornbook.errors import NotFound, message_of
from hornbook.files import as_path
from hornbook.i18n import tr
from hornbook.shell import joined, quoted

_TAKE_DATA = ("auto", "compare", "preview", "train")
_TAKE_A_RUN_AND_INPUTS = ("evaluate", "inspect", "predict")
_LEAST_LIKENESS = 0.8
_MOST_WORDS_IN_A_NAME = 8
_OTHER_NAMES = {"learning_rate": "lr"}
_EXTRA_ARGUMENTS = re.compile(r"Got unexpected extra argument\(s\) \((.*)\)", re.DOTALL)
_OPTION_WITH_DASHES = re.compile(r"[–—－]+([a-z][a-z-]*)")
"""Word, slides and a Chinese keyboard make these of two hyphens."""


def misuse(error: typer.TyperException, arguments: Sequence[str]) -> str:
    """The parser's complaint and its cure: what was probably meant, or else the verb's example."""
    message = getattr(error, "format_message", error.__str__)()
    context = getattr(error, "ctx", None)
    if context is None:
        return translated(message)
    options = {name for param in context.command.params for name in param.opts}
    if context.parent is None and (cure := _system_for_a_verb(arguments)):
        return cure
    if "--set" in options and (cure := _setting_without_set(getattr(error, "option_name", ""), message)):
        return cure
    for found in filter(None, map(_OPTION_WITH_DASHES.fullmatch, arguments)):
        option = f"--{found[1]}"
        if option in options:
            return tr("An option starts with two plain hyphens. Write: {option}", option=option)
    if cure := _name_without_quotes(arguments):
        return cure
    if "Did you mean" in message:
        return translated(message)
    example = context.command.help.partition("Example:")[2].strip()
    cure = tr("Example: {example}", example=example) if context.parent else tr("See: hornbook --help")
    return tr("{complaint}. {cure}", complaint=translated(message).rstrip(".。"), cure=cure)


def failure(error: Exception, arguments: Sequence[str]) -> str:
    """A verb's failure, with what was probably meant.

    This names the user's files, which a server must not do. So it is here, and not where the error is raised.
    """
    message = message_of(error)
    if not isinstance(error, NotFound):
        return _run_after_its_input(arguments) or message
    cure = _name_without_quotes(arguments) or _other_name(error.name, arguments)
    return tr("{sentence} {cure}", sentence=message, cure=cure) if cure else message


def _system_for_a_verb(arguments: Sequence[str]) -> str | None:
    from hornbook import catalogue

    for entry in catalogue.entries():
        if entry.name in arguments[:1]:
            start = next(iter(entry.commands.values()), f"hornbook train {entry.name}")
            return tr("{name} is a system, and a verb goes first. Try: {start}", name=entry.name, start=start)
    return None


def _setting_without_set(option: str, message: str) -> str | None:
    from hornbook import catalogue

    extra = _EXTRA_ARGUMENTS.fullmatch(message)
    if extra and re.match(r"\w+=", extra[1]):
        return tr("Each KEY=VALUE needs a --set of its own. Write: --set {name}=VALUE", name=extra[1].partition("=")[0])
    name = option.removeprefix("--").replace("-", "_")
    name = _OTHER_NAMES.get(name, name)
    declared = (recipe.load().settings.declared() for entry in catalogue.entries() for recipe in entry.recipes)
    if name and any(name in settings for settings in declared):
        return tr("A model's own settings go by --set. Write: --set {name}=VALUE", name=name)
    return None


def _name_without_quotes(arguments: Sequence[str]) -> str | None:
    for start, count in itertools.product(range(1, len(arguments)), range(2, _MOST_WORDS_IN_A_NAME + 1)):
        name = " ".join(arguments[start : start + count])
        if start + count <= len(arguments) and is_on_disk(name):
            return tr("A name with a space needs quotes. Write: {name}", name=quoted(name))
    return None


def _other_name(name: str, arguments: Sequence[str]) -> str | None:
    """A run that lacks its `runs/`, a file that lacks its suffix, or a misspelt file or data set."""
    from hornbook.data.named.listing import DATASETS

    if name not in arguments:  # some file named it
        return None
    path = as_path(name)
    takes_data = arguments[0] in _TAKE_DATA
    others = {each: Path(each) for each in DATASETS} if takes_data and path.name == name else {}
    with suppress(OSError, ValueError):
        others |= {entry.name: entry for entry in entries(path.parent)}
    meant = [Path("runs", path)] if _is_a_run(Path("runs", path)) else []
    meant += [other for other in others.values() if other.stem.lower() == path.stem.lower()]
    meant += [others[each] for each in difflib.get_close_matches(path.name, others, cutoff=_LEAST_LIKENESS)]
    if meant:
        return tr("Did you mean {nearest}?", nearest=quoted(meant[0]))
    return tr("For data to try, see: hornbook datasets") if takes_data else None


def _run_after_its_input(arguments: Sequence[str]) -> str | None:
    match arguments:
        case [verb, first, second, *rest] if verb in _TAKE_A_RUN_AND_INPUTS:
            if _is_a_run(Path(second)) and is_on_disk(first) and not _is_a_run(Path(first)):
                command = joined(["hornbook", verb, second, first, *rest])
                return tr("The run goes first. Write: {command}", command=command)
    return None


def _is_a_run(folder: Path) -> bool:
    return is_on_disk(folder / "run.json")
