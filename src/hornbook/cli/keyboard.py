"""Reading standard input, whether it is typed or piped."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress

from hornbook.errors import HornbookError
from hornbook.i18n import tr


def accept_any_bytes() -> None:
    """Where each line is a choice among known words, a character that cannot be decoded is just a wrong answer."""
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
        sys.stdin.reconfigure(errors="replace")


def typed_lines(encoding: str | None, prompt: str) -> Iterator[str]:
    """Each line as it comes, so that another program can hold the other end."""
    typing = sys.stdin.isatty()
    if typing:
        with suppress(ImportError):  # Windows has no readline, and its console edits lines itself
            import readline  # noqa: F401
    try:
        if not typing and isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=encoding or "utf-8", errors="strict", newline=None)
        while True:
            line = input(prompt if typing else "").strip("\ufeff \t")
            if line.lower() == "quit" or line.rstrip("。！.!") == "退出":
                return
            if line:
                yield line
    except EOFError:
        return
    except (UnicodeError, LookupError):
        raise HornbookError(
            tr(
                "Cannot read the input as {encoding}. Name its encoding with --encoding, such as gbk or utf-16.",
                encoding=encoding or "utf-8",
            )
        ) from None
