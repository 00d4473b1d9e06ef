import math
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

import hornbook
from hornbook.engine.folder import RunFolder
from hornbook.engine.loop import Loop
from hornbook.errors import HornbookError, TrainingFailed
from hornbook.models.games.alphago_zero import AlphaGoZero
from hornbook.symbolic.games import formats
from hornbook.symbolic.games.go import GoState
from hornbook.tasks.games.stages import Example, Stage
from hornbook.verbs.play import play, serve

pytestmark = pytest.mark.usefixtures("blank_reports")

QUICK = {"size": "tiny", "boards": 6, "updates": 1, "simulations": 1, "match_games": 1, "checks": 1, "quiet": True}


@pytest.fixture(scope="module")
def records():
    return play("go-5x5", "random", "random", games=5).games


@pytest.fixture(scope="module")
def alphago(records, blank_reports, tmp_path_factory):
    return hornbook.train("alphago", records, steps=1, out=tmp_path_factory.mktemp("alphago"), **QUICK)


@pytest.fixture(scope="module")
def zero(blank_reports, tmp_path_factory):
    return hornbook.train("alphago-zero", steps=1, trace=1, out=tmp_path_factory.mktemp("zero"), **QUICK)


def test_a_position_and_its_policy_are_transformed_together(alphago):
    encoder = alphago.task.encoder
    state = formats.position(encoder.game, "B1 pass", "test").state
    planes = encoder.transform_boards(encoder.pack([state] * 8), np.arange(8))
    policies = encoder.transform_moves(np.eye(26)[[1] * 8], np.arange(8))
    assert planes[0, 0].nonzero().tolist() == [[0, 1]]
    assert torch.equal(planes[:, 0].flatten(1), policies[:, :-1])
    assert len(set(policies.argmax(1).tolist())) == 8


def test_self_play_learns_tic_tac_toe_beyond_what_its_search_gives():
    """With one simulation the network plays alone, and untrained it loses to perfect play nearly always."""
    run = hornbook.train("alphago-zero", steps=130, training_simulations=12, **QUICK | {"boards": 24, "updates": 2})
    assert play("tic-tac-toe", run, "minimax:depth=9", games=30).draws >= 22
    assert run.predict("A1 B1 A2 B2 A3") is None


def test_with_a_trace_of_one_a_finished_games_values_are_its_result(zero):
    learner = zero.task.learner(*zero.parts)
    first, step = list(learner.games), 0
    while any(record.result is None for record in first):
        learner.step(step, 0.5)
        step += 1
    for board, record in enumerate(first):
        mover = int(learner.encoder.unpack(learner.planes[0, [board]])[0, 3, 0, 0])
        assert learner.values[:2, board].tolist() == [record.result * (-1) ** side for side in (mover, mover + 1)]


def test_self_play_stores_the_searchs_policy(zero):
    learner = zero.task.learner(*zero.parts)
    learner.games = [formats.position(learner.game, "A1 B1 A2 B2", "test") for _ in learner.games]  # A3 wins
    learner.step(0, 0.5)
    assert learner.policies[0, :, learner.game.read(learner.game.start, "A3")].min() > 0.9


def test_alphagos_search_mixes_the_value_network_with_a_rollout(alphago):
    run = hornbook.load(alphago.path)
    run.task.settings.rollouts = 0.25
    value_head = run.model.value_network[1].head
    torch.nn.init.zeros_(value_head.weight)
    torch.nn.init.constant_(value_head.bias, math.atanh(-0.6))
    game = run.task.encoder.game
    won = GoState(game.full ^ game.bits[0] ^ game.bits[24])  # only passes are left, so every rollout is a win
    ((value, _),) = run.task.player("test").make_evaluator(game, Random(0))([won])
    assert value == pytest.approx(0.75 * -0.6 + 0.25 * 1)


@pytest.mark.parametrize("stage", [Stage.RL, Stage.VALUE])
def test_a_won_game_raises_its_move_and_its_value_and_a_lost_one_lowers_them(alphago, stage):
    learner = hornbook.load(alphago.path).task.learner(*alphago.parts)
    learner.played, learner.batch_items = (
        [Example(GoState(), 12, 1.0), Example(GoState(ply=1), 12, -1.0)],
        [np.arange(2)],
    )
    learner.stage = stage
    for _ in range(30):
        learner.descents[stage].step(0, 0.2)
    outputs = learner.networks[stage](learner.batch(learner.played, np.arange(2)).boards)
    won, lost = outputs.softmax(1)[:, 12] - 1 / 26 if stage == Stage.RL else outputs
    assert won > 0 > lost


