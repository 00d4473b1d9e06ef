import pytest
from scipy.stats import binomtest

from hornbook.symbolic.games.game import Game
from hornbook.symbolic.games.match import elo
from hornbook.verbs.playing import play


def test_the_interval_is_wilsons():
    match = play("go-5x5", "random", "random", games=30)
    assert (match.wins + match.losses, match.distinct) == (30, 30)
    assert match.interval == pytest.approx(binomtest(match.wins, 30).proportion_ci(method="wilson"), abs=1e-4)
    assert [round(elo(score)) for score in (0.24, 0.5, 0.76)] == [-200, 0, 200]


def test_repeated_games_are_no_evidence():
    two, ten = (play("connect-four", "minimax:depth=1", "minimax:depth=2", games=n, opening=0) for n in (2, 10))
    assert ten.interval == pytest.approx(two.interval)


def test_each_opening_is_played_from_both_sides():
    match = play("connect-four", "minimax:depth=1", "random", games=6)
    openings = [tuple(record.moves[:2]) for record in match.games]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) > 1
    assert [record.players.index("random") for record in match.games] == [1, 0] * 3


def test_a_seed_repeats_a_match():
    def moves(seed):
        return [record.moves for record in play("connect4", "mcts:simulations=9", "random", games=3, seed=seed).games]

    assert moves(1) == moves(1) != moves(2)


class Nim(Game):
    """Take one to three matches. Whoever takes the last wins."""

    start = (10, 0)

    def turn(self, state):
        return state[1]

    def moves(self, state):
        return range(1, min(state[0], 3) + 1)

    def play(self, state, move):
        return state[0] - move, 1 - state[1]

    def outcome(self, state):
        return None if state[0] else -1


@pytest.mark.parametrize("engine", ["minimax", "mcts:simulations=3000"])
def test_a_users_own_game_needs_only_the_four_rules(engine):
    match = play(Nim(), engine, "minimax")
    assert (match.wins, match.games[0].moves[0]) == (1, 2)
