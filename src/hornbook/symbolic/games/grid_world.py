"""A grid world: the Markov decision process in which an agent walks on a map until it enters a cell with a reward.

A map has a word for each cell: `S` for the start, `.` for an empty cell, `#` for a wall, and a number for a terminal
cell with that reward. `G` stands for 1, and `X` for -1. Rows are separated by line breaks or semicolons.
"""

import re
import unicodedata
from random import Random

from hornbook.errors import HornbookError
from hornbook.i18n import tr

ACTIONS = ("up", "right", "down", "left")
ARROWS = "↑→↓←"
OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""What each action adds to the row and to the column."""

EXAMPLE = ". . . +1; . # . -1; S . . ."
"""The 4 × 3 world of Russell and Norvig's textbook."""

_LETTER_REWARDS = {"G": "1", "X": "-1"}
_REWARD = re.compile(r"[-+]?[0-9]{1,4}(\.[0-9]{1,4})?")


class GridWorld:
    """The environment. A state is the number of a cell, counted along the rows from the top left.

    Args:
        text: The map.
        step_reward: The reward of a move that does not enter a terminal cell.
        slip: The probability that a move goes sideways: half of it to each side.
        most_cells: The size of the largest map that is accepted.

    Attributes:
        rewards: The reward for entering each terminal cell.
        neighbours: For each state, where each direction leads. A move into a wall or off the map leads nowhere.
        horizon: The number of moves after which an episode is cut short.
    """

    def __init__(self, text: str, step_reward: float = 0.0, slip: float = 0.0, most_cells: int = 1024) -> None:
        rows = _parse_rows(text)
        self.height = len(rows)
        self.width = len(rows[0])
        self.cells = [cell for row in rows for cell in row]
        if len(self.cells) > most_cells:
            raise HornbookError(
                tr("The map has {count} cells, and may have {most}.", count=len(self.cells), most=most_cells)
            )
        if self.cells.count("S") != 1:
            raise _bad_map(tr("A map needs exactly one start, S."))
        self.start = self.cells.index("S")
        self.step_reward = step_reward
        self.slip = slip
        self.states = range(len(self.cells))
        self.rewards = {state: float(cell) for state, cell in enumerate(self.cells) if cell not in ("S", ".", "#")}
        self.neighbours = [[self._neighbour(state, offset) for offset in OFFSETS] for state in self.states]
        self.horizon = max(200, 10 * len(self.cells))
        if self.rewards.keys().isdisjoint(self._reachable()):
            raise _bad_map(tr("No cell with a reward can be reached from S, so an episode would never end."))

    def step(self, state: int, action: int, rng: Random) -> tuple[int, float]:
        """Take an action, and return the next state and the reward. This is all that an agent sees of the world."""
        if self.slip and rng.random() < self.slip:
            action = (action + rng.choice((-1, 1))) % len(ACTIONS)
        next_state = self.neighbours[state][action]
        return next_state, self.reward(next_state)

    def reward(self, next_state: int) -> float:
        """The reward of a move that ends in this state."""
        return self.rewards.get(next_state, self.step_reward)

    def is_open(self, state: int) -> bool:
        """Whether the agent can act in this cell: it is neither a wall nor terminal."""
        return self.cells[state] in ("S", ".")

    def name(self, state: int) -> str:
        """Such as (3,1): the row from the top and the column from the left, both counted from 1."""
        row, column = divmod(state, self.width)
        return f"({row + 1},{column + 1})"

    def rows(self) -> list[str]:
        """The map, with a line for each row."""
        return [" ".join(self.cells[first : first + self.width]) for first in self.states[:: self.width]]

    def _neighbour(self, state: int, offset: tuple[int, int]) -> int:
        row = state // self.width + offset[0]
        column = state % self.width + offset[1]
        is_on_map = 0 <= row < self.height and 0 <= column < self.width
        neighbour = row * self.width + column
        return neighbour if is_on_map and self.cells[neighbour] != "#" else state

    def _reachable(self) -> set[int]:
        reached = {self.start}
        frontier = [self.start]
        while frontier:
            new = set(self.neighbours[frontier.pop()]) - reached
            reached |= new
            frontier += filter(self.is_open, new)
        return reached


def _parse_rows(text: str) -> list[list[str]]:
    """A row with no spaces and no digits, such as S..#G, has a cell for each character."""
    plain = unicodedata.normalize("NFKC", text).upper().replace("−", "-").replace("。", ".").replace(",", " ")
    rows = []
    for line in filter(str.strip, re.split("[;\n]", plain.strip().strip("'\""))):
        words = line.split() if re.search(r"\d|\S\s+\S", line) else line.strip()
        rows.append([_LETTER_REWARDS.get(word, word) for word in words])
    if not rows:
        raise _bad_map(tr("The map is empty."))
    for number, row in enumerate(rows, 1):
        for cell in row:
            if cell not in ("S", ".", "#") and not _REWARD.fullmatch(cell):
                raise _bad_map(
                    tr("A cell is S, a dot, # or a reward such as -1, and not {cell}.", cell=repr(cell[:20]))
                )
        if len(row) != len(rows[0]):
            problem = tr(
                "Row 1 of the map has {first} cells, but row {row} has {count}.",
                first=len(rows[0]),
                row=number,
                count=len(row),
            )
            raise _bad_map(problem)
    return rows


def _bad_map(problem: str) -> HornbookError:
    return HornbookError(problem + tr(' An example is "{example}".', example=EXAMPLE))
