"""Talking with a trained model. Any task that has a `reply` can be a partner for `chat`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from hornbook.files import normalised
from hornbook.tasks.outputs import Request


@runtime_checkable
class Replying(Protocol):
    def reply(self, turns: Sequence[str], request: Request) -> Iterator[str]:
        """The answer to the last of the turns, which is the user's, in pieces as they are written.

        `request` has the user's `n`, `temperature`, `top_k`, `top_p` and `seed`; each is obeyed or refused.
        """


class Conversation:
    """Keeps the history. How much of it a model can read is the task's affair."""

    greeting = 'Say something, or "quit".'

    def __init__(self, task: Replying, request: Request) -> None:
        self.task, self.request = task, request
        self.turns: list[str] = []
        self.trace: list[str] = []

    def respond(self, line: str) -> str:
        return "".join(self.stream(line))

    def stream(self, line: str) -> Iterator[str]:
        """The reply in pieces. It joins the history once it is whole."""
        turns, pieces, seed = [*self.turns, normalised(line).strip()], [], self.request.seed
        self.trace = [f"turn {len(turns) // 2 + 1} of this conversation"]
        for piece in self.task.reply(turns, replace(self.request, seed=seed if seed is None else seed + len(turns))):
            pieces.append(piece)
            yield piece
        self.turns = [*turns, "".join(pieces)]
