"""What the form has been told, and the commands that follow from it."""

import asyncio
import json
import re
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hornbook import catalogue
from hornbook.catalogue.entry import RecipeEntry
from hornbook.data.folders import existing
from hornbook.data.named.listing import named
from hornbook.engine.budget import Budget
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.settings import Setting, combinations
from hornbook.verbs.portfolios import PORTFOLIOS, portfolio_of
from hornbook.verbs.sources import command_line, title_of
from hornbook.web import jobs
from hornbook.web.confinement import inside

_LONGEST_PREVIEW = 180  # seconds, with the wait for a turn
_previews = asyncio.Semaphore(2)

OPTIONS = {"epochs": float, "weights": str, "seed": int, "encoding": str}
"""The further options of `train` that the form has, with their types."""
AUTO = "auto"
OF_THE_DATA = (
    *("target", "text", "header", "missing", "columns", "ignore", "categorical"),
    *("group", "split", "date_column", "dates", "series", "horizon"),
)
"""The settings that speak of the data, and so hold for any system that has them."""


class System(NamedTuple):
    """One recipe of the catalogue, or `auto` on one kind of data."""

    model: str
    task: str
    family: str

    @classmethod
    def every(cls) -> list["System"]:
        """The recipes by year, and then `auto`."""
        recipes = [cls(entry.name, each.task, each.family) for entry in catalogue.entries() for each in entry.recipes]
        return [*recipes, *(cls(AUTO, each.task, each.family) for each in PORTFOLIOS)]

    @property
    def reading(self) -> "System":
        """The system whose recipe reads the data: itself, or one of those that `auto` tries."""
        if self.model != AUTO:
            return self
        return self._replace(model=portfolio_of(self.family, self.task).members[0].model)

    @property
    def listed(self) -> RecipeEntry:
        """That recipe's entry."""
        recipes = catalogue.find(self.reading.model).recipes
        return next(each for each in recipes if (each.task, each.family) == (self.task, self.family))

    @property
    def named_task(self) -> str | None:
        """Its task, where a command must name it."""
        return self.task if self.model == AUTO or len(catalogue.find(self.model).recipes) > 1 else None

    def summary(self) -> str:
        """What it does, in a sentence."""
        if self.model == AUTO:
            return tr("Tries the systems that suit the data, and keeps the best.")
        return tr(catalogue.find(self.model).summary)

    def settings(self) -> dict[str, Setting]:
        """What its recipe declares. `auto` chooses the settings of the model itself."""
        declared = self.listed.load().settings.declared()
        return {name: each for name, each in declared.items() if self.model != AUTO or name in OF_THE_DATA}


def source_of(name: str) -> str:
    """What a command calls the data that a request names: a data set, or something in the working folder."""
    if named(name):
        return name
    path = inside(Path(), name).as_posix()
    source = f"./{path}" if path.startswith(("-", "~")) else path
    existing(source)
    return source


@dataclass(frozen=True)
class Plan:
    """A training that has not begun.

    Attributes:
        data: From `source_of`, or None for the system's built-in sample.
        system: None while the data has not yet told which suit it.
        time: The value of --time.
        options: Those of the `OPTIONS` that were given, as they were typed.
        settings: Those that were given, likewise.
    """

    data: str | None
    system: System | None
    time: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)

    def order(self) -> jobs.Order:
        """The job that trains. What is plainly wrong is refused now, before a process is started."""
        assert self.system is not None
        model = self.system.model
        typed = {name: Setting(OPTIONS[name]).parse(name, text) for name, text in self.options.items()}
        if model == AUTO and "epochs" in typed:
            raise HornbookError(tr("auto goes by the time alone. Leave epochs empty."))
        Budget.parse(self.time, typed.get("epochs"), None)
        combinations(self.settings, self.system.settings())
        inside(Path(), typed.get("weights", ""))
        stem = re.sub(r"\W+", "-", Path(self.data or "sample").stem)[:40].strip("-")
        run = jobs.free_run(f"{model}-{stem or 'data'}")
        options = {"task": self.system.named_task, "time": self.time, **typed, "out": run}
        words = [word for word in (model, self.data) if word is not None]
        verb, *arguments = words if model == AUTO else ["train", *words]
        return jobs.Order(
            tr("{name} on {data}", name=model, data=title_of(self.data)),
            command_line([verb, *arguments], options, self.settings),
            run,
            {"verb": verb, "arguments": arguments, "options": options | {"set": self.settings or None}},
            {"data": self.data} if self.data else {"model": model, "task": self.system.task},
        )

    async def preview(self, is_unwanted: threading.Event) -> dict[str, Any] | None:
        """What `hornbook preview` finds, with its `page`. It is None if it became unwanted meanwhile.

        It has a process of its own, so that no file can take up the studio's memory or its time.
        Waiting for a turn takes no thread, of which the other pages have only a few.
        """
        deadline = time.monotonic() + _LONGEST_PREVIEW
        async with _previews:
            is_wanted = _is_worth_waiting(is_unwanted, deadline)
            return await asyncio.to_thread(self._preview, is_unwanted, deadline) if is_wanted else None

    def _preview(self, is_unwanted: threading.Event, deadline: float) -> dict[str, Any] | None:
        jobs.FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="preview-", dir=jobs.FOLDER.parent) as scratch:
            page = Path(scratch, "page.html")
            answer = _answer_to(self._preview_command(page), is_unwanted, deadline)
            return answer and answer | {"page": page.read_text("utf-8")}

    def _preview_command(self, page: Path) -> str:
        options = {name: self.options.get(name) for name in ("seed", "encoding")} | {"out": str(page)}
        if self.system:
            options |= {"model": self.system.reading.model, "task": self.system.task}
        return command_line(["preview", self.data], options | {"json": True}, self.settings)


def _answer_to(command: str, is_unwanted: threading.Event, deadline: float) -> dict[str, Any] | None:
    with jobs.launch(command, subprocess.PIPE, subprocess.PIPE) as process:
        try:
            while _is_worth_waiting(is_unwanted, deadline):
                try:
                    output, log = process.communicate(timeout=0.1)
                except subprocess.TimeoutExpired:
                    continue
                if process.returncode:
                    raise HornbookError(jobs.failure_in(log.decode(errors="replace")))
                return json.loads(output)
        finally:
            process.kill()
    return None


def _is_worth_waiting(is_unwanted: threading.Event, deadline: float) -> bool:
    if time.monotonic() > deadline:
        raise HornbookError(tr("Reading this data takes too long to show it here. You can still train on it."))
    return not is_unwanted.is_set()
