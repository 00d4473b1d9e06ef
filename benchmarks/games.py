"""The figures of the games. Usage: python benchmarks/games.py [RACE...]

HORNBOOK_BENCHMARK_MOVE_TIME is the time for a chess problem (2s), HORNBOOK_BENCHMARK_TIME that for a training (10m),
and HORNBOOK_BENCHMARK_GAMES the length of a match (200). The Go races need GNU Go.
"""

import os
import shutil
import tempfile
from contextlib import closing
from random import Random

from race import DATA, HORNBOOK, hornbook, main, train

MOVE_TIME = os.environ.get("HORNBOOK_BENCHMARK_MOVE_TIME", "2s")
TIME = os.environ.get("HORNBOOK_BENCHMARK_TIME", "10m")
GAMES = int(os.environ.get("HORNBOOK_BENCHMARK_GAMES", "200"))
SIMULATIONS = 64

_GNU_GO = shutil.which("gnugo") or "/usr/games/gnugo"
GNU_GO = f"gtp:{_GNU_GO} --mode gtp --chinese-rules --capture-all-dead --never-resign --level 1"


def _solved(game, path, move_time):
    result = hornbook("analyse", game, path, "--move-time", move_time)
    counts = {name: result.output[name] for name in ("problems", "correct")}
    return {"file": path.name, "limit": move_time, **counts, "s": result.seconds}


def _match(game, first, second, games, *options):
    result = hornbook("play", game, first, second, "--games", games, *options)
    row = {"game": game} | dict(zip(("first", "second"), result.output["players"], strict=True))
    row |= {name: result.output[name] for name in ("wins", "draws", "losses", "score")}
    return row | {"95% interval": "{:.2f} to {:.2f}".format(*result.output["interval"]), "s": result.seconds}


def _trained(model, data, game, opponent_simulations):
    """The match has another seed than the run's own evaluation."""
    training = train(model, *data, "--time", TIME)
    player = f"{training.output['run']}:simulations={SIMULATIONS}"
    row = {"training s": training.seconds} | {f"own {name}": own for name, own in training.output["metrics"].items()}
    yield row | _match(game, player, f"mcts:simulations={opponent_simulations}", GAMES, "--seed", 1)
    if game.startswith("go"):
        yield row | _match(game, player, GNU_GO, 20, "--seed", 1)


def solving():
    """exact scores of Connect Four positions"""
    for name in ("Test_L3_R1", "Test_L2_R1"):
        yield _solved("connect-four", DATA / "symbolic" / "connect-four" / name, "10s")


def tactics():
    """the problems of Win at Chess"""
    yield _solved("chess", DATA / "symbolic" / "chess-wac" / "wac.epd", MOVE_TIME)


def protocols():
    """whole games, served to python-chess's UCI client and played against GNU Go"""
    yield _match("chess", f"uci:{HORNBOOK} serve chess", "random", 10, "--move-time", 0.02)
    yield _match("go-7x7", f"gtp:{HORNBOOK} serve go mcts:simulations={SIMULATIONS}", GNU_GO, 6)


def legality():
    """the legal moves of Go against GNU Go's, in every position of random games"""
    from hornbook.symbolic.games.go import Go
    from hornbook.symbolic.games.record import GameRecord
    from hornbook.verbs.players import make_player

    rng = Random(0)
    for game in map(Go, range(5, 10)):
        row = {"game": game.name, "positions": 0, "with a ko": 0, "equal": 0}
        with closing(make_player(GNU_GO, game, None, "")) as gnu_go:
            for record in (GameRecord.new(game) for _ in range(20)):
                while record.result is None:
                    gnu_go.follow(record)
                    theirs = {*gnu_go.ask(f"all_legal {'bw'[record.turn]}").split(), "pass"}
                    row["equal"] += theirs == {game.written(record.state, move) for move in game.moves(record.state)}
                    row["positions"] += 1
                    row["with a ko"] += bool(record.state.ko)
                    record.play(rng.choice(game.moves(record.state)))
        yield row


def zero_connect_four():
    """alphago-zero against rollouts with ten times its simulations"""
    return _trained("alphago-zero", ["connect-four"], "connect-four", 10 * SIMULATIONS)


def zero_go():
    """alphago-zero against rollouts with as many simulations"""
    return _trained("alphago-zero", ["go-7x7"], "go-7x7", SIMULATIONS)


def alphago():
    """alphago, from its built-in records, against rollouts with as many simulations"""
    return _trained("alphago", [], "go-7x7", SIMULATIONS)


def q_learning():
    """q-learning's return beside a random policy's and the optimal one, over five seeds"""
    import hornbook as library
    from hornbook.models.games.value_iteration import value_iteration

    for name, (rows, settings) in _grid_worlds().items():
        with tempfile.TemporaryDirectory() as out:
            runs = [
                library.train("q-learning", rows, set=settings, seed=seed, out=f"{out}/{seed}", quiet=True)
                for seed in range(5)
            ]
        world = runs[0].task.world()
        returns = [run.metrics["return"] for run in runs]
        yield {
            "map": name,
            "random": runs[0].record.baseline["return"],
            "worst seed": min(returns),
            "best seed": max(returns),
            "optimal": value_iteration(world, runs[0].settings["gamma"]).item(world.start),
        }


def _grid_worlds():
    rng = Random(0)
    generated = [rng.choices(".#X", (80, 17, 3), k=20) for _ in range(20)]
    generated[0][0] = "S"
    generated[-1][-1] = "G"
    return {
        "4 x 3": ([". . . +1", ". # . -1", "S . . ."], {"reward": -0.04, "slip": 0.2, "gamma": 1}),
        "cliff": ([*["." * 12] * 3, f"S {'-100 ' * 10} -1"], {"reward": -1, "gamma": 1}),
        "generated": (generated, {}),
        "generated, slippery": (generated, {"slip": 0.2}),
    }


if __name__ == "__main__":
    main(solving, tactics, protocols, legality, zero_connect_four, zero_go, alphago, q_learning)
