"""Every page of the manual, followed from top to bottom: each `hornbook` command, and each block of Python.

They run as written, on stand-ins for the files that they name. Only the work is cut: two steps of a tiny model, and
two games of a match.
"""

import ast
import io
import os
import re
import runpy
import shlex
from contextlib import suppress
from pathlib import Path

import pytest

from hornbook.engine.budget import Budget
from hornbook.engine.loop import Loop
from hornbook.verbs.trials import Candidate

pytestmark = pytest.mark.usefixtures("blank_plots")

ROOT = Path(__file__).parent.parent.parent
STAND_INS = runpy.run_path(str(Path(__file__).with_name("stand_ins.py")))
wordnet_folder = runpy.run_path(str(ROOT / "tests/symbolic/knowledge/conftest.py"))["wordnet_folder"]

LEFT_OUT = {
    "hornbook life r-pentomino --steps 300 --animate": "needs a terminal",
    "hornbook serve runs/logistic-1 --port 8000": "never ends; tests/verbs/test_serving.py starts servers",
}
"""Nor are the two lines under torchrun run: tests/slow/test_processes.py has such jobs."""

QUICK = {"checks": 1, "batch_size": 4, "boards": 2, "updates": 1, "match_games": 2, "proposals": 24, "search_size": 32}
QUICK |= {"simulations": 2, "training_simulations": 2}
TYPED = {
    "hornbook chat": "Hello.\n",
    "hornbook play connect-four": "4\nquit\n",
    "hornbook play chess": "e4\nquit\n",
    "hornbook serve chess": "position startpos\ngo depth 1\n",
    "hornbook serve go": "genmove black\n",
    "hornbook.play(Nim": "1\nquit\n",
}


def steps(page):
    """A command as its line; a block of Python as its text."""
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        yield from [block] if kind == "python" else re.findall(r"^hornbook .*$", block, re.MULTILINE)


PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]) if any(steps(page))]
SLOW = [ROOT / "docs" / "pictures" / f"{name}.md" for name in ("detection", "images", "regions", "segmentation")]
SLOW += [ROOT / "docs" / f"{name}.md" for name in ("pictures/generative", "pictures/faces", "text/rlhf", "text/chat")]
SLOW += [ROOT / "docs" / f"{name}.md" for name in ("auto", "reasoning/proving", "games/games")]
"""Left to tests/slow/test_slow_pages.py, for their exports to ONNX and their many trainings and searches."""
ELSEWHERE = [ROOT / "docs" / "course" / f"{name}.md" for name in ("guide", "guide.zh", "first-steps.zh")]
"""test_course.py runs the guide as notebooks, and checks that a translation has the commands of its original."""
ELSEWHERE += [ROOT / "docs" / "pictures" / "onnx.md"]  # tests/slow/test_exports.py runs it where Hornbook is not


@pytest.mark.parametrize("page", [page for page in PAGES if page not in SLOW + ELSEWHERE], ids=lambda page: page.name)
def test_a_reader_can_follow_the_page(page, cli, monkeypatch, wordnet_folder):
    monkeypatch.setattr("hornbook.verbs.ask.DEBIAN", wordnet_folder)
    follow(page, cli, monkeypatch)


def follow(page, cli, monkeypatch):
    _cut_the_work(monkeypatch)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    variables = STAND_INS["variables"](page.name)
    for step in steps(page):
        if step in LEFT_OUT:
            continue
        step = re.sub(r"(games[ =])\d+", r"\g<1>2", step).replace(", ...]", ", *more]")
        monkeypatch.setattr("sys.stdin", io.StringIO(next((text for key, text in TYPED.items() if key in step), "")))
        STAND_INS["provide"](page.name, re.split(r'[\s"=]', step))
        if step.startswith("hornbook "):
            outcome = cli(*shlex.split(step)[1:])
            assert (outcome.status, bool(outcome.out)) == (0, True), f"{step}\n{outcome.err}"
        else:
            _run_python(step, variables)


def test_no_command_ends_with_a_comment():
    """cmd, and zsh as a Mac sets it up, would pass the comment on as arguments."""
    assert not [step for page in PAGES for step in steps(page) if step.startswith("hornbook ") and " # " in step]


@pytest.mark.parametrize("command", LEFT_OUT)
def test_a_command_that_is_left_out(command):
    assert any(command in steps(page) for page in PAGES)
    pytest.skip(LEFT_OUT[command])


def _cut_the_work(monkeypatch):
    make_model, plan = Candidate.make_model, Loop.plan

    def make_tiny(candidate, task, *rest):
        quick = QUICK if candidate.origin else QUICK | {"size": "tiny"}
        task.settings.fill(**{name: quick[name] for name in quick.keys() & task.settings.declared()})
        return make_model(candidate, task, *rest)

    monkeypatch.setattr("hornbook.engine.speed._IDLE", 0)  # or a busy machine would be measured for each command
    monkeypatch.setattr(Candidate, "make_model", make_tiny)
    monkeypatch.setattr(Loop, "plan", lambda loop, own: plan(loop, own if loop.learner.most_steps else Budget(steps=2)))


def _run_python(block, variables):
    """Where the comment on an expression gives its value in full, it must be that value."""
    for statement in ast.parse(block).body:
        if not isinstance(statement, ast.Expr):
            exec(ast.unparse(statement), variables)
            continue
        value = eval(ast.unparse(statement), variables)
        comment = block.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        shown = comment if isinstance(value, str) else None
        with suppress(SyntaxError, ValueError):
            shown = ast.literal_eval(comment)
        assert not shown or "..." in comment or value == shown, f"{ast.unparse(statement)} is {value!r}"
