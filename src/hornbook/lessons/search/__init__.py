"""The chapter on search, planning and reinforcement learning."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Search, planning and reinforcement learning")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "alpha-beta",
        tr_noop("Minimax and alpha-beta pruning"),
        tr_noop("A game tree searched with pruning off and on, with α and β at each node."),
        ("极小化极大", "剪枝", "α-β剪枝", "alpha-beta剪枝", "极大极小", "博弈树", "minimax", "pruning", "game-tree"),
    ),
    Concept(
        "mcts",
        tr_noop("Monte Carlo tree search"),
        tr_noop("Selection, expansion, rollout and backup, with each move's visits and UCB."),
        ("蒙特卡洛树搜索", "蒙特卡罗树搜索", "置信上界", "monte-carlo-tree-search", "uct", "ucb"),
    ),
    Concept(
        "planning",
        tr_noop("Planning with STRIPS"),
        tr_noop("The states of a plan, with each action's preconditions, delete list and add list."),
        ("自动规划", "规划", "积木世界", "strips", "pddl", "blocks-world"),
    ),
    Concept(
        "q-learning",
        tr_noop("Reinforcement learning with Q-learning"),
        tr_noop("Each update of the Q-table, and the values that spread through a grid world."),
        ("强化学习", "Q学习", "网格世界", "reinforcement-learning", "rl", "grid-world"),
    ),
)
