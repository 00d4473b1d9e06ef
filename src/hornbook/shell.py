"""Writing words so that the user's shell reads them back as they are."""

import os
import re
import shlex

from hornbook.i18n import tr

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")
_BACKSLASHES_BEFORE_A_QUOTE = re.compile(r'(\\*)("|\Z)')


def quoted(word: object, windows: bool = os.name == "nt") -> str:
    """One word of a command. On Windows it takes double quotes, which both cmd and PowerShell read."""
    text = str(word)
    if not windows:
        return shlex.quote(text)
    if _PLAIN_ON_WINDOWS.fullmatch(text):
        return text
    escaped = _BACKSLASHES_BEFORE_A_QUOTE.sub(lambda found: 2 * found[1] + 2 * found[2], text)
    return f'"{escaped}"'


def setting_of(variable: str, value: str, windows: bool = os.name == "nt") -> str:
    """The command that sets an environment variable. Windows has two shells, and each has its own."""
    if not windows:
        return f"export {variable}={shlex.quote(value)}"
    powershell = f'$env:{variable}="{value}"'
    return tr("{powershell} (in PowerShell) or {cmd} (in cmd)", powershell=powershell, cmd=f'set "{variable}={value}"')
