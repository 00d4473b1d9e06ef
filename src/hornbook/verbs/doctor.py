"""The verb `doctor`."""

import os
import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

from hornbook.cores import processor_name, usable_cores
from hornbook.i18n import tr
from hornbook.report.text import megabytes
from hornbook.verbs.cache import cache


@dataclass(frozen=True)
class Finding:
    """What one check found. It is a problem if it has a `remedy`."""

    name: str
    value: str
    remedy: str | None = None


def doctor() -> dict[str, Any]:
    """Check this machine. Each of the `findings` has a `name`, a `value`, and a `remedy` if it is a problem."""
    findings = [check() for check in (_machine, _cache)]
    problems = sum(finding.remedy is not None for finding in findings)
    return {"findings": [asdict(finding) for finding in findings], "problems": problems}


def _machine() -> Finding:
    value = tr(
        "Hornbook {version}, Python {python}, {system}, {cores} cores of {processor}",
        version=version("hornbook"),
        python=platform.python_version(),
        system=platform.platform(terse=True),
        cores=usable_cores(),
        processor=processor_name(),
    )
    return Finding("machine", value)


def _cache() -> Finding:
    facts = cache()
    value = f"{facts['path']} ({megabytes(facts['bytes'])})"
    if os.access(facts["path"], os.F_OK) and not os.access(facts["path"], os.W_OK):
        return Finding("cache", value, tr("It cannot be written. Name another folder in HORNBOOK_CACHE."))
    return Finding("cache", value)
