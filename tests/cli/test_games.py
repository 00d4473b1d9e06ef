import io
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def typed(monkeypatch):
    def type_in(*lines):
        keys = "".join(f"{line}\r\n" for line in lines).encode(errors="surrogateescape")
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(keys), "utf-8"))

    return type_in


def test_a_person_is_corrected_takes_a_move_back_and_wins(cli, typed):
    typed("a1", "z9", "", "\udcff", "b1", "undo", "A1", "b1", "Ａ２", "b2", "a3")
    played = cli("play", "tic-tac-toe", "human", "human")
    assert "'z9' is not a legal move for O. Choose from B1 C1" in played.err
    assert played.out.endswith("A1 B1 A2 B2 A3\nhuman (X) beat human (O) in 5 moves.\n")


def test_a_person_may_undo_resign_and_quit_in_chinese(cli, typed):
    typed("a1", "b1", "悔棋", "c3", "认输")
    (game,) = cli("play", "tic-tac-toe", "human", "human", "--json").json["games"]
    assert (game["moves"], game["result"]) == (["C3"], 1)
    typed("退出", "a1")
    assert cli("play", "tic-tac-toe", "human", "human", "--json").json["games"][0]["moves"] == []


@pytest.mark.parametrize(
    ("game", "move", "file"), [("chess", "e4", "棋.pgn"), ("go", "E5", "a.sgf"), ("connect4", "4", "a.txt")]
)
def test_a_game_that_is_left_is_saved_and_taken_up_again(cli, typed, game, move, file):
    typed(move, "quit")
    left = cli("play", game, "human", "random", "--out", file, "--json").json
    assert (left["games"][0]["result"], left["score"]) == (None, None)
    typed("resign")
    ended = cli("play", game, "human", "random", "--start", file, "--json").json
    assert (ended["games"][0]["moves"], ended["losses"]) == (left["games"][0]["moves"], 1)
    assert "exists" in cli("play", game, "--out", file).error


def test_a_match_is_reported_with_its_uncertainty(cli):
    printed = cli("play", "tic-tac-toe", "minimax", "minimax:depth=9", "--games", 4, "--move-time", "1m").out
    assert "won 0, drew 4, lost 0" in printed
    assert "Score 50%, and with 95% confidence" in printed


def test_a_file_of_problems_is_marked(cli):
    mate = "6k1/5ppp/8/8/8/8/8/R3K3 w - -"
    Path("problems.epd").write_text(f'{mate} bm Ra8#; id "杀棋";\r\n\r\n{mate} am Ra8#;\r\n{mate}', encoding="utf-16")
    result = cli("analyse", "chess", "problems.epd", "--player", "minimax:depth=2", "--json").json
    assert [(row["id"], row["correct"]) for row in result["positions"]] == [("杀棋", True), (2, False), (3, None)]
    assert cli("analyse", "chess", "problems.epd", "--player", "minimax:depth=2").out.endswith("Solved 1 of 2.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("play chess human minmax", "Did you mean 'minimax'"),
        ("play chess ~nobody9/run", "Unknown player"),
        ("play chess random mcts:depth=3", "Unknown setting 'depth'"),
        ("play chess random mcts:500", "Write a limit like"),
        ("play chess random minimax:depth=0", "depth must be from 1"),
        ("play chess random gtp:gnugo", "Go as gtp:COMMAND"),
        ("play go random gtp:./absent", "Cannot start ./absent"),
        ("play chess random uci:./absent", "failed as a UCI engine"),
        ("play go --games 0", "--games must be"),
        ("play go --move-time soon", "Cannot read the time"),
        ("play go --out game.pgn", "ends in .sgf"),
        ("play go --start (;SZ[7])", "go-7x7, not go-9x9"),
        ("analyse chess absent.epd", "no such file"),
        ("analyse connect4 1212121", "the game is over"),
        ("serve connect-four", "no protocol"),
        ("serve go human", "own engines"),
    ],
)
def test_mistakes_are_one_line(cli, arguments, cause):
    assert cause in cli(*arguments.split()).error


def test_the_searches_load_nothing_heavy():
    script = (
        "import sys, hornbook.cli.app as a; assert a.run('play go5 mcts:simulations=2 minimax:depth=1'.split()) == 0;"
        "assert not {'torch', 'numpy', 'chess'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize("game", ["chess", "go"])
def test_the_sides_have_chinese_names(cli, typed, game):
    typed("z0", "e4", "quit")
    played = cli("play", game, "human", "random", "--lang", "zh")
    assert "白方" in played.out
    assert not [side for side in ("White", "Black") if side in played.out + played.err]
