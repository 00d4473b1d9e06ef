import shlex

import pytest

from hornbook import catalogue


@pytest.mark.parametrize("name", ["wang", "wu", "prolog"])
def test_the_catalogues_commands_run(cli, name):
    (command,) = catalogue.find(name).commands.values()
    assert cli(*shlex.split(command)[1:], "--time", "1h", "--json").json["status"] in ("Theorem", "true")


def test_a_proof_is_shown_line_by_line(cli):
    assert cli("prove", "p & q -> p").out.splitlines() == [
        "goal 1: (p ∧ q) → p",
        "  1. p ⊢ p           axiom",
        "  2. p ∧ q ⊢ p       ∧ left, from 1",
        "  3. ⊢ (p ∧ q) → p   → right, from 2",
        "",
        "Theorem",
    ]


def test_a_counter_model_in_json(cli):
    result = cli("prove", "p -> q, q |- p", "--json").json
    assert (result["status"], result["goals"][0]["model"]) == ("CounterSatisfiable", {"p": False, "q": True})


def test_a_long_proof_is_shown_only_on_request(cli):
    chain = "p0; " + "".join(f"p{n} -> p{n + 1}; " for n in range(120)) + "prove p120"
    assert "--full shows it" in cli("prove", chain, "--time", "1h").out
    (goal,) = cli("prove", chain, "--time", "1h", "--full", "--json").json["goals"]
    assert len(goal["proof"]) == goal["steps"] > 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prove", "missing.p"], "no such file"),
        (["prove", "problems/missing"], "no such file"),
        (["prove", "simpson"], "simson"),
        (["prove", "p", "--method", "wong"], "Did you mean 'wang'"),
        (["prove", "p", "--method", "wu"], "points A, B, C"),
        (["prove", "M = midpoint(A, B); prove collinear(A, M, B)"], "points A, B, C"),
        (["prove", "simson", "--method", "wang"], "geometry"),
        (["query", "missing.pl", "true"], "no such file"),
        (["query", "family", "true", "-n", "0"], "at least one"),
    ],
)
def test_mistakes(cli, arguments, message):
    assert message in cli(*arguments).error


@pytest.mark.parametrize("formula", ["p/\\q", "p\\/q", "p", "exists x.P(x)", "forall x.p", "~p"])
def test_a_short_formula_is_not_taken_for_a_file(cli, formula):
    assert cli("prove", formula, "--json").json["status"] == "CounterSatisfiable"


def test_query_prints_output_and_answers_in_order(cli):
    assert cli("query", "family", "?- parent(lan, X), write(hi).").out == "hi\nX = mei\nhi\nX = jun\n"
    assert cli("query", "family", "parent(mei, _)").out == "false\n"
    assert cli("query", "family", "repeat, fail", "--time", "0.2").out.startswith("GaveUp.")
