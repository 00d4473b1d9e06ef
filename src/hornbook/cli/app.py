"""The `hornbook` program: it gathers the commands, and turns failures into one line and an exit status."""

import gc
import importlib
import io
import pkgutil
import sys
import time
from collections.abc import Sequence

STARTED = time.perf_counter()
"""--time counts from here."""

import typer  # noqa: E402

from hornbook.cli import commands  # noqa: E402
from hornbook.errors import HornbookError  # noqa: E402
from hornbook.report.text import printable  # noqa: E402

_LISTED_FIRST = ("browsing", "training", "using", "comparing")

app = typer.Typer(
    help="The landmarks of a first AI course, on your own files.\n\nExample: hornbook train gpt book.txt --time 1m",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    for name in (*_LISTED_FIRST, *(found.name for found in pkgutil.iter_modules(commands.__path__))):
        importlib.import_module(f"{commands.__name__}.{name}")
    try:
        return app(list(arguments) or ["--help"], prog_name="hornbook", standalone_mode=False) or 0
    except HornbookError as error:
        message, status = str(error), error.exit_status
    except typer.TyperException as error:
        message, status = getattr(error, "format_message", error.__str__)(), 2
    except typer.Abort:
        return 130
    except OSError as error:
        message, status = (
            f"{error.filename or 'Cannot write'}: {error.strerror}. Whatever was saved before is whole.",
            1,
        )
    except MemoryError:
        message, status = "Out of memory. Use less data or a smaller model.", 1
    print(f"error: {printable(message)}", file=sys.stderr)
    return status


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that cannot show a character must not end the command
            stream.reconfigure(errors="backslashreplace")
    # Importing torch makes many lasting objects, which the collector would keep visiting, then and again at exit.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
