"""Writing words so that the user's shell reads them back as they are.

On Windows one command must suit both cmd and PowerShell. Both read double quotes. But inside them cmd expands `%`,
PowerShell expands `$` and the backtick and takes curly quotes for plain ones, and they disagree on how a quote, a last
backslash or an empty word reaches a program. No escape is common to both. So such a character is written as its code
point, as in `{U+0024}` for `$`, and the `hornbook` program puts it back.
"""

import os
import re
import shlex
import shutil
import threading
from collections.abc import Iterable

from hornbook.i18n import tr

WINDOWS = os.name == "nt"

_PLAIN_ON_WINDOWS = re.compile(r"(?!-)[\w+=:./\\-]+|--?[\w-]*")  # PowerShell would cut -1.5x at its dot
_UNSAFE_IN_QUOTES = re.compile(r'[%$`"“”„\x01-\x1f]|\\\Z|\{(?=U\+)')
_CODE_POINT = re.compile(r"\{U\+([0-9A-F]{4})\}")
_EMPTY = "{U+}"
_WORD_ON_WINDOWS = re.compile(r'"([^"]*)"|([^ ]+)')
_COMMAND = re.compile(r"(?<![\w/\\-])hornbook [a-z-]", re.ASCII)
_has_shown_a_command = threading.Event()


def quoted(word: object) -> str:
    """One word of a `hornbook` command."""
    text = str(word)
    if not WINDOWS:
        return shlex.quote(text)
    if _PLAIN_ON_WINDOWS.fullmatch(text):
        return text
    escaped = _UNSAFE_IN_QUOTES.sub(lambda found: f"{{U+{ord(found[0]):04X}}}", text)
    return f'"{escaped or _EMPTY}"'


def joined(words: Iterable[object]) -> str:
    """The command of these words."""
    return " ".join(map(quoted, words))


def split(command: str) -> list[str]:
    """The arguments that a shell makes of a command from `joined`."""
    if not WINDOWS:
        return shlex.split(command)
    return [inside or bare for inside, bare in _WORD_ON_WINDOWS.findall(command)]


def unescaped(argument: str) -> str:
    """The word that an argument stands for."""
    if not WINDOWS:
        return argument
    return "" if argument == _EMPTY else _CODE_POINT.sub(lambda found: chr(int(found[1], 16)), argument)


def setting_of(variable: str, value: str) -> str:
    """The command that sets an environment variable. On Windows no form suits both shells, so it gives each its own."""
    if not WINDOWS:
        return f"export {variable}={shlex.quote(value)}"
    forms = {"powershell": f'$env:{variable}="{value}"', "cmd": f'set "{variable}={value}"'}
    return tr("{powershell} (in PowerShell) or {cmd} (in cmd)", **forms)


def notice_commands(printed: str) -> None:
    """Remember whether the user has been shown a `hornbook` command."""
    if _COMMAND.search(printed):
        _has_shown_a_command.set()


def advice_on_commands() -> str | None:
    """How to run the commands that were shown since the last call, if the user's shell may not find `hornbook`."""
    if not _has_shown_a_command.is_set():
        return None
    _has_shown_a_command.clear()
    if "UV_RUN_RECURSION_DEPTH" in os.environ:  # uv sets it, and puts the program on the PATH of this process alone
        return tr("Put `uv run` before `hornbook`, as you did this time.")
    if shutil.which("hornbook") is None:
        return tr("`hornbook` is not on your PATH, so start it as you did this time.")
    return None
