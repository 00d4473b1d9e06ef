"""The settings of the two AlphaGo systems and of Q-learning, and the facts by which their recipes size them."""

from dataclasses import dataclass

from hornbook.engine.settings import DescentSettings
from hornbook.settings import same_as, setting
from hornbook.tasks.common import settings as common
from hornbook.tasks.common.settings import Size, SplitSettings


@dataclass(frozen=True)
class GameFacts:
    """What a recipe knows of a game.

    Attributes:
        points: The number of points on the board.
        game_length: The mean number of moves in a random game.
        recorded_moves: The number of moves in the training games, if there are any.
    """

    points: int
    game_length: float
    recorded_moves: int = 0


class GameSettings(SplitSettings, DescentSettings):
    """For any network that plays a board game."""

    size: Size | None = common.size()
    width: int = setting("channels of the residual tower", least=1, most=4096, architecture=True)
    blocks: int = setting("residual blocks, of two convolutions each", most=256, architecture=True)
    checks: int = same_as(DescentSettings, "checks", help="short matches in a run, for its learning curve", default=5)
    komi: float | None = setting("in Go, the points that White is given", least=-361, most=361)
    boards: int = setting("games that are played side by side", least=1, most=4096)
    updates: int = setting("gradient updates in each step", least=1, most=1000)
    simulations: int = setting("for each move of the trained player, and of its opponent", least=1, most=100_000)
    match_games: int = setting("games against rollout search, by which the run is scored", least=1, most=10_000)
    rollouts: float = 0.0


class AlphaGoSettings(GameSettings):
    """AlphaGo trains its networks one after another, and so cannot stop early."""

    patience: int = 0
    imitation: float = setting("the share of the budget for supervised learning on the records", least=0.01, most=0.99)
    rollouts: float = setting("the weight of a rollout, beside the value network's, in the search", default=0.5, most=1)


class AlphaGoZeroSettings(GameSettings):
    """AlphaGo Zero learns from a replay buffer of its own games."""

    training_simulations: int = setting("for each move of self-play", default=16, least=2, most=10_000)
    replay: int = setting("the most positions that the replay buffer holds", least=1, most=1 << 22)
    trace: float = setting(
        "the lambda of TD(lambda): at 1 the value's target is the game's outcome, and at 0 it is the search's value",
        default=0.8,
        most=1,
    )


class QLearningSettings(SplitSettings):
    """How the world rewards and moves the agent, and how the agent learns."""

    reward: float = setting("for each move that does not end the episode", default=-0.01, least=-1000, most=1000)
    slip: float = setting("the probability that a move goes sideways", default=0.0, most=1)
    gamma: float = setting("the discount factor", default=0.99, most=1, architecture=True)
    epsilon: float = setting("the probability of a random action in training", default=0.2, most=1, architecture=True)
    lr: float = setting("the learning rate at the start; it falls to zero over the run", default=0.5, most=1)
    checks: int = same_as(DescentSettings, "checks")
