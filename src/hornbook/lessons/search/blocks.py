"""The blocks world: towers as a student types them, as facts, and as a picture."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from hornbook.data.pddl import EXAMPLES
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.lessons.steps import Plot
from hornbook.symbolic.planning import pddl
from hornbook.symbolic.planning.problem import ROOT_TYPE, Atom, Condition, Problem
from hornbook.symbolic.planning.strips import Facts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Towers = list[list[str]]
"""Each tower's blocks, from the top down."""

DOMAIN = EXAMPLES / "blocks-domain.pddl"
SUSSMAN = "C A; B"
"""The start of the Sussman anomaly, whose goal is A on B on C."""

_MOST_BLOCKS = 6
_HAND_X = np.array([-0.52, -0.52, 0, 0, 0, 0.52, 0.52])  # the outline of the hand, as one line
_HAND_Y = np.array([0.8, 1.25, 1.25, 1.6, 1.25, 1.25, 0.8])


def parse_towers(name: str, text: str) -> Towers:
    """Semicolons separate the towers. "C on A" is the same as "C A"."""
    lines = re.split("[;\n]", unicodedata.normalize("NFKC", text).upper())
    towers = [[word for word in re.findall(r"[^\s,、'\"]+", line) if word != "ON"] for line in lines]
    blocks = _blocks_of(towers)
    if not blocks or not all(block.isalnum() and len(block) <= 6 for block in blocks):
        problem = tr("{name} lists each tower's blocks from the top down, with ; between towers.", name=name)
        raise HornbookError(problem + tr(' An example is "{example}".', example=SUSSMAN))
    if len(set(blocks)) < len(blocks):
        twice = max(blocks, key=blocks.count)
        raise HornbookError(
            tr("A block can be in only one place, but {name} has {block} twice.", name=name, block=twice)
        )
    if len(blocks) > _MOST_BLOCKS:
        raise HornbookError(tr("At most {most} blocks can be shown.", most=_MOST_BLOCKS))
    return [tower for tower in towers if tower]


def blocks_problem(start: Towers | None, goal: Towers | None) -> Problem:
    """With no goal, the blocks are to make one tower. With no start, the goal's blocks begin on the table."""
    if start is None:
        start = parse_towers("start", SUSSMAN)
        if goal and not set(_blocks_of(goal)) <= set(_blocks_of(start)):
            start = [[block] for block in _blocks_of(goal)]
    blocks = _blocks_of(start)
    if goal is None:
        goal = [blocks[::-1] if start == [blocks] else blocks]
    if missing := set(_blocks_of(goal)) - set(blocks):
        raise HornbookError(tr("The goal has the block {block}, which the start does not have.", block=min(missing)))
    domain = pddl.read_domain(DOMAIN.read_text("utf-8"), DOMAIN.name)
    initial = [*_positions(start), *(("clear", tower[0]) for tower in start), ("handempty",)]
    return Problem(domain, {block: {ROOT_TYPE} for block in blocks}, initial, Condition(_positions(goal)))


def blocks_plot(state: Facts, blocks: Sequence[str], caption: str) -> Plot:
    """Each block has its own place on the table, so that a tower stays where it is from one picture to the next."""
    return Plot(partial(_draw_blocks, state=state, blocks=blocks), caption, 3.2, 2.6)


def _blocks_of(towers: Towers) -> list[str]:
    return sorted(block for tower in towers for block in tower)


def _positions(towers: Towers) -> list[Atom]:
    stacked = [("on", upper, lower) for tower in towers for upper, lower in pairwise(tower)]
    return [*stacked, *(("ontable", tower[-1]) for tower in towers)]


def _draw_blocks(axes: "Axes", state: Facts, blocks: Sequence[str]) -> None:
    count = len(blocks)
    above = {fact[2]: fact[1] for fact in state if fact[0] == "on"}
    hand = (count - 1) / 2
    places = {fact[1]: (hand, count + 0.2) for fact in state if fact[0] == "holding"}
    for column, bottom in enumerate(blocks):
        block = bottom if ("ontable", bottom) in state else None
        height = 0
        while block:
            places[block] = (column, height)
            block = above.get(block)
            height += 1
    for block, (x, y) in places.items():
        axes.bar(x, 0.95, 0.9, bottom=y, color=f"C{blocks.index(block)}", alpha=0.45)
        axes.text(x, y + 0.47, block, ha="center", va="center")
    axes.plot([-0.7, count - 0.3], [-0.05, -0.05], color="grey", linewidth=3)
    axes.plot(hand + _HAND_X, count + _HAND_Y, color="grey", linewidth=2)
    axes.set(xlim=(-0.8, count - 0.2), ylim=(-0.2, count + 1.7), aspect="equal")
    axes.set_axis_off()
