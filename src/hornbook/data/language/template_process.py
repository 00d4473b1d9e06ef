"""The program that renders chat templates for `chat_template.py`, in a process of its own. It imports only Jinja.

Each line of its input is a request in JSON: the template's `source`, its `variables` and the `seconds` that it may
take. Each line of its output has the `text` or an `error`. If the time runs out, the process ends.
"""

import faulthandler
import json
import signal
import sys
from functools import cache
from typing import ClassVar, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment


class _Generation(Extension):
    """`{% generation %}` marks a reply for transformers' trainer, and writes nothing itself."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


@cache
def _compiled(source: str) -> Template:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
    )
    return environment.from_string(source, {"raise_exception": _raise_exception})


def main() -> None:
    """Answer requests until the input is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent
    for line in sys.stdin:
        request = json.loads(line)
        faulthandler.dump_traceback_later(request["seconds"], exit=True)  # it stops even a loop inside C code
        try:
            reply = {"text": _compiled(request["source"]).render(request["variables"])}
        except Exception as error:  # a template can fail in any way that Python can
            reply = {"error": str(error)[:200] or type(error).__name__}
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
