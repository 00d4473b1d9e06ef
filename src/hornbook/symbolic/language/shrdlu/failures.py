"""The ways in which a sentence can fail. The message of each exception is SHRDLU's reply."""

from collections.abc import Iterable, Mapping

from hornbook.i18n import tr
from hornbook.symbolic.language.shrdlu.wording import join_list


class SentenceFailure(Exception):
    """A sentence that cannot be parsed, or that makes no sense in this world."""


class ImpossibleCommand(SentenceFailure):
    """A command that makes sense, but cannot be carried out."""


class Ambiguity(SentenceFailure):
    """A clarification question. The user's choice is stored under `key`, and the sentence is then tried again."""

    def __init__(self, question: str, key: object, choices: Mapping[str, object]) -> None:
        numbered = [f"({number}) {label}" for number, label in enumerate(choices, 1)]
        super().__init__(tr("{question}: {choices}?", question=question, choices=join_list(numbered, "or")))
        self.key = key
        self.choices = list(choices.values())


def most_helpful(failures: Iterable[SentenceFailure]) -> SentenceFailure:
    """Return the failure of the reading that came nearest to making sense."""
    order = [Ambiguity, ImpossibleCommand, SentenceFailure]
    return min(failures, key=lambda failure: order.index(type(failure)))
