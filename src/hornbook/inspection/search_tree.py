"""The tree that a trained game player searches before it moves."""

from typing import Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.inspection.case import Case
from hornbook.lessons.search.trees import Box, tree_plot
from hornbook.lessons.steps import Listing, Part, Solution, Step, Table
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.games import mcts
from hornbook.symbolic.games.game import AnyGame

_MOST_LISTED = 10
_BRANCHES = (4, 2, 2)  # the most children that are drawn, at each level


def view(case: Case) -> Solution:
    """The position, the statistics of its moves, and the most visited part of the tree."""
    task = case.task
    (record,) = task.positions(case.input, case.encoding)
    if record.result is not None:
        raise HornbookError(tr("This game is over, so there is nothing to search. Give an earlier position."))
    game = record.game
    player = task.player(task.setup.model)
    player.rng.seed(task.setup.seed)
    search = mcts.grow_tree(game, record.state, player.limit.nodes, Deadline(), player.rng)
    (root,) = mcts.run_batched([search], player.make_evaluator(game, player.rng))

    moves = _statistics(game, root)
    rows = [[move["move"], move["prior"], move["visits"], move["value"]] for move in moves[:_MOST_LISTED]]
    parts: list[Part] = [
        tr(
            "The search ran {count} simulations. The network gives each move its prior P. N counts the move's visits, "
            "and Q is their mean value for the side that moves, from -1 to 1. The most visited move is played.",
            count=root.visits - 1,
        ),
        Table([tr("move"), "P", "N", "Q"], rows, marked=[0]),
    ]
    tree = Box(f"N={root.visits - 1}", _boxes(game, root, 0, is_best=True), is_marked=True)
    caption = tr("The most visited moves at each depth. The red line is the play that the search expects.")
    steps = [
        Step(tr("The position"), [Listing(game.picture(record.state))]),
        Step(tr("The search tree"), [*parts, tree_plot(tree, list(map(str, range(tree.height))), caption, 0.65)]),
    ]
    return Solution(steps, {"simulations": root.visits - 1, "moves": moves})


def _ranked(node: mcts.Node) -> list[mcts.Node]:
    return sorted(node.children, key=mcts.preference, reverse=True)


def _statistics(game: AnyGame, node: mcts.Node) -> list[dict[str, Any]]:
    """A child's value is for its own side to move, so it is negated."""
    return [
        {"move": game.written(node.state, child.move), "prior": child.prior}
        | {"visits": child.visits, "value": -child.value}
        for child in _ranked(node)
    ]


def _boxes(game: AnyGame, node: mcts.Node, depth: int, is_best: bool) -> list[Box]:
    if depth == len(_BRANCHES):
        return []
    boxes = []
    for rank, child in enumerate(_ranked(node)[: _BRANCHES[depth]]):
        text = f"{game.written(node.state, child.move)}\nN={child.visits}\nQ={-child.value:.2f}"
        is_marked = is_best and rank == 0
        boxes.append(Box(text, _boxes(game, child, depth + 1, is_marked), is_marked=is_marked))
    return boxes
