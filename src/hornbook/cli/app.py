"""The `hornbook` program: it gathers the commands, and turns failures into one line and an exit status."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

STARTED = time.perf_counter()
"""--time counts from here."""

import typer  # noqa: E402

from hornbook.cli import commands  # noqa: E402
from hornbook.cli.output import prepare_streams, remark, say  # noqa: E402
from hornbook.cli.parser import TranslatedGroup, translated  # noqa: E402
from hornbook.engine.status_line import showing_status  # noqa: E402
from hornbook.errors import FAILURES, HornbookError, message_of  # noqa: E402
from hornbook.i18n import LANGUAGES, language, tr  # noqa: E402
from hornbook.shell import unescaped  # noqa: E402

_LISTED_FIRST = ("browsing", "studio", "explain", "show", "preview", "training", "using", "inspect", "comparing")

app = typer.Typer(
    help="The landmarks of a first AI course, on your own files.\n\nExample: hornbook train gpt book.txt --time 1m",
    cls=TranslatedGroup,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"hornbook {version('hornbook')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
    lang: Annotated[str | None, typer.Option(help="en or zh (中文), with any verb. By default the locale's.")] = None,
) -> None:
    pass


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    name, arguments = _take_language(arguments)
    if name not in (None, *LANGUAGES):
        remark("error: --lang takes en or zh. --lang 的值是 en 或 zh。")
        return 2
    with language(name):
        return _run(arguments)


def _take_language(arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    """The value of --lang, and the other arguments. It may stand anywhere, and the parser's own messages need it."""
    name = None
    others = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            others += [word, *words]
        elif word == "--lang":
            name = next(words, "")
        elif word.startswith("--lang="):
            name = word.removeprefix("--lang=")
        else:
            others.append(word)
    return name, others


def _run(arguments: Sequence[str]) -> int:
    for name in (*_LISTED_FIRST, *(found.name for found in pkgutil.iter_modules(commands.__path__))):
        importlib.import_module(f"{commands.__name__}.{name}")
    try:
        with showing_status():
            return app(list(arguments) or ["--help"], prog_name="hornbook", standalone_mode=False) or 0
    except FAILURES as error:
        message = message_of(error)
        status = error.exit_status if isinstance(error, HornbookError) else 1
    except typer.TyperException as error:
        message = _misuse(error, arguments)
        status = 2
    except typer.Abort:
        return 130
    remark(tr("error: {message}", message=message))
    return status


def _misuse(error: typer.TyperException, arguments: Sequence[str]) -> str:
    """The parser's complaint and its cure: what was probably meant, or else the verb's example."""
    from hornbook import catalogue

    message = getattr(error, "format_message", error.__str__)()
    context = getattr(error, "ctx", None)
    if context is None:
        return translated(message)
    entries = {entry.name: entry for entry in catalogue.entries()}
    if arguments and arguments[0] in entries and context.parent is None:
        entry = entries[arguments[0]]
        start = next(iter(entry.commands.values()), f"hornbook train {entry.name}")
        return tr("{name} is a system, and a verb goes first. Try: {start}", name=entry.name, start=start)
    name = getattr(error, "option_name", "").removeprefix("--").replace("-", "_")
    settings = (recipe.load().settings.declared() for entry in entries.values() for recipe in entry.recipes)
    if any("--set" in option.opts for option in context.command.params) and any(name in own for own in settings):
        return tr("A model's own settings go by --set. Write: --set {name}=VALUE", name=name)
    if "Did you mean" in message:
        return translated(message)
    example = context.command.help.partition("Example:")[2].strip()
    cure = tr("Example: {example}", example=example) if context.parent else tr("See: hornbook --help")
    return tr("{complaint}. {cure}", complaint=translated(message).rstrip(".。"), cure=cure)


def main() -> None:
    """The entry point of the `hornbook` program."""
    prepare_streams()
    # Importing torch makes many lasting objects, which the collector would keep visiting, then and again at exit.
    gc.set_threshold(200_000)
    status = None

    @atexit.register  # before any library's handler, so that it runs after them all
    def skip_teardown() -> None:
        """Python would now take the modules apart one by one, which for torch's takes a fifth of a second."""
        if status is not None:
            with suppress(OSError):  # a closed pipe is left to Python
                print(end="", flush=True)
                print(end="", file=sys.stderr, flush=True)
                os._exit(status)

    status = run([unescaped(argument) for argument in sys.argv[1:]])
    gc.freeze()
    sys.exit(status)
