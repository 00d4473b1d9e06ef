"""A model's own settings, as given by `--set key=value`: each is used as given or refused."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hornbook.errors import HornbookError, unknown

Settings = dict[str, Any]

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Setting:
    """What one setting accepts. With no `default`, the recipe chooses it from the data and the budget."""

    kind: type
    help: str
    default: Any = None
    least: float = 0
    most: float = math.inf
    choices: tuple[str, ...] = ()

    def parse(self, name: str, value: object) -> Any:
        text = str(value)
        if self.kind is str:
            if self.choices and text not in self.choices:
                raise unknown(name, text, self.choices)
            return text
        try:
            parsed = _TRUTH[text.lower()] if self.kind is bool else self.kind(text)
        except (KeyError, ValueError):
            raise HornbookError(f"{name} must be {_KINDS[self.kind]}, not {text!r}.") from None
        if not (self.least <= parsed <= self.most and abs(parsed) != math.inf):
            bounds = f"at least {self.least:g}" if self.most == math.inf else f"from {self.least:g} to {self.most:g}"
            raise HornbookError(f"{name} must be {bounds}, not {text}.")
        return parsed


def parse(given: Mapping[str, object], accepted: Mapping[str, Setting]) -> Settings:
    """The user's settings, checked and typed."""
    settings = {}
    for spelling, value in given.items():
        name = spelling.replace("-", "_").replace("optimiser", "optimizer")
        if name not in accepted:
            raise unknown("setting", spelling, accepted)
        settings[name] = accepted[name].parse(name, value)
    return settings


def defaults(accepted: Mapping[str, Setting]) -> Settings:
    return {name: setting.default for name, setting in accepted.items() if setting.default is not None}
