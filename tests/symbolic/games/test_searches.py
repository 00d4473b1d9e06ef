from collections import Counter
from functools import cache
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.games import formats, gumbel, mcts
from hornbook.symbolic.games.alpha_beta import AlphaBetaSearch
from hornbook.symbolic.games.connect_four import ConnectFour
from hornbook.symbolic.games.game import Game
from hornbook.symbolic.games.minimax import WIN, alpha_beta, minimax
from hornbook.symbolic.games.search import SearchLimit
from hornbook.symbolic.games.tic_tac_toe import TicTacToe
from hornbook.verbs.play import analyse, play

seeds = st.integers(0, 10_000)


class Maze(Game):
    """A generated game with many ways into each position, and random estimates and ends."""

    start = (0, 0)

    def __init__(self, seed):
        self.draw = cache(lambda *of: Random(repr((seed, of))).random())

    def turn(self, state):
        return state[0] % 2

    def moves(self, state):
        return range(2 + int(3 * self.draw("moves", state)))

    def play(self, state, move):
        return state[0] + 1, int(12 * self.draw("play", state, move))

    def outcome(self, state):
        return int(3 * self.draw("who", state)) - 1 if state[0] and self.draw("ends", state) < 0.12 else None

    def estimate(self, state):
        return int(40 * self.draw("estimate", state)) - 20


def last_result(game, state, **limit):
    *_, result = AlphaBetaSearch(game, SearchLimit(**limit), Deadline()).iterative_deepening(state)
    return result


def value_of(result):
    return (WIN if result.ends_in > 0 else -WIN) - result.ends_in if result.ends_in else result.score


@given(seeds, st.integers(1, 6))
def test_alpha_beta_gives_the_value_of_minimax_at_every_depth(seed, depth):
    game = Maze(seed)
    result = last_result(game, game.start, depth=depth)
    assert value_of(result) == alpha_beta(game, game.start, depth) == minimax(game, game.start, depth)
    assert value_of(result) == -minimax(game, game.play(game.start, result.line[0]), depth - 1, 1)


@given(seeds)
def test_the_hints_of_connect_four_change_no_exact_value(seed):
    game, rng, states = ConnectFour(), Random(seed), []
    while len(states) < 35:  # a long game, which only sides that avoid blunders have
        states = [game.start]
        while game.outcome(states[-1]) is None:
            states.append(game.play(states[-1], rng.choice(game.ordered(states[-1]))))
    result = last_result(game, states[33])
    assert result.exact
    assert value_of(result) == minimax(game, states[33], 9)


def test_tic_tac_toe_is_a_draw_found_in_a_fiftieth_of_its_tree():
    result = last_result(TicTacToe(), (0, 0))
    assert (result.ends_in, result.exact) == (0, True)
    assert result.nodes < 549_946 / 50


@pytest.mark.parametrize(("moves", "score"), [("4455", 18), ("44553", -18), ("121212", 18)])
def test_connect_four_is_scored_by_the_winners_stones(moves, score):
    (analysis,) = analyse("connect-four", f"{moves} {score}", "minimax:depth=8")
    assert (analysis.score, analysis.correct) == (score, True)


@pytest.mark.parametrize(
    ("fen", "move", "ends_in"),
    [
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - -", "Ra6", 3),  # Morphy's problem
        ("1r5k/6pp/7N/3Q4/8/8/8/7K w - -", "Qg8+", 3),  # a smothered mate
        ("r3k3/8/8/3N4/8/8/P7/4K3 w - -", "Nc7+", None),  # a fork
    ],
)
def test_chess_finds_tactics(fen, move, ends_in):
    (analysis,) = analyse("chess", fen, "minimax:depth=4")
    assert (analysis.move, analysis.result.ends_in) == (move, ends_in)


def test_quiescence_sees_the_recapture_beyond_the_depth():
    assert analyse("chess", "4k3/2p5/3p4/8/8/8/3Q4/4K3 w - -", "minimax:depth=1")[0].move != "Qxd6"


