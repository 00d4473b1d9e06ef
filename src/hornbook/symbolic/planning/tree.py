"""The states that a search has met, and the way to each."""

from hornbook.symbolic.planning.limits import check_memory
from hornbook.symbolic.planning.task import State


class Tree:
    def __init__(self) -> None:
        # An integer's hash is its remainder by 2^61 - 1, so states that differ by facts 61 apart would collide.
        self._ways: dict[bytes, tuple[State, int] | None] = {}

    def add(self, state: State, way: tuple[State, int] | None) -> None:
        """`way` is the parent and the action; the root has none."""
        self._ways[key(state)] = way
        check_memory(len(self._ways))

    def path(self, state: State) -> list[int]:
        """The actions that lead from the root to a state."""
        actions = []
        while way := self._ways[key(state)]:
            state, action = way
            actions.append(action)
        return actions[::-1]

    def __contains__(self, state: State) -> bool:
        return key(state) in self._ways

    def __len__(self) -> int:
        return len(self._ways)


def key(state: State) -> bytes:
    return state.to_bytes(state.bit_length() // 8 + 1)
