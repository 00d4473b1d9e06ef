"""What the lesson `rlhf` learns from: a prompt's answers, which go by letters, and people's feedback on them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.report.text import printable

LETTERS = "ABCDEF"
MOST_PAIRS = 30

_LETTER = f"[{LETTERS}]"


@dataclass(frozen=True)
class Feedback:
    """Everything about one prompt. An answer is known by its index.

    Attributes:
        prompt: It may be empty.
        answers: Their texts, which may be empty.
        counts: How often each answer follows the prompt in the text of pre-training.
        demonstrations: The answers that people wrote.
        chosen: The better answer of each pair.
        rejected: The worse.
    """

    prompt: str
    answers: Sequence[str]
    counts: Array
    demonstrations: Array
    chosen: Array
    rejected: Array

    @property
    def letters(self) -> list[str]:
        """The answers' names."""
        return list(LETTERS[: len(self.answers)])


def parse_answers(name: str, text: str) -> list[str]:
    """Texts with semicolons or bars between them."""
    answers = [printable(each.strip()) for each in re.split("[;；|\n]", text) if each.strip()]
    if not 2 <= len(answers) <= len(LETTERS):
        problem = tr("Give 2 to {most} answers, with ; between them.", most=len(LETTERS))
        raise HornbookError(problem + tr(' An example is "{example}".', example="Paris.; Lyon.; I do not know."))
    return answers


def parse_demonstrations(name: str, text: str) -> Array:
    """Letters, as indices."""
    letters = re.sub(r"[\s,;、]", "", _plain(text))
    if not re.fullmatch(f"{_LETTER}+", letters):
        problem = tr("{name} names answers by their letters.", name=name)
        raise HornbookError(problem + tr(' An example is "{example}".', example="A A B"))
    return np.array([LETTERS.index(letter) for letter in letters])


def parse_preferences(name: str, text: str) -> Array:
    """Rankings such as "B>A>C, A>D", as (pairs, 2) with the better answer first. A ranking gives all its pairs."""
    rankings = re.findall(r"[^\s,;、]+", re.sub(r"\s*[>≻]\s*", ">", _plain(text)))
    pairs: list[tuple[int, int]] = []
    for ranking in rankings or [""]:
        letters = ranking.split(">")
        if not re.fullmatch(f"{_LETTER}(>{_LETTER})+", ranking) or len(set(letters)) < len(letters):
            problem = tr("A preference ranks different answers by their letters, with the better one first.")
            raise HornbookError(problem + tr(' An example is "{example}".', example="B>A, A>C>D"))
        pairs += combinations(map(LETTERS.index, letters), 2)
    if len(pairs) > MOST_PAIRS:
        raise HornbookError(tr("At most {most} pairs can be shown.", most=MOST_PAIRS))
    return np.array(pairs)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).upper().strip("'\" ")
