from random import Random

import pytest

import hornbook
from hornbook.symbolic.games import formats
from hornbook.symbolic.games.gomoku import Gomoku
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.registry import find_game


def windows(size):
    for row in range(size):
        for column in range(size):
            for up, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
                if row + 4 * up < size and 0 <= column + 4 * right < size:
                    yield {(row + place * up) * size + column + place * right for place in range(5)}


@pytest.mark.parametrize("seed", range(12))
def test_the_bitboards_agree_with_a_scan_of_every_window(seed):
    game = Gomoku((5, 6, 9, 15)[seed % 4])
    lines = list(windows(game.rows))
    record = GameRecord.new(game)
    rng = Random(seed)
    while record.result is None:
        record.play(rng.choice(game.moves(record.state)))
    for state in record.states[-12:]:
        mine, theirs = (set(game.points_in(stones)) for stones in state)
        is_lost = any(line <= theirs for line in lines)
        assert game.outcome(state) == (-1 if is_lost else 0 if len(mine | theirs) == game.points else None)
        if is_lost:
            continue
        scores = []
        for plane, own, other in zip(game.features(state), (mine, theirs), (theirs, mine), strict=True):
            open_lines = [line for line in lines if not line & other]
            winning = {min(line - own) for line in open_lines if len(line & own) == 4}
            assert set(game.points_in(plane)) == winning
            scores.append(sum((0, 1, 9, 49, 199)[len(line & own)] for line in open_lines))
        assert game.estimate(state) == scores[0] - scores[1]
        if not any(game.features(state)):
            assert sorted(game.ordered(state)) == game.moves(state)


def test_six_in_a_line_win_and_a_line_does_not_wrap_round_the_edge():
    game = find_game("五子棋")
    assert formats.position(game, "G8 A1 H8 A3 I8 A5 K8 A7 L8 A9 J8", "test").result == 1
    assert formats.position(game, "M8 A1 N8 A3 O8 A5 A9 C7 B9", "test").result is None


def test_sensible_moves_touch_a_stone():
    game = find_game("gomoku-9x9")
    assert [game.written(game.start, move) for move in game.sensible(game.start)] == ["E5"]
    state = formats.position(game, "I1", "test").state
    assert [game.written(state, move) for move in game.sensible(state)] == ["H1", "H2", "I2"]


def test_minimax_blocks_an_open_three_and_proves_the_win_of_one_that_is_left():
    assert hornbook.analyse("gomoku", "H8 A1 I8 A15 J8", "minimax:depth=2")[0].move in ("G8", "K8")
    (analysis,) = hornbook.analyse("gomoku", "H8 A1 I8 A15 J8 O1", "minimax:depth=2")
    assert (analysis.move in ("G8", "K8"), analysis.result.ends_in) == (True, 3)


def test_both_searches_beat_random_play():
    assert hornbook.play("gomoku", "minimax:depth=1", "random", games=4).wins == 4
    assert hornbook.play("gomoku-7x7", "mcts:simulations=100", "random", games=2).wins == 2


def test_a_board_must_hold_five_in_a_line():
    with pytest.raises(hornbook.HornbookError, match="5 to 19 lines, not 4"):
        find_game("gomoku4")