def test_a_forced_move_teaches_the_player_nothing(alphago):
    learner = alphago.task.learner(*alphago.parts)
    learner.stage, game = Stage.RL, learner.game
    two_eyes = GoState(game.full ^ game.bits[0] ^ game.bits[24])
    assert learner.rl_loss(learner.batch([Example(two_eyes, game.points, -1.0)], np.arange(1))) == 0


def test_the_players_games_are_scored_for_the_side_that_moved(alphago):
    learner = alphago.task.learner(*alphago.parts)
    *_, last = examples = learner.play_games(0, [(Stage.RL, Stage.RL)], explore=True)
    assert last.outcome == -learner.game.outcome(learner.game.play(last.state, last.move))
    assert [example.outcome for example in examples[-2:]] == [-last.outcome, last.outcome]


@pytest.mark.parametrize(("model", "stops"), [("alphago-zero", [5]), ("alphago", [1, 4, 7])], ids=["zero", "alphago"])
def test_a_stopped_run_resumes_to_the_same_weights(records, monkeypatch, model, stops):
    """AlphaGo is stopped once in each of its three stages."""
    data, own = (records, {"imitation": 0.3}) if model == "alphago" else (None, {"replay": 24})
    options, step = QUICK | own | {"steps": 9, "boards": 3}, Loop._step
    hornbook.train(model, data, out="whole", **options)

    def interrupted(loop):
        if loop.state.step == stop:
            loop._save()
            raise KeyboardInterrupt
        step(loop)

    for stop in stops:
        broken = f"broken-{stop}"
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Loop, "_step", interrupted)
            hornbook.train(model, data, out=broken, **options)
        hornbook.resume(broken, data=data, quiet=True)
        np.testing.assert_equal(*(RunFolder(Path(name)).read_weights() for name in (broken, "whole")))


def test_a_run_plays_only_the_game_that_it_learnt(alphago, cli):
    assert len(cli("play", "go5", f"{alphago.path}:simulations=2", "random", "--games", 2, "--json").json["games"]) == 2
    assert "has learnt go-5x5" in cli("play", "go-7x7", alphago.path).error
    assert "Give --komi 7.5" in cli("play", "go-5x5", alphago.path, "--komi", 0).error
    answers = []
    serve("go-5x5", alphago, lines=["boardsize 9", "boardsize 5", "komi 0", "genmove b"], send=answers.append)
    assert [answer[0] for answer in answers] == list("?===")


def test_predict_takes_a_file_by_its_name(alphago):
    Path("games.sgf").write_text("(;SZ[5];B[cc])(;SZ[5];B[bb])")
    assert alphago.predict("games.sgf") == alphago.predict(["C3", "B4"])
    with pytest.raises(HornbookError, match="no such file"):
        alphago.predict("absent.sgf")


def test_weights_are_a_start_for_the_same_game_alone():
    options = {name: value for name, value in QUICK.items() if name != "size"} | {"steps": 1}
    first = hornbook.train("alphago-zero", "go-5x5", komi=24.5, width=8, **options)
    second = hornbook.train("alphago-zero", weights=first, lr=0, seed=1, **options)
    assert (second.task.encoder.game.name, second.task.encoder.game.komi) == ("go-5x5", 24.5)
    assert torch.equal(second.model.tower[0].conv.weight, first.model.tower[0].conv.weight)
    with pytest.raises(HornbookError, match="have learnt go-5x5"):
        hornbook.train("alphago-zero", "go-7x7", weights=first, **options)


def test_a_network_that_has_diverged_is_reported_and_breaks_no_search():
    class Diverged(AlphaGoZero):
        def forward(self, boards):
            return tuple(output * torch.nan for output in super().forward(boards))

    with pytest.raises(TrainingFailed):
        hornbook.train(Diverged, steps=2, **QUICK)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("alphago-zero chess", "not chess"),
        ("alphago-zero conect-four", "Did you mean 'connect-four'"),
        ("alphago-zero connect-four --set komi=1", "A komi goes with"),
        ("alphago-zero go --val go", "Leave out --val"),
        ("alphago-zero go --set optimizer=gd", "no fixed data"),
        ("alphago go", "no such file"),
    ],
)
def test_mistakes_are_one_line(cli, arguments, cause):
    assert cause in cli("train", *arguments.split()).error
