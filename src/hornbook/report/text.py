"""Numbers and users' text, made fit to show."""

import re
from collections.abc import Mapping

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters written out as escapes, so that a text cannot drive the terminal that shows it."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else printable(str(value))


def figures(metrics: Mapping[str, float]) -> str:
    return "  ".join(f"{name} {shown(value)}" for name, value in metrics.items())
