"""The verb `doctor`."""

import platform
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from hornbook.activity import doing
from hornbook.cores import processor_name, usable_cores
from hornbook.data.cache import cache_folder
from hornbook.errors import extra_command, packages_of
from hornbook.i18n import tr
from hornbook.shell import setting_of
from hornbook.verbs import doctor_torch
from hornbook.verbs.findings import Finding

_LEAST_FREE = 10**9  # bytes. BERT-Base's weights take nearly half of it


def doctor() -> dict[str, Any]:
    """Check this machine: torch and its device, the fonts, the extras, the caches, and the hosts of the downloads.

    Returns:
        The `findings`, and the number of `problems` among them. Each finding has a `name`, a translated `title` and a
        `value`, and a `remedy` if it is a problem.
    """
    with doing(tr("Checking this machine")):
        failure = doctor_torch.import_failure()
        findings = _found_by(_machine)
        findings += [doctor_torch.broken_torch(failure)] if failure else _found_by(doctor_torch.device)
        for check in (_fonts, _extras, _caches, _numba_cache, partial(_hosts, has_torchvision=not failure)):
            findings += _found_by(check)
    problems = sum(finding.remedy is not None for finding in findings)
    return {"findings": [asdict(finding) for finding in findings], "problems": problems}


def _found_by(check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    """Any library may be the broken one, and the other checks must still be made."""
    findings = []
    try:
        for finding in check():
            findings.append(finding)
    except Exception as error:
        value = f"{type(error).__name__}: {error}".splitlines()[0]
        remedy = tr("A check could not be made. Install Hornbook again, in a new environment.")
        findings.append(Finding("installation", tr("Installation"), value, remedy))
    return findings


def _machine() -> Iterator[Finding]:
    import psutil

    versions = f"Hornbook {metadata.version('hornbook')}, Python {platform.python_version()} ({sys.executable})"
    yield Finding("program", tr("Program"), versions)
    if _is_under_rosetta():
        value = tr("This Python is for Intel processors, and runs under Rosetta: slowly, and with no current torch.")
        remedy = tr("Install a Python for Apple silicon (arm64), and install Hornbook again with it.")
        yield Finding("rosetta", "Rosetta", value, remedy)
    value = tr(
        "{system}, {cores} cores of {processor}, {memory:.0f} GB of memory",
        system=platform.platform(terse=True),
        cores=usable_cores(),
        processor=processor_name(),
        memory=psutil.virtual_memory().total / 2**30,
    )
    yield Finding("machine", tr("Machine"), value)


def _is_under_rosetta() -> bool:
    if platform.system() != "Darwin":
        return False
    command = ["/usr/sbin/sysctl", "-n", "sysctl.proc_translated"]  # an Intel Mac has no such name
    return subprocess.run(command, capture_output=True, check=False).stdout.strip() == b"1"


def _fonts() -> Iterator[Finding]:
    from hornbook.report.fonts import CHINESE_FONTS, installed_font

    if font := installed_font(CHINESE_FONTS, 12):
        yield Finding("fonts", tr("Chinese font"), str(font.getname()[0]))
    else:
        value = tr("None was found. Chinese labels on pictures, and perhaps in plots, will be empty boxes.")
        remedy = tr("Install Noto Sans CJK. On Debian or Ubuntu: sudo apt install fonts-noto-cjk")
        yield Finding("fonts", tr("Chinese font"), value, remedy)


def _extras() -> Iterator[Finding]:
    """An extra that is lacking is no problem: a command that needs it says how to add it."""
    extras = [extra for extra in metadata.metadata("hornbook").get_all("Provides-Extra", []) if extra != "dev"]
    lacking = [extra for extra in extras if not all(map(_is_installed, packages_of(extra)))]
    if present := [extra for extra in extras if extra not in lacking]:
        yield Finding("extras", tr("Extras"), ", ".join(present))
    for extra in lacking:
        value = tr("{extra} is not installed. If you need it: {command}", extra=extra, command=extra_command(extra))
        yield Finding("extras", tr("Extras"), value)


def _is_installed(requirement: str) -> bool:
    return any(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))


def _caches() -> Iterator[Finding]:
    yield _folder("cache", tr("Hornbook's cache"), cache_folder(), "HORNBOOK_CACHE")

    from huggingface_hub import constants

    yield _folder("hub_cache", tr("The hub's cache"), Path(constants.HF_HUB_CACHE), "HF_HUB_CACHE")


def _numba_cache() -> Iterator[Finding]:
    """numba keeps compiled code beside its source, or else in the user's cache. It raises if it can use neither."""
    title = tr("numba's cache")
    try:
        from hornbook.kernels.word_hashes import hash_words
    except RuntimeError as error:
        yield Finding("numba_cache", title, str(error), _other_folder("NUMBA_CACHE_DIR"))
    else:
        yield _folder("numba_cache", title, Path(str(hash_words.stats.cache_path)), "NUMBA_CACHE_DIR")


def _folder(name: str, title: str, folder: Path, variable: str) -> Finding:
    """Only writing shows whether a folder can be written, since `os.access` does not read Windows' permissions."""
    folder = folder.absolute()
    try:
        nearest = next((each for each in (folder, *folder.parents) if each.exists()), folder)
        trial = nearest / f".hornbook-{uuid.uuid4().hex}"
        trial.touch()
        trial.unlink()
    except OSError as error:
        value = tr("{folder} cannot be written: {reason}", folder=folder, reason=error.strerror)
        return Finding(name, title, value, _other_folder(variable))
    free = shutil.disk_usage(nearest).free
    value = tr("{folder} ({free:,.1f} GB free)", folder=folder, free=free / 1e9)
    remedy = tr("The disk is almost full. {other}", other=_other_folder(variable)) if free < _LEAST_FREE else None
    return Finding(name, title, value, remedy)


def _other_folder(variable: str) -> str:
    return tr("Name another folder: {command}", command=setting_of(variable, "FOLDER"))


def _hosts(has_torchvision: bool) -> Iterator[Finding]:
    from hornbook.verbs.doctor_hosts import hosts

    return hosts(has_torchvision)
