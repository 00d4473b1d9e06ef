"""What the editors run. Each function takes texts, none of which can name a file, and gives the lines to show."""

import re
from collections.abc import Callable, Mapping

from hornbook.files import normalised
from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline

SECONDS = 10
LONGEST_RESULT = 50_000  # characters

_LONGEST_PROOF = 200  # lines
_MOST_STRUCTURES = 200
_PADDING = re.compile(r"(?<=\S) {4,}")


def result_of(function: Callable[..., str], values: Mapping[str, object]) -> str:
    """The middle of a long result is left out, since the outcome stands at its end."""
    text = function(**values)
    if len(text) <= LONGEST_RESULT:
        return text
    half = LONGEST_RESULT // 2
    gap = tr("({count:,} characters are left out.)", count=len(text) - 2 * half)
    return "\n".join([text[:half], gap, text[-half:]])


def prove(problem: str, method: str | None) -> str:
    """A problem of logic or of geometry. A page wraps long lines, so the reasons are not padded into a column."""
    from hornbook.symbolic.logic.wording import describe_verdict
    from hornbook.verbs.prove import prove_text

    verdict = prove_text(normalised(problem), method, Deadline(SECONDS))
    return _PADDING.sub("   ", describe_verdict(verdict, _LONGEST_PROOF))


def plan(domain: str, problem: str, optimal: bool) -> str:
    """A problem in PDDL."""
    from hornbook.symbolic.planning import pddl, strips
    from hornbook.verbs.plan import describe_plan

    actions = pddl.read_domain(normalised(domain), tr("the domain"))
    parsed = pddl.read_problem(normalised(problem), tr("the problem"), actions)
    return describe_plan(strips.solve(parsed, seconds=SECONDS, optimal=optimal), optimal)


def query(program: str, goal: str, trace: bool) -> str:
    """A line break makes `query` take the program as text, and such a program may load no file."""
    from hornbook.verbs.query import query

    written: list[str] = []
    result = query(f"{program}\n", goal, time=SECONDS, trace=trace, echo=written.append)
    return "".join([*written, result.last_line])


def translate(text: str) -> str:
    """Russian, by the Georgetown rules."""
    from hornbook.verbs.translate import translate

    result = translate(text)
    lines = [line for each in result["sentences"] for line in (each["translation"], *_indented(each["trace"]))]
    if result["unknown"]:
        lines.append(tr("Not in the dictionary: {unknown}.", unknown=", ".join(result["unknown"])))
    return "\n".join(lines)


def ask_network(question: str) -> str:
    """A question on the built-in facts."""
    from hornbook.verbs.ask import ask, describe_answers

    result = ask(question, time=SECONDS)
    return "\n".join([*result["notes"], *describe_answers(result)])


def ask_watson(question: str) -> str:
    """A clue on the built-in documents."""
    from hornbook.verbs.ask import ask

    result = ask(question, docs="elements")
    answer = result["answer"] or tr("No answer")
    lines = [tr("{answer} (confidence {confidence:.2f})", answer=answer, confidence=result["confidence"]), ""]
    for each in result["candidates"]:
        lines += [f"{each['answer']}  {each['confidence']:.2f}", *_indented([each["passage"]])]
    return "\n".join(lines)


def dendral(formula: str) -> str:
    """The isomers of a molecular formula."""
    from hornbook.verbs.dendral import dendral

    result = dendral(formula, top=_MOST_STRUCTURES, time=SECONDS)
    counts = {"count": result["count"], "listed": len(result["structures"])}
    if result["status"] == "complete":
        summary = tr("Structures without rings: {count:,}. Listed here: {listed:,}.", **counts)
    else:
        summary = tr("Structures found before the time ran out: {count:,}. Listed here: {listed:,}.", **counts)
    return "\n".join([summary, *(each["smiles"] for each in result["structures"])])


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
