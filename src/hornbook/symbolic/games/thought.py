"""What a search is allowed, and what it finds."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Limit:
    """On the search for one move: whichever is reached first."""

    seconds: float | None = None
    depth: int | None = None
    nodes: int | None = None
    """Positions for minimax, and simulations for Monte Carlo tree search."""

    def __bool__(self) -> bool:
        return bool(self.seconds or self.depth or self.nodes)


@dataclass(frozen=True)
class Thought:
    """A move and the grounds for it, all as the side to move sees them."""

    line: tuple[Any, ...]
    """The move, and the play that is expected to follow. With no move, the player resigns."""
    nodes: int = 0
    depth: int | None = None
    score: int | None = None
    """An estimate, in the game's hundredths."""
    chance: float | None = None
    """Of winning, with a draw as half."""
    ends_in: int | None = None
    """The moves of both sides to a forced win, or minus those to a forced loss; 0 for a proved draw."""
    exact: bool = False
    """Whether `ends_in` is the result of the best play, with no quicker end to be had."""
