"""Putting numbers and words into a formula."""

import math
from collections.abc import Iterable
from typing import SupportsFloat

from hornbook.report.text import printable

_DIGITS = 4
_LARGEST = 1e6  # A larger number is written with a power of ten, unless it is whole.


def rounded(value: SupportsFloat) -> str:
    """A number as plain text, with four significant digits. The digits before the point are never rounded away."""
    number = float(value)
    if math.isinf(number):
        return "∞" if number > 0 else "-∞"
    if 10 ** (_DIGITS - 1) <= abs(number) < _LARGEST or (number.is_integer() and abs(number) < 2**53):
        return f"{number:z.0f}"
    return f"{number:z.{_DIGITS}g}"


def num(value: SupportsFloat) -> str:
    """A number in LaTeX."""
    mantissa, _, exponent = rounded(value).replace("∞", r"\infty ").partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def factor(value: SupportsFloat) -> str:
    """A number that follows an operator or is raised to a power. It gets brackets where it needs them."""
    text = num(value)
    return f"({text})" if text.startswith("-") or r"\times" in text else text


def product(*values: SupportsFloat) -> str:
    """Such as 2 × (-3)."""
    return r" \times ".join(map(factor, values))


def total(values: Iterable[SupportsFloat]) -> str:
    """Such as 2 - 3 + 4."""
    return " + ".join(map(num, values)).replace("+ -", "- ")


def dot(left: Iterable[SupportsFloat], right: Iterable[SupportsFloat]) -> str:
    """The terms of a dot product, such as 1 × 2 + 3 × (-4)."""
    return " + ".join(product(a, b) for a, b in zip(left, right, strict=True))


def vector(values: Iterable[SupportsFloat]) -> str:
    """Such as (1, 2, 3)."""
    return f"({', '.join(map(num, values))})"


def word(text: str) -> str:
    """Text inside a formula. Whatever it holds, it stays text."""
    characters = (each if each.isalnum() or each == " " else f"&#x{ord(each):X};" for each in printable(text))
    return rf"\text{{{''.join(characters)}}}"
