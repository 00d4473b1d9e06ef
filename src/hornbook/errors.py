"""The failures that a user is told of in one line, with no traceback."""

import difflib
import importlib
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from hornbook.i18n import tr


class HornbookError(Exception):
    """A mistake in what the user gave. The message names the place and the cure."""

    exit_status = 2


class NotFound(HornbookError):
    """The `name` that the user gave is that of no file, folder or run."""

    def __init__(self, message: str, name: object = "") -> None:
        super().__init__(message)
        self.name = str(name)


class EstimatorError(HornbookError, ValueError):
    """A parameter or a table that a classical estimator cannot use. scikit-learn's callers expect a ValueError."""


class TrainingFailed(HornbookError):
    """Training went wrong on valid input, as when the loss stops being a number."""

    exit_status = 1

    def __init__(self, message: str, history: Iterable[dict[str, float]] = ()) -> None:
        super().__init__(message)
        self.history = list(history)
        """The learning curves up to the failure."""


class EstimatorDiverged(TrainingFailed, EstimatorError):
    """The learning rate of a classical estimator is too large."""


class GaveUp(HornbookError):
    """A search reached its limit, and has no result to return.

    Giving up is an answer, "not known", and not a failure. Every command prints it as its result and ends with this
    exit status. The verbs whose result has a status, such as `plan` and `prove`, put it there and do not raise this.
    """

    exit_status = 0


FAILURES = (HornbookError, OSError, MemoryError)
"""What a user is told of in one line. Any other exception is a bug."""


def message_of(error: Exception) -> str:
    """One of the `FAILURES`, in the words of the command line and of the studio. A server also tells of a bug."""
    if isinstance(error, OSError):
        place = error.filename or tr("Cannot write")
        return tr("{place}: {reason}. Whatever was saved before is whole.", place=place, reason=error.strerror or error)
    if isinstance(error, MemoryError):
        return tr("Out of memory. Use less data or a smaller model.")
    if isinstance(error, HornbookError):
        return str(error)
    return tr("Hornbook failed on this input ({error}). Please report it.", error=repr(error)[:200])


def unknown(kind: str, name: str, known: Iterable[str]) -> HornbookError:
    """The error for a name that is not among the `known`: it suggests the nearest, or else lists them."""
    names = list(known)
    values = {"kind": kind, "name": repr(name)}
    if nearest := difflib.get_close_matches(name.lower(), names, n=1):
        return HornbookError(tr("Unknown {kind} {name}. Did you mean {nearest}?", **values, nearest=repr(nearest[0])))
    if names:
        return HornbookError(tr("Unknown {kind} {name}. Choose from: {names}.", **values, names=", ".join(names)))
    return HornbookError(tr("Unknown {kind} {name}. There are none.", **values))


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise HornbookError(
            tr("This needs the extra {extra}. Run: {command}", extra=extra, command=extra_command(extra))
        ) from error


def install_command(*arguments: str) -> str:
    """The command that adds packages beside Hornbook. An environment that uv made has no pip."""
    from importlib.metadata import distribution

    is_from_uv = (distribution("hornbook").read_text("INSTALLER") or "").strip() == "uv"
    start = f'uv pip install --python "{sys.executable}"' if is_from_uv else f"{_pip()} install"
    return " ".join([start, *arguments])


def _pip() -> str:
    """In an environment that is not activated, a plain `pip` would install into another Python."""
    pip = shutil.which("pip")
    if pip and Path(pip).parent == Path(sysconfig.get_path("scripts")):
        return "pip"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable  # PowerShell runs no quoted word
    return f"{python} -m pip"


def extra_command(extra: str) -> str:
    """The command that adds an extra. To name its own requirements is right wherever Hornbook was installed from."""
    packages = packages_of(extra) or [f".[{extra}]"]  # a checkout may be newer than its metadata
    return install_command(*(f'"{package}"' for package in packages))


def packages_of(extra: str) -> list[str]:
    """An extra's own requirements."""
    from importlib.metadata import requires

    from packaging.requirements import Requirement

    return [
        f"{each.name}{each.specifier}"
        for each in map(Requirement, requires("hornbook") or ())
        if each.marker and each.marker.evaluate({"extra": extra}) and not each.marker.evaluate({"extra": ""})
    ]


def require_opencv(part: str) -> ModuleType:
    """Import OpenCV for one of its contributed parts, which its commonest packages lack."""
    cv2 = require("cv2", "opencv")
    if not hasattr(cv2, part):
        raise HornbookError(
            tr(
                "This OpenCV has no {part}. Uninstall opencv-python and opencv-python-headless, then run: {command}",
                part=part,
                command=install_command("--force-reinstall", "--no-deps", "opencv-contrib-python-headless"),
            )
        )
    return cv2
