"""The theorem provers, and Prolog."""

from hornbook.catalogue.entry import Entry

ENTRIES = [
    Entry(
        "logic-theorist",
        1956,
        "Searches backwards from a formula to the axioms of Principia Mathematica.",
        "Newell, Shaw and Simon, Empirical Explorations of the Logic Theory Machine, 1957",
        "hornbook.symbolic.logic.logic_theorist",
        commands={"prove": "hornbook prove principia --method logic-theorist"},
    ),
    Entry(
        "wang",
        1960,
        "Takes a sequent apart, rule by rule, into a proof or a counter-model.",
        "Wang Hao, Toward Mechanical Mathematics, 1960",
        "hornbook.symbolic.logic.wang",
        commands={"prove": 'hornbook prove "(p -> q) -> (~q -> ~p)"'},
    ),
    Entry(
        "prolog",
        1972,
        "Answers questions by resolution on Horn clauses, with backtracking.",
        "Kowalski, Predicate Logic as Programming Language, 1974",
        "hornbook.symbolic.logic.prolog.machine",
        commands={"query": 'hornbook query family "ancestor(Who, mei)"'},
    ),
    Entry(
        "wu",
        1977,
        "Proves theorems of geometry by dividing polynomials.",
        "Wu Wenjun, On the Decision Problem and the Mechanization of Theorem-Proving in Elementary Geometry, 1978",
        "hornbook.symbolic.logic.geometry.wu",
        commands={"prove": "hornbook prove simson"},
    ),
]
