import math
from random import Random

import numpy as np
import pytest

import hornbook
from hornbook.data.pddl import EXAMPLES

COURIER = {"domain": EXAMPLES / "courier-domain.pddl", "problem": EXAMPLES / "courier-problem.pddl"}


def result(concept, **values):
    return hornbook.show(concept, set=values).to_dict()["result"]


def textbook_alpha_beta(tree, is_max, alpha, beta, evaluated):
    """With a MAX case and a MIN case, and no negation."""
    if not isinstance(tree, list):
        evaluated.append(tree)
        return tree
    values = []
    for child in tree:
        values.append(textbook_alpha_beta(child, not is_max, alpha, beta, evaluated))
        if is_max:
            alpha = max(alpha, *values)
        else:
            beta = min(beta, *values)
        if alpha >= beta:
            break
    return max(values) if is_max else min(values)


def random_tree(rng, depth):
    return [
        random_tree(rng, depth - 1) if depth and rng.random() < 0.8 else rng.randint(-4, 4)
        for _ in range(rng.randint(2, 3))
    ]


def mirrored(tree):
    return [mirrored(child) for child in reversed(tree)] if isinstance(tree, list) else tree


@pytest.mark.parametrize(
    "tree", ["3 12 8; 2 4 6; 14 5 2", "3 12 8 2 4 6 14 5 2", "（（3，12，8），（2，4，6），（14，5，2））"]
)
def test_alpha_beta_prunes_russell_and_norvigs_tree_as_they_do(tree):
    found = result("alpha-beta", tree=tree)
    assert (found["value"], found["best_move"], found["pruned"]) == (3, 1, [4, 6])
    assert found["values"] == {"A": 3, "B": 3, "C": 2, "D": 2}


@pytest.mark.parametrize("seed", range(24))
def test_alpha_beta_evaluates_the_leaves_that_the_textbook_form_does(seed):
    tree = random_tree(Random(seed), 2)
    root = ("max", "min")[seed % 2]
    order = ("left", "left", "right")[seed % 3]
    evaluated = []
    searched = mirrored(tree) if order == "right" else tree
    value = textbook_alpha_beta(searched, root == "max", -math.inf, math.inf, evaluated)
    found = result("alpha-beta", tree=str(tree), root=root, order=order)
    assert (found["value"], found["evaluated"]) == (value, evaluated)


def test_a_nested_list_keeps_its_levels():
    assert result("alpha-beta", tree=[[[3, 5], [6, 9]], [[1, 2], [0, -1]]])["pruned_nodes"] == ["E2", "G"]


def test_a_min_node_shows_its_window_for_max():
    (table,) = hornbook.show("alpha-beta", set={"tree": "3 12; 2 4"}).to_dict()["steps"][2]["tables"]
    assert table["rows"][3] == ["C MIN", "C1", 2, 2, 3, 2, "α cutoff: prune C2"]


def test_with_the_best_move_first_only_knuth_and_moores_minimal_tree_is_searched():
    leaves = np.random.default_rng(0).permutation(27)
    (table,) = hornbook.show("alpha-beta", set={"tree": leaves}).to_dict()["steps"][3]["tables"]
    assert table["rows"][2][1] == 3**2 + 3**1 - 1


def test_ucb_of_russell_and_norvigs_example():
    """They say that c = 1.4 selects the node with 60/79, and c = 1.5 the one with 2/11."""
    found = result("mcts", children="60/79 1/10 2/11", c=1.4)
    assert found["ucb"]["C"] == pytest.approx(2 / 11 + 1.4 * math.sqrt(math.log(100) / 11))
    assert found["selected"] == "A"
    assert result("mcts", children="60/79 1/10 2/11", c=1.5)["selected"] == "C"


def test_a_won_rollout_is_backed_up_before_the_next_selection():
    lesson = hornbook.show("mcts", set={"children": "1/1 2/2", "c": 1})
    assert "A has 2 wins in 2 visits, and N becomes 4" in lesson.text()


def test_mcts_finds_the_fork_and_counts_every_simulation():
    found = result("mcts")
    assert found["move"] in ("B1", "C1")
    assert sum(found["visits"].values()) == 200
    for move, visits in found["visits"].items():
        assert found["ucb"][move] == pytest.approx(found["values"][move] + 1.414 * math.sqrt(math.log(201) / visits))


def test_mcts_says_when_its_move_is_worse_than_minimaxs():
    verdicts = set()
    for seed in range(8):
        lesson = hornbook.show("mcts", set={"simulations": 1, "seed": seed})
        is_best = lesson.result["move"] in ("B1", "C1")
        assert ("Minimax finds a better move" in lesson.text()) != is_best
        verdicts.add(is_best)
    assert verdicts == {True, False}


