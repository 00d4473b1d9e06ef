from pathlib import Path

import pytest

from hornbook.errors import HornbookError
from hornbook.symbolic.logic.formulas import format_formula
from hornbook.symbolic.logic.notation import read_problem
from hornbook.verbs.prove import prove


def goal(text):
    return format_formula(read_problem(text, "f").goals[0].formula)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("~p & q | r -> s -> t <-> u", "(((¬p ∧ q) ∨ r) → (s → t)) ↔ u"),
        ("NOT p AND order or nothing implies true", "((¬p ∧ order) ∨ nothing) → true"),
        ("!p && [q || r] => p /\\ q \\/ r", "(¬p ∧ (q ∨ r)) → ((p ∧ q) ∨ r)"),
        ("forall x y. P(x) -> x != f(y)", "∀x ∀y (P(x) → ¬(x = f(y)))"),
        ("∀xP(x) → (∃y)Q(y)", "∀x P(x) → ∃y Q(y)"),
        ("∀x∃y(P(x,y))", "∀x ∃y P(x, y)"),
        ("∀x（人（x）→ 会死（x，今天））", "∀x (人(x) → 会死(x, 今天))"),
        ("p ->\n  q  # a comment\n", "p → q"),
        ("fof(g, conjecture, ! [X] : p(X) => ? [X, Y] : (q(X) <= ~ 'r'(Y))).", "∀X p(X) → ∃X ∃Y (¬r(Y) → q(X))"),
        ("fof(1, conjecture, not ~| (true ~& $true), file('a)', b), [c]).", "¬(not ∨ ¬(true ∧ true))"),
    ],
)
def test_notations(text, meaning):
    assert goal(text) == meaning
    assert "fof" in text or goal(meaning) == meaning


def test_an_inner_quantifier_hides_an_outer_one():
    assert prove("forall x. exists x. P(x) |- forall y. P(y)").status == "CounterSatisfiable"


def test_a_quoted_name_is_never_a_connective():
    assert prove("fof(g, conjecture, '='(a, a) | '∧').").status == "CounterSatisfiable"


def test_clauses_and_includes():
    Path("axioms.ax").write_text("include('axioms.ax').\ncnf(a, axiom, ~ p(X) | q(X)).\ncnf(b, axiom, p(a)).")
    Path("main.p").write_text("include('axioms.ax').\ncnf(c, negated_conjecture, ~ q(Y)).")
    assert (prove("main.p").status, prove("axioms.ax").status) == ("Unsatisfiable", "Satisfiable")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p\nprove q &", "line 2: expected a formula or a name, but found the end"),
        ("p q", "line 1: two formulas stand side by side"),
        ("p\nq", "line 2: no formula is marked as the goal"),
        ("p |- q, r", "line 1: this comes after a goal"),
        ("\nforall x P(x) -> Q(x)", "line 2: x is used outside its quantifier"),
        ("∀xp(x)", "xp is never used"),
        ("forall p. p | ~p", "p is a variable"),
        ("# nothing", "there is no formula"),
        ("\nfof(a, axiom, p(X)).", "line 2: the variable X has no quantifier"),
        ("\nfof(a, conjecture, $less(1, 2)).", "line 2: arithmetic is not supported"),
        ('\nfof(a, conjecture, "p").', "line 2: .* names an object"),
        ("\nfof(a, goal, p).", "line 2: unknown role"),
        ("\ntff(a, type, p: $o).", "line 2: tff is a typed language"),
        ("\ninclude('Axioms/none.ax').", "line 2: cannot find"),
        ("fof(a, axiom, p)\nfof(b, axiom, q).", "line 2: expected '.'"),
        pytest.param("~" * 100_000 + "p", "nested more than", id="deep"),
        pytest.param("forall " + " ".join(f"x{n}" for n in range(999)) + ". p", "nested more than", id="wide"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(HornbookError, match=message):
        read_problem(text, "f")


@pytest.mark.parametrize("start", ["~", "p -> ", "forall x. P(x) & "])
def test_formulas_near_the_nesting_limit_are_decided(start):
    verdict = prove(start * (190 // (1 + len(start) // 9)) + "(q | ~q)", time="1h")
    assert verdict.status == ("CounterSatisfiable" if "forall" in start else "Theorem")
    assert verdict.goals[0].model or verdict.goals[0].proof
