"""Fitting a network, its self-play and its final match to the game and the time there is."""

from hornbook.engine.budget import Budget
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.grid_world import GridWorld
from hornbook.tasks.common.cost import FLOPS_A_SECOND, Scale
from hornbook.tasks.games.settings import (
    AlphaGoSettings,
    AlphaGoZeroSettings,
    GameFacts,
    GameSettings,
    QLearningSettings,
)

_USUAL_SECONDS = 180  # what a run with no budget aims at
_TRAINING_SHARE = 0.8  # of the time
_MATCH_SHARE = 0.04  # of the time, for the final match
_SUPERVISED_EPOCHS = 12  # after these, the policy mostly memorises the records
_SMALL_BOARD = 16  # points
_LARGE_BOARD = 81
_TOWERS = {"tiny": {"width": 16, "blocks": 1}, "small": {"width": 32, "blocks": 3}, "base": {"width": 64, "blocks": 6}}

# These two were fitted to times on the reference machine.
_SECONDS_A_ROLLOUT_MOVE = 4e-6
_SECONDS_A_POINT = 6e-7


def tune_alphago(settings: AlphaGoSettings, scale: Scale[GameFacts]) -> Budget:
    """The `tune` of AlphaGo."""
    _fill_shared(settings, scale, paper_tower={"width": 192, "blocks": 6})
    settings.fill(boards=48 if scale.facts.points <= _LARGE_BOARD else 6, updates=16, batch_size=128)
    examples_a_step = settings.updates * settings.batch_size
    seconds_a_step = 3 * examples_a_step * _seconds_a_position(settings, scale)
    steps = scale.budget.steps or max(round(_TRAINING_SHARE * _seconds(scale) / seconds_a_step), 3)
    if scale.budget.epochs:
        settings.fill(imitation=0.4)
    else:
        supervised_steps = _SUPERVISED_EPOCHS * scale.facts.recorded_moves / examples_a_step
        settings.fill(imitation=round(_clamp(supervised_steps / steps, 0.02, 0.6), 2))
    return scale.budget or Budget(steps=steps)


def tune_alphago_zero(settings: AlphaGoZeroSettings, scale: Scale[GameFacts]) -> Budget:
    """The `tune` of AlphaGo Zero. An epoch has as many steps as the board has points."""
    _fill_shared(settings, scale, paper_tower={"width": 256, "blocks": 19})
    points = scale.facts.points
    settings.fill(boards=128 if _SMALL_BOARD <= points <= _LARGE_BOARD else 32)
    settings.fill(updates=2, replay=min(40 * points**2, 1 << 16), batch_size=2 * settings.boards)
    searched = settings.boards * settings.training_simulations
    trained = 3 * settings.updates * settings.batch_size  # learning from a position costs three forward passes
    seconds_a_step = (searched + trained) * _seconds_a_position(settings, scale)
    affordable_epochs = _TRAINING_SHARE * _seconds(scale) / seconds_a_step / points
    most_epochs = points**2 / 2
    return scale.budget.fitted(min(float(f"{affordable_epochs:.2g}"), most_epochs), most_epochs)


def _fill_shared(settings: GameSettings, scale: Scale[GameFacts], paper_tower: dict[str, int]) -> None:
    """Choose the tower, the optimizer and the final match."""
    size = settings.size or _usual_size(scale)
    settings.fill(**(paper_tower if size == "paper" else _TOWERS[size]))
    settings.fill_optimizer("muon", lr=6e-3, weight_decay=0.03)
    if settings.optimizer == "gd":
        raise HornbookError(tr("Self-play has no fixed data for `gd` to sum over. Use --set optimizer=sgd."))

    # This is the cost of one more simulation at every move of a game. The opponent always plays rollouts.
    length = scale.facts.game_length
    rollouts = 2 if settings.rollouts else 1
    cost = length / 2 * (rollouts * length * _SECONDS_A_ROLLOUT_MOVE + 4 * _seconds_a_position(settings, scale))
    affordable = _MATCH_SHARE * _seconds(scale) / cost  # simulations times games
    settings.fill(simulations=int(_clamp(affordable / 4, 4, min(4 * scale.facts.points, 64))))
    pairs_of_games = int(_clamp(affordable / settings.simulations / 2, 1, 50))
    settings.fill(match_games=2 * pairs_of_games)


def _usual_size(scale: Scale[GameFacts]) -> str:
    if scale.facts.points < _SMALL_BOARD:
        return "tiny"
    return "small" if _seconds(scale) * scale.speed < 3600 else "base"


def _seconds(scale: Scale[GameFacts]) -> float:
    """The time on the clock. `Scale.seconds` would not do, because a faster device does not speed up the search."""
    return scale.budget.seconds or _USUAL_SECONDS


def _seconds_a_position(settings: GameSettings, scale: Scale[GameFacts]) -> float:
    """The time of a forward pass, for each position of a batch."""
    flops_a_point = 36 * settings.blocks * settings.width**2
    return scale.facts.points * (_SECONDS_A_POINT + flops_a_point / FLOPS_A_SECOND["board"] / scale.speed)


def _clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def tune_q_learning(settings: QLearningSettings, scale: Scale[GridWorld]) -> Budget:
    """An epoch is one episode. A larger map gets more of them, since each cell must be visited many times."""
    return scale.budget.fitted(max(5000, 20 * len(scale.facts.states)))
