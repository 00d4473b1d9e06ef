"""The verb `query`."""

from collections.abc import Callable
from pathlib import Path

from hornbook.engine.budget import parse_seconds
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.logic.prolog import session
from hornbook.symbolic.shipped import read_file_or_example

_EXAMPLES = Path(session.__file__).with_name("examples")


def query(
    program: str | Path,
    goal: str,
    *,
    limit: int = 100,
    time: str | float = "30s",
    trace: bool = False,
    encoding: str | None = None,
    echo: Callable[[str], None] = lambda text: None,
) -> session.Answers:
    """Ask a Prolog program for up to `limit` answers. It is a file, a built-in example, or text with a line break.

    `echo` is given the program's output, the trace and the answers as they come.
    """
    deadline = Deadline(parse_seconds(time))
    if limit < 1:
        raise HornbookError(f"Ask for at least one answer, not {limit}.")
    if isinstance(program, str) and "\n" in program:
        text, source = normalised(program), "the program"
    else:
        text, path = read_file_or_example(program, _EXAMPLES, encoding)
        source = str(path)
    return session.ask(text, source, normalised(goal), limit, deadline, trace, echo)