def test_mcts_reaches_the_end_of_a_game_inside_its_tree():
    lesson = hornbook.show("mcts", set={"moves": "A1 B1 A2 B2", "simulation": 150})
    assert lesson.result["values"]["A3"] == 1
    assert "needs no rollout.\n   X wins." in lesson.text()


def test_the_sussman_anomaly_takes_six_actions():
    found = result("planning")
    assert found["plan"] == ["unstack(C,A)", "put-down(C)", "pick-up(B)", "stack(B,C)", "pick-up(A)", "stack(A,B)"]
    assert found["states"][1] == ["clear(A)", "clear(B)", "holding(C)", "ontable(A)", "ontable(B)"]


@pytest.mark.parametrize(
    ("values", "actions"),
    [({"start": "a on b on c on d"}, 8), ({"goal": "红 绿 蓝"}, 4), ({"goal": "B"}, 0), ({"start": "F E D C B A"}, 12)],
)
def test_one_of_start_and_goal_is_enough(values, actions):
    assert len(result("planning", **values)["plan"]) == actions


def test_a_pddl_problem_costs_what_the_optimal_planner_finds():
    found = result("planning", **COURIER)
    assert found["cost"] == hornbook.plan(optimal=True).cost
    assert {"lies(seed,farm)", "lies(eggs,depot)"} <= set(found["states"][-1])


def test_an_impossible_goal_has_no_plan():
    problem = """(define (problem loop) (:domain blocks) (:objects a b)
        (:init (ontable a) (ontable b) (clear a) (clear b) (handempty)) (:goal (and (on a b) (on b a))))"""
    assert result("planning", problem=problem) == {"solved": False, "plan": [], "reached": 5}


def test_q_learning_along_a_given_path_by_hand():
    found = result("q-learning", grid="S . 10", path="R R; 右右; → →", alpha=0.5, gamma=0.9)
    assert np.array(found["q"])[0, :, 1] == pytest.approx([2.25 / 2 + 0.5 * 0.9 * 7.5, 8.75, 0])


def test_q_learning_finds_the_discounted_shortest_path():
    lesson = hornbook.show("q-learning")
    assert lesson.result["return"] == pytest.approx(0.9**4)
    assert lesson.result["values"][2, 0] == pytest.approx(0.9**4, abs=1e-3)
    assert "the learnt policy is optimal" in lesson.text()
    assert "is not optimal" in hornbook.show("q-learning", set={"episodes": 1}).text()


@pytest.mark.parametrize(
    ("concept", "values"),
    [
        ("alpha-beta", {"tree": "1; [2 3] 4"}),
        ("mcts", {"children": "1/2 0/1"}),
        ("mcts", {"game": "connect-four", "simulations": 12}),
        ("planning", COURIER),
        ("q-learning", {"grid": "S.#;..G", "path": "down right right", "slip": 0.1}),
    ],
)
def test_other_kinds_of_input_give_a_whole_lesson(concept, values, check_lesson):
    check_lesson(hornbook.show(concept, set=values))


@pytest.mark.parametrize(
    ("concept", "values", "message"),
    [
        ("alpha-beta", {"tree": "[1 2] [3"}, "do not match"),
        ("alpha-beta", {"tree": "[1 2] []"}, "has no children"),
        ("alpha-beta", {"tree": "[" * 5000}, "largest tree"),
        ("alpha-beta", {"tree": "1 2 3 4 5 6", "branching": 2}, "power of 2 leaves, not 6"),
        ("mcts", {"children": "3/2 1/2"}, "wins/visits"),
        ("mcts", {"children": "0/0 1/2"}, "infinite UCB"),
        ("mcts", {"moves": "A1 B1 A2 B2 A3"}, "game is over"),
        ("mcts", {"moves": "B2 B2"}, "not a legal move"),
        ("planning", {"start": "A B; A"}, "has A twice"),
        ("planning", {"start": "A B", "goal": "A C"}, "the block C"),
        ("planning", {"domain": COURIER["domain"]}, "Give a problem too"),
        ("q-learning", {"grid": ". G"}, "exactly one start"),
        ("q-learning", {"grid": "S # G"}, "can be reached"),
        ("q-learning", {"grid": "S G; ."}, "row 2 has 1"),
        ("q-learning", {"grid": "S G", "path": "R R"}, r"ends at \(1,2\)"),
    ],
)
def test_a_wrong_input_gets_a_message_that_teaches(concept, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(concept, set=values)
