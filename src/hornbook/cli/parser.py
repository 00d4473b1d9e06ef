"""The parser's help and complaints, in the user's language.

The commands are declared once, before the language is known, so their help is translated as it is shown.
`translations/update.py` finds it in their docstrings and in each `help=`.
"""

import re
from collections.abc import Sequence
from typing import Any

from typer import Context
from typer._click.formatting import HelpFormatter
from typer.core import TyperGroup

from hornbook.i18n import tr, tr_noop
from hornbook.report.text import wrapped

_WIDEST_COLUMN = 30
_PLAIN_NUMBER = re.compile("[0-9]{1,18}")

_VERBS = {
    tr_noop("Commands to learn the course"): ("studio", "show", "explain", "list", "datasets"),
    tr_noop("Commands to train a model"): ("auto", "preview", "train", "resume", "compare", "runs"),
    tr_noop("Commands to use a model"): (
        "predict",
        "generate",
        "chat",
        "evaluate",
        "inspect",
        "face",
        "export",
        "serve",
    ),
    tr_noop("Commands for search and games"): ("play", "analyse", "plan", "life"),
    tr_noop("Commands for logic and knowledge"): ("prove", "query", "consult", "dendral", "ask", "translate"),
    tr_noop("Commands for this machine"): ("doctor", "cache"),
}
"""The sections of `hornbook --help`. A test checks that each verb is in one."""

TYPER_MESSAGES = (
    tr_noop("Arguments"),
    tr_noop("Options"),
    tr_noop("Commands"),
    tr_noop("Show this message and exit."),
    tr_noop("Install completion for the current shell."),
    tr_noop("Show completion for the current shell, to copy it or customize the installation."),
    tr_noop("[required]"),
    tr_noop("[default: {value}]"),
    tr_noop("Missing command."),
    tr_noop("Missing argument {name}."),
    tr_noop("Missing option {name}."),
    tr_noop("No such command {name}. Did you mean {nearest}?"),
    tr_noop("No such command {name}."),
    tr_noop("No such option: {name} (Possible options: {nearest})"),
    tr_noop("No such option: {name}"),
    tr_noop("Option {name} requires an argument."),
    tr_noop("Option {name} does not take a value."),
    tr_noop("Got unexpected extra argument(s) ({words})"),
    tr_noop("Invalid value for {name}: Input should be a valid integer, unable to parse string as an integer"),
    tr_noop("Invalid value for {name}: Input should be a valid number, unable to parse string as a number"),
    tr_noop("Invalid value for {name}: {reason}"),
    tr_noop("Example: {example}"),
)
"""Typer has no catalogue of its own, and gives these with their fields filled in. The first that matches is taken."""


def translated(text: str) -> str:
    """Translate a paragraph of help, or one of the parser's complaints."""
    for message in TYPER_MESSAGES:
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(message))
        if match := re.fullmatch(pattern, text, re.DOTALL):
            return tr(message, **match.groupdict())
    return tr(text)


def _paragraphs(text: str) -> list[str]:
    return [translated(" ".join(paragraph.split())) for paragraph in text.split("\n\n")]


def _without_type(name: str) -> str:
    """`--time <str>` becomes `--time TIME`, and `DATA <list[str]>` becomes `DATA`."""
    word, has_type, _ = name.partition(" <")
    if has_type and word.startswith("-"):
        return f"{word} {word.rpartition('-')[2].upper()}"
    return word


class _TranslatingFormatter(HelpFormatter):
    """Typer's layout, without Python's types, and with lines that may break between two Chinese characters."""

    def __init__(self, context: Context) -> None:
        super().__init__(width=context.terminal_width, max_width=context.max_content_width)
        self._commands = getattr(context.command, "commands", {})

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        super().write_usage(prog, re.sub("[{}]", "", args), tr("Usage: "))

    def write_heading(self, heading: str) -> None:
        self.write(tr("{heading}:", heading=translated(heading)) + "\n")

    def write_text(self, text: str) -> None:
        self.write("\n".join(self._lines(paragraph, self.current_indent) for paragraph in _paragraphs(text)))

    def write_dl(self, rows: Sequence[tuple[str, str]], col_max: int = _WIDEST_COLUMN, col_spacing: int = 2) -> None:
        rows = [(_without_type(name), help) for name, help in rows]
        column = self.current_indent + min(col_max, max(len(name) for name, _ in rows)) + col_spacing
        for name, help in rows:
            start = " " * self.current_indent + name
            lines = self._lines(self._description(name, help), column)
            fits = len(start) + col_spacing <= column
            self.write(start + (lines[len(start) :] if fits else "\n" + lines))

    def _description(self, name: str, help: str) -> str:
        if name in self._commands:  # its `help` was cut to fit a line
            return _paragraphs(self._commands[name].help)[0]
        return "  ".join(translated(part) for part in re.split(r"  (?=\[)", help) if part)

    def _lines(self, text: str, indent: int) -> str:
        return "".join(" " * indent + line + "\n" for line in wrapped(text, self.width - indent))


class _LazyValidation:
    """Typer validates every value with pydantic, whose import takes longer than many a whole command.

    This stands in for a parameter's validator, and asks for the real one only if the value may need it.
    """

    def coerce(self, value: object, param: Any, ctx: Context) -> object:
        annotation = param.type_descriptor.annotation
        is_plain = value is param.default or _is_printable(value)
        if value is None or (is_plain and type(value) is annotation):
            return value
        is_any_integer = annotation is int and param.min is None and param.max is None
        if is_any_integer and isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value):
            return int(value)
        if annotation == list[str] and isinstance(value, list | tuple) and value and all(map(_is_printable, value)):
            return list(value)
        param._runtime_param = None
        return param.get_runtime_param().coerce(value, param=param, ctx=ctx)


def _is_printable(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


class _TranslatingContext(Context):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        params: list[Any] = self.command.get_params(self)
        for param in params:
            param._runtime_param = _LazyValidation()

    def make_formatter(self) -> HelpFormatter:
        return _TranslatingFormatter(self)


class Program(TyperGroup):
    """The group of all the verbs. It shows its own help, and that of every verb, in the current language."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        _translate_help(self)

    def format_commands(self, ctx: Any, formatter: HelpFormatter) -> None:
        for heading, verbs in _VERBS.items():
            with formatter.section(heading):
                formatter.write_dl([(verb, "") for verb in verbs])


def _translate_help(command: Any) -> None:
    command.context_class = _TranslatingContext
    for inner in getattr(command, "commands", {}).values():
        _translate_help(inner)
