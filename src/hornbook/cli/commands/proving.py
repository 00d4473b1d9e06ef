"""The commands `prove` and `query`."""

import math
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hornbook.cli import options as o
from hornbook.cli.app import app
from hornbook.cli.keyboard import accept_any_bytes
from hornbook.cli.output import print_json, say

if TYPE_CHECKING:
    from hornbook.symbolic.logic.verdict import GoalResult

_MAX_PROOF_LINES = 200


@app.command()
def prove(
    problem: Annotated[str, Argument(metavar="FILE|FORMULA", help="Or an example, such as socrates or simson.")],
    method: Annotated[
        str | None, Option(help="wang, logic-theorist or wu. By default wu for geometry, and otherwise wang.")
    ] = None,
    time: Annotated[str, Option(help="Give up after this long.")] = "5s",
    full: Annotated[bool, Option("--full", help=f"Write out a proof of over {_MAX_PROOF_LINES} lines too.")] = False,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Prove a theorem of logic or geometry, or find a counterexample.

    Example: hornbook prove "(p -> q) -> (~q -> ~p)"
    """
    from hornbook.symbolic.logic.wording import describe_verdict
    from hornbook.verbs.prove import prove

    verdict = prove(problem, method=method, time=time, encoding=encoding)

    if json:
        goals = [_fields(goal, full or goal.steps <= _MAX_PROOF_LINES) for goal in verdict.goals]
        seconds = round(verdict.seconds, 3)
        print_json({"status": verdict.status, "method": verdict.method, "seconds": seconds, "goals": goals})
        return
    say(describe_verdict(verdict, math.inf if full else _MAX_PROOF_LINES))


def _fields(goal: "GoalResult", with_proof: bool) -> dict[str, object]:
    names = ("name", "claim", "status", "note", "steps", "conditions", "model")
    proof = [line._asdict() for line in goal.proof] if with_proof else None
    return {name: getattr(goal, name) for name in names} | {"proof": proof}


@app.command()
def query(
    program: Annotated[str, Argument(metavar="PROGRAM", help="A Prolog file, or an example such as family or zebra.")],
    goal: Annotated[
        str, Argument(metavar="GOAL", help="What to prove. A name that starts with a capital is a variable.")
    ],
    limit: Annotated[int, Option("-n", "--limit", metavar="COUNT", help="The most answers to find.")] = 100,
    time: Annotated[str, Option(help="Give up after this long.")] = "30s",
    trace: Annotated[bool, Option("--trace", help="Show each goal as it is called, exits or fails.")] = False,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Run a query against a Prolog program.

    Example: hornbook query family "ancestor(Who, mei)"
    """
    from hornbook.verbs.query import query

    def echo(text: str) -> None:
        if not json:
            say(text, end="")

    def read_line() -> str:
        accept_any_bytes()
        return sys.stdin.readline().removeprefix("\ufeff")

    result = query(
        program, goal, limit=limit, time=time, trace=trace, encoding=encoding, echo=echo, read_line=read_line
    )
    if json:
        print_json({"status": result.status, **asdict(result)})
    elif result.last_line:
        say(result.last_line)
