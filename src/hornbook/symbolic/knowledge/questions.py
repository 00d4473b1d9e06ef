"""Answering a question from a semantic network. It may be about one node, or about the members of a category."""

from dataclasses import dataclass
from typing import Any

from hornbook.symbolic.knowledge.links import format_chain
from hornbook.symbolic.knowledge.semantic_net import NetworkAnswer, SemanticNetwork
from hornbook.symbolic.knowledge.statements import IS, Statement
from hornbook.symbolic.terms import variables

COLOUR = "colour"

_COLOURS = ("red", "green", "blue", "yellow", "white", "black", "orange", "purple", "pink", "brown", "grey", "gray")
_OPPOSITE = {"yes": "no", "no": "yes", "ambiguous": "ambiguous", "unknown": "unknown"}


@dataclass(frozen=True)
class Question:
    """What is asked.

    Attributes:
        statements: The statement in question. "Where" has one for each preposition of place.
        quantifier: "all" or "some", if the question is about the members of its subject.
        category: What each answer must be, such as "bird" in "which birds can swim?".
    """

    statements: tuple[Statement, ...]
    quantifier: str = ""
    category: str = ""


def answer_question(network: SemanticNetwork, question: Question) -> dict[str, Any]:
    """Return the `answer`, with its `chain`, or with a list of `answers` if the question has variables."""
    query = question.statements[0]
    if variables(tuple(query)):
        return _list_answers(network, question)
    if question.quantifier:
        answer, chain = _ask_of_members(network, query, question.quantifier)
    else:
        answer, chain = network.ask(query.relation, query.subject, query.object)
    return {"answer": answer if query.positive else _OPPOSITE[answer], "chain": format_chain(chain)}


def _ask_of_members(network: SemanticNetwork, query: Statement, quantifier: str) -> NetworkAnswer:
    """One exception refutes "all", and one example proves "some". Otherwise the category answers for its members."""
    found: dict[str, NetworkAnswer] = {}
    for name in network.kb.spelling:
        membership = network.ask(IS, name, query.subject)
        if membership.answer == "yes":
            answer, chain = network.ask(query.relation, name, query.object)
            found.setdefault(answer, NetworkAnswer(answer, membership.chain + chain))
    decisive = "no" if quantifier == "all" else "yes"
    return found.get(decisive) or found.get("ambiguous") or network.ask(query.relation, query.subject, query.object)


def _list_answers(network: SemanticNetwork, question: Question) -> dict[str, Any]:
    answers: list[dict[str, Any]] = []
    for query in question.statements:
        unknowns = variables(tuple(query))
        for statement, chain in network.ask_vars(query):
            theta = query.match(statement) or {}
            if not question.category or _is_member(network, theta[unknowns[0]], question.category):
                text = " / ".join(network.kb.spell(theta[variable]) for variable in unknowns)
                answers.append({"answer": text, "chain": format_chain(chain)})
    return {"answer": ", ".join(each["answer"] for each in answers) or "unknown", "answers": answers}


def _is_member(network: SemanticNetwork, name: str, category: str) -> bool:
    if category == COLOUR and (name in _COLOURS or name.endswith("色")):
        return True
    return name != category and network.ask(IS, name, category).answer == "yes"
