"""chat."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.output import print_json, say
from hornbook.errors import HornbookError


@app.command()
def chat(
    partner: Annotated[str, Argument(metavar="PARTNER", help="eliza or shrdlu.")],
    script: Annotated[
        str | None, Option(metavar="FILE", help="For eliza: a script, or english (the default) or chinese.")
    ] = None,
    world: Annotated[str | None, Option(metavar="FILE", help="For shrdlu: the blocks, one stack a line.")] = None,
    draw: Annotated[
        bool | None, Option(help="For shrdlu: show the world when it changes. By default, on a terminal.")
    ] = None,
    trace: Annotated[bool, Option("--trace", help="Show how each reply came about.")] = False,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Hold a conversation, typed or piped in a line at a time. End it with "quit".

    Example: hornbook chat shrdlu
    """
    from hornbook.verbs import chatting

    other = chatting.chat(partner, script=script, world=world, encoding=encoding)
    if draw and (json or not hasattr(other, "picture")):
        raise HornbookError("--draw is for shrdlu, without --json.")
    if json:
        turns = [{"input": line, "reply": other.respond(line), "trace": other.trace} for line in _lines(encoding, "")]
        return print_json({"greeting": other.greeting, "turns": turns})

    picture = getattr(other, "picture", None) if draw or (draw is None and sys.stdout.isatty()) else None
    shown = picture and _show(picture(), None)
    say(other.greeting)
    for line in _lines(encoding, "> "):
        reply = other.respond(line)
        for step in other.trace if trace else ():
            say(f"  | {step}")
        shown = picture and _show(picture(), shown)
        say(reply)
    return None


def _show(picture: object, last: object) -> object:
    from rich.console import Console

    if picture != last:
        Console(soft_wrap=True).print(picture)
    return picture


def _lines(encoding: str | None, prompt: str) -> Iterator[str]:
    """Each line as it comes, so that another program can hold the other end."""
    typing = sys.stdin.isatty()
    if typing:
        with suppress(ImportError):  # Windows has no readline, and its console edits lines itself
            import readline  # noqa: F401
    try:
        if not typing and isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=encoding or "utf-8", errors="strict", newline=None)
        while (line := input(prompt if typing else "").strip("\ufeff \t")).lower() != "quit":
            if line:
                yield line
    except EOFError:
        return
    except (UnicodeError, LookupError):
        raise HornbookError(
            f"Cannot read the input as {encoding or 'utf-8'}. Name its encoding with --encoding, such as gbk or utf-16."
        ) from None
