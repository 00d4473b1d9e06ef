"""What a student is told of one system."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornbook.explanations.diagram import Flow


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Its sentences and its labels are marked with `tr_noop`.

    Attributes:
        problem: What was wanted, or what went wrong before.
        idea: How the system solves that.
        formulas: Lines of LaTeX. A symbolic system may have none.
        rule: The formulas in words, with the meaning of their symbols, or else the system's rule.
        diagram: What happens, from the input to the result.
    """

    problem: str
    idea: str
    formulas: Sequence[str] = ()
    rule: str
    diagram: Flow