@pytest.mark.parametrize("engine", ["minimax:time=0.000001", "minimax:nodes=1", "mcts:time=0.000001"])
@pytest.mark.parametrize("game", ["connect-four", "chess", "go"])
def test_the_least_limit_still_gives_a_move(engine, game):
    (analysis,) = analyse(game, None, engine)
    assert analysis.result.line[0] in analysis.position.game.moves(analysis.position.state)
    assert not analysis.result.exact


@pytest.mark.parametrize(("moves", "best"), [("121212", "1"), ("12121", "1"), ("4455", "36")])
def test_rollouts_find_wins_blocks_and_double_threats(moves, best):
    assert analyse("connect-four", moves, "mcts:simulations=1500")[0].move in best


@pytest.mark.parametrize(("game", "engine"), [("go-5x5", "mcts:simulations=30"), ("connect-four", "minimax:depth=2")])
def test_a_search_beats_random_play(game, engine):
    assert play(game, engine, "random", games=6).wins >= 5


def test_the_textbook_alpha_beta_prunes_most_of_the_tree():
    class Counted(TicTacToe):
        plays = 0

        def play(self, state, move):
            self.plays += 1
            return super().play(state, move)

    game = Counted()
    assert alpha_beta(game, game.start, 9) == 0
    assert game.plays < 549_946 / 20


@pytest.mark.parametrize(("rare_mean", "selected"), [(-0.1, "rare"), (-0.2, "usual")])
def test_uct_selects_by_the_mean_value_plus_the_exploration_bonus(rare_mean, selected):
    """With N = 100, sqrt(2 ln N / n) is 0.320 for n = 90 and 0.960 for n = 10. So the two tie at 0.5 and -0.14."""
    root = mcts.Node(None)
    root.visits = 100
    for move, visits, mean in (("usual", 90, 0.5), ("rare", 10, rare_mean)):
        child = mcts.Node(None, move=move)
        child.visits = visits
        child.total = -mean * visits
        root.children.append(child)
    assert mcts.select(root).move == selected


@pytest.mark.parametrize(("moves", "outcome"), [("A1 B1 C1 A2 B2 C2 B3 A3", 1), ("A1 B1 A2 B2 A3", -1)])
def test_a_rollout_gives_the_outcome_for_the_side_to_move(moves, outcome):
    game = TicTacToe()
    evaluate = mcts.rollout_evaluator(game, Random(0))
    assert evaluate([formats.position(game, moves, "test").state]) == [(outcome, None)]


def uniform(states):
    return [(0.0, [1.0] * 10) for _ in states]


def test_priors_steer_the_search_until_values_overrule_them():
    game = TicTacToe()
    state = formats.position(game, "A1 B1 A2 B2", "test").state  # A3 wins

    def misled(states):
        return [(0.0, [1.0] * 8 + [20.0, 1.0]) for _ in states]

    few, many = mcts.run_batched([mcts.search(game, state, count, Deadline(), Random(0)) for count in (1, 400)], misled)
    assert [game.written(state, result.line[0]) for result in (few, many)] == ["C3", "A3"]


def test_gumbel_draws_from_the_policy_when_all_moves_are_worth_the_same():
    def tilted(states):
        return [(0.0, [8.0] + [1.0] * 9) for _ in states]

    results = mcts.run_batched([gumbel.search(TicTacToe(), (0, 0), 4, Random(seed)) for seed in range(600)], tilted)
    assert Counter(result.move for result in results)[0] == pytest.approx(300, abs=45)
    assert results[0].policy == pytest.approx({move: 1 / 16 if move else 1 / 2 for move in range(9)})


def test_gumbel_improves_the_policy():
    game = TicTacToe()
    state = formats.position(game, "A1 B1 A2 B2", "test").state
    ((move, policy, value),) = mcts.run_batched([gumbel.search(game, state, 16, Random(0))], uniform)
    assert game.written(state, move) == "A3"
    assert policy[move] > 0.95 < value
