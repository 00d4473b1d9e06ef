"""The figures of the provers and of Prolog. Usage: python benchmarks/logic.py [RACE...]

`prolog` needs SWI-Prolog's `swipl` on the PATH.
"""

import collections
import csv
import tempfile
from pathlib import Path

from race import DATA, ROOT, hornbook, main, timed

TPTP = DATA / "symbolic" / "tptp"
LOGIC = ROOT / "src" / "hornbook" / "symbolic" / "logic"
RECURSION = "size([], 0).\nsize([_|T], N) :- size(T, M), N is M + 1.\n"


def wang():
    """Wang's prover on TPTP's SYN problems, at 5 s each"""
    groups = collections.defaultdict(list)
    with (TPTP / "status.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            kind = "not provable" if row["status"] == "CounterSatisfiable" else "provable"
            groups[kind].append(hornbook("prove", TPTP / row["file"], "--time", "5s"))
    for kind, results in groups.items():
        counts = collections.Counter(result.output["status"] for result in results)
        yield {
            "problems": f"{len(results)} {kind}",
            **{status: counts[status] for status in ("Theorem", "CounterSatisfiable", "GaveUp")},
            "s in all": sum(result.seconds for result in results),
            "slowest s": max(result.seconds for result in results),
        }


def logic_theorist():
    """The Logic Theorist on the first 52 theorems of Principia's chapter 2, with 5 s for them all"""
    result = hornbook("prove", "principia", "--method", "logic-theorist")
    missed = [goal["name"] for goal in result.output["goals"] if goal["status"] != "Theorem"]
    yield {"proved": len(result.output["goals"]) - len(missed), "missed": " ".join(missed), "s": result.seconds}


def wu():
    """Wu's method on the built-in theorems"""
    for path in sorted((LOGIC / "examples").glob("*.geo")):
        result = hornbook("prove", path)
        conditions = len(result.output["goals"][0]["conditions"])
        yield {"theorem": path.stem, "status": result.output["status"], "conditions": conditions, "s": result.seconds}


def prolog():
    """Prolog beside SWI-Prolog, which is written in C"""
    examples = LOGIC / "prolog" / "examples"
    with tempfile.TemporaryDirectory() as folder:
        (recursion := Path(folder, "recursion.pl")).write_text(RECURSION)
        for program, goal in [
            (examples / "zebra.pl", "owns(X, zebra)"),
            (examples / "queens.pl", "aggregate_all(count, queens(8, _), X)"),
            (examples / "queens.pl", "aggregate_all(count, queens(10, _), X)"),
            (recursion, "numlist(1, 1000000, _L), size(_L, X)"),
        ]:
            ours = hornbook("query", program, goal)
            theirs = timed("swipl", "-q", "-g", f"""{goal}, format('{{"X": "~q"}}', [X])""", "-t", "halt", program)
            yield {
                "goal": goal,
                "same answer": ours.output["answers"] == [theirs.output],
                "our s": ours.seconds,
                "our MB": ours.megabytes,
                "SWI-Prolog s": theirs.seconds,
            }


if __name__ == "__main__":
    main(wang, logic_theorist, wu, prolog)
