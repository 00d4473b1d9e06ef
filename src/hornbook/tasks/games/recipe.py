"""The recipes of the two AlphaGo systems, and of Q-learning."""

from hornbook.tasks.common.recipe import Recipe
from hornbook.tasks.games.settings import AlphaGoSettings, AlphaGoZeroSettings, QLearningSettings
from hornbook.tasks.games.sizing import tune_alphago, tune_alphago_zero, tune_q_learning

ALPHAGO = Recipe(
    AlphaGoSettings,
    task="hornbook.tasks.games.alphago:AlphaGoPlaying",
    reader="hornbook.tasks.games.reader:GoGameReader",
    encoder="hornbook.tasks.games.encoder:BoardEncoder",
    tune=tune_alphago,
)
ALPHAGO_ZERO = Recipe(
    AlphaGoZeroSettings,
    task="hornbook.tasks.games.alphago_zero:AlphaGoZeroPlaying",
    reader="hornbook.tasks.games.reader:GameRulesReader",
    encoder="hornbook.tasks.games.encoder:BoardEncoder",
    tune=tune_alphago_zero,
)
Q_LEARNING = Recipe(
    QLearningSettings,
    task="hornbook.tasks.games.q_learning:GridControl",
    reader="hornbook.tasks.games.q_learning:MapReader",
    tune=tune_q_learning,
)
