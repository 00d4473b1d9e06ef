"""The commands `play` and `analyse`."""

import sys
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hornbook.cli import options as o
from hornbook.cli.app import STARTED, app
from hornbook.cli.keyboard import accept_any_bytes
from hornbook.cli.output import print_json, print_table, say
from hornbook.i18n import tr
from hornbook.report.keys import with_term
from hornbook.report.text import printable, tr_counted

if TYPE_CHECKING:
    from hornbook.symbolic.games.match import Match
    from hornbook.symbolic.games.record import GameRecord
    from hornbook.verbs.play import Analysis

_GAMES = "tic-tac-toe, connect-four, gomoku, chess, go (on 9 lines), or go-5x5 to go-19x19."
_ENGINES = "minimax, mcts, random or a run folder, with any limit as in minimax:depth=4 or mcts:simulations=500"
_USUAL = "By default mcts for Go, and otherwise minimax."

Engine = Annotated[str | None, Argument(metavar="PLAYER", help=f"{_ENGINES}. {_USUAL}")]
MoveTime = Annotated[str | None, Option(help="The time for each move of a player with no limit. By default 1s.")]
Komi = Annotated[float | None, Option(help="In Go, the points that White is given. By default 7.5.")]


@app.command()
def play(
    game: Annotated[str, Argument(metavar="GAME", help=_GAMES)] = "tic-tac-toe",
    first: Annotated[str, Argument(metavar="FIRST", help=f"human; {_ENGINES}; uci:COMMAND; gtp:COMMAND.")] = "human",
    second: Annotated[str | None, Argument(metavar="SECOND", help=f"The other player. {_USUAL}")] = None,
    games: Annotated[int, Option(help="The number of games. The players take turns to begin.")] = 1,
    move_time: MoveTime = None,
    start: Annotated[
        str | None, Option(metavar="POSITION", help="Moves, a FEN, or a file of positions or of games to go on from.")
    ] = None,
    opening: Annotated[
        int | None, Option(help="Random moves to begin with. By default up to three in a match between engines.")
    ] = None,
    komi: Komi = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="A new .pgn, .fen or .epd for chess, .sgf for Go, or else .txt.")
    ] = None,
    seed: o.Seed = 0,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Play a game, or hold a match between any two players.

    Example: hornbook play connect-four minimax:depth=4 mcts:simulations=500 --games 20
    """
    from hornbook.verbs import play as verb

    def announce(record: "GameRecord") -> None:
        if "human" in (first, second):
            print(f"\n{record.game.picture(record.state)}\n", file=sys.stderr)
        print(printable(_describe_game(record)), file=sys.stderr)

    accept_any_bytes()
    match = verb.play(
        game, first, second, games=games, move_time=move_time, start=start, opening=opening, komi=komi, out=out,
        seed=seed, encoding=encoding, on_game=announce if games > 1 else None,
    )  # fmt: skip
    if json:
        fields = {name: getattr(match, name) for name in ("players", "wins", "draws", "losses", "score", "interval")}
        records = [{"players": each.players, "result": each.result, "moves": each.written} for each in match.games]
        print_json(fields | {"games": records, "out": out, "seconds": round(perf_counter() - STARTED, 2)})
        return
    if games == 1:
        (record,) = match.games
        say(f"\n{record.game.picture(record.state)}\n\n{' '.join(record.written)}\n{_describe_game(record)}")
    elif match.results:
        say(_describe_match(match))
    if out:
        say(tr("Wrote {path}", path=out))


def _describe_game(record: "GameRecord") -> str:
    from hornbook.symbolic.games.go import Go

    game = record.game
    first, second = (f"{name} ({tr(side)})" for name, side in zip(record.players, game.sides, strict=True))
    moves = tr_counted(len(record.moves), "move")
    if record.result is None:
        return tr("{first} and {second} stopped after {moves}.", first=first, second=second, moves=moves)
    if record.result == 0:
        return tr("{first} and {second} drew in {moves}.", first=first, second=second, moves=moves)
    winner, loser = (first, second) if record.result > 0 else (second, first)
    fields = {"winner": winner, "loser": loser, "moves": moves}
    if record.resigned:
        return tr("{winner} beat {loser} by resignation in {moves}.", **fields)
    if isinstance(game, Go):
        return tr("{winner} beat {loser} by {lead:g} points in {moves}.", **fields, lead=abs(game.lead(record.state)))
    return tr("{winner} beat {loser} in {moves}.", **fields)


def _describe_match(match: "Match") -> str:
    from hornbook.symbolic.games.match import elo

    low, high = match.interval
    text = tr(
        "{first} against {second}: won {wins}, drew {draws}, lost {losses}.\n"
        "Score {score:.0%}, and with 95% confidence {low:.0%} to {high:.0%}: in Elo, {least:+.0f} to {most:+.0f}.",
        first=match.players[0], second=match.players[1], wins=match.wins, draws=match.draws, losses=match.losses,
        score=match.score, low=low, high=high, least=elo(low), most=elo(high),
    )  # fmt: skip
    if match.distinct < len(match.results):
        text += tr("\nOnly {distinct} of the games differ. Vary them with --opening.", distinct=match.distinct)
    return text


@app.command()
def analyse(
    game: Annotated[str, Argument(metavar="GAME", help=_GAMES)],
    positions: Annotated[
        str | None, Argument(metavar="POSITION", help="Moves, a FEN, or a file of positions or of games.")
    ] = None,
    player: Annotated[str | None, Option(help=f"As in `play`. {_USUAL}")] = None,
    move_time: MoveTime = None,
    komi: Komi = None,
    seed: o.Seed = 0,
    encoding: o.Encoding = None,
    json: o.Json = False,
) -> None:
    """Find the best move in a game's position, or solve a file of problems.

    Example: hornbook analyse chess problems.epd --move-time 2s
    """
    from hornbook.verbs import play as verb

    def tick(_: object) -> None:
        print(".", end="", file=sys.stderr, flush=True)

    analyses = verb.analyse(
        game, positions, player, move_time=move_time, komi=komi, seed=seed, encoding=encoding, on_position=tick
    )
    print(file=sys.stderr)
    marks = [analysis.correct for analysis in analyses if analysis.correct is not None]
    rows = [_row(number, analysis) for number, analysis in enumerate(analyses, start=1)]
    if json:
        seconds = round(perf_counter() - STARTED, 2)
        print_json({"positions": rows, "problems": len(marks), "correct": marks.count(True), "seconds": seconds})
        return
    if rows:
        for row in rows:
            row["line"] = " ".join(row["line"])
        columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print_table([*map(with_term, columns)], ([row[name] for name in columns] for row in rows))
    if marks:
        say(tr("Solved {count:,} of {other_count:,}.", count=marks.count(True), other_count=len(marks)))


def _row(number: int, analysis: "Analysis") -> dict[str, Any]:
    result = analysis.result
    return {
        "id": analysis.position.annotations.get("id", number),
        "move": analysis.move,
        "correct": analysis.correct,
        "score": analysis.score,
        "chance": result.win_probability,
        "ends_in": result.ends_in,
        "exact": result.exact,
        "depth": result.depth,
        "nodes": result.nodes,
        "line": analysis.line,
    }
