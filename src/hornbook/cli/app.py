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

from hornbook.cli import commands, mistakes  # noqa: E402
from hornbook.cli.output import prepare_streams, remark, say  # noqa: E402
from hornbook.cli.parser import Program  # noqa: E402
from hornbook.engine.status_line import showing_status  # noqa: E402
from hornbook.errors import FAILURES, HornbookError  # noqa: E402
from hornbook.i18n import LANGUAGES, language, tr  # noqa: E402
from hornbook.shell import advice_on_commands, unescaped  # noqa: E402

app = typer.Typer(
    help="The landmarks of a first AI course, on your own files.\n\nExample: hornbook train gpt book.txt --time 1m",
    cls=Program,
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
        status = _run(_with_options_for_words(arguments))
        if sys.stderr.isatty() and (advice := advice_on_commands()):
            remark(advice)
        return status


def _with_options_for_words(arguments: list[str]) -> list[str]:
    """`help train` is `train --help`, as in git and pip."""
    match arguments:
        case []:
            return ["--help"]
        case ["help", *verb]:
            return [*verb, "--help"]
        case ["version"]:
            return ["--version"]
    return arguments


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
    for found in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{found.name}")
    try:
        with showing_status():
            return app(list(arguments), prog_name="hornbook", standalone_mode=False) or 0
    except FAILURES as error:
        message = mistakes.failure(error, arguments)
        status = error.exit_status if isinstance(error, HornbookError) else 1
    except typer.TyperException as error:
        message = mistakes.misuse(error, arguments)
        status = 2
    except typer.Abort:
        return 130
    remark(tr("error: {message}", message=message))
    return status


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
