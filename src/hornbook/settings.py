"""A model's own settings, as given by `--set key=value`: each is used as given or refused."""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hornbook.errors import HornbookError, unknown

Settings = dict[str, Any]

MOST_COMBINATIONS = 1000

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


def given_settings(mapping: Mapping[str, object] | None, keywords: Mapping[str, object]) -> dict[str, object]:
    """A verb's settings, from `set` and from its further keywords. None means not given."""
    return {name: value for name, value in {**keywords, **(mapping or {})}.items() if value is not None}


def canonical(name: str) -> str:
    return name.replace("-", "_").replace("optimiser", "optimizer")


def parse(given: Mapping[str, object], accepted: Mapping[str, Setting]) -> Settings:
    """The user's settings, checked and typed."""
    for name in given:
        if canonical(name) not in accepted:
            raise unknown("setting", name, accepted)
    return {canonical(name): accepted[canonical(name)].parse(name, value) for name, value in given.items()}


def combinations(given: Mapping[str, object], accepted: Mapping[str, Setting]) -> list[Settings]:
    """`parse` for every combination, where settings have several values: in a list, or with commas between."""
    values = [_values(name, value, accepted.get(canonical(name))) for name, value in given.items()]
    if (count := math.prod(map(len, values))) > MOST_COMBINATIONS or not count:
        raise HornbookError(f"These settings make {count:,} combinations. Give from 1 to {MOST_COMBINATIONS:,}.")
    return [parse(dict(zip(given, chosen, strict=True)), accepted) for chosen in itertools.product(*values)]


def _values(name: str, value: object, setting: Setting | None) -> list[object]:
    if isinstance(value, list | tuple | range):
        return list(dict.fromkeys(value))
    if not isinstance(value, str) or setting is None or (setting.kind is str and not setting.choices):
        return [value]  # free text, such as a column's name, may hold a comma
    if re.search(r",0\d", value):
        raise HornbookError(f"In {name}={value}, a comma parts values to try. Write a number as 0.001 or 1000.")
    return list(dict.fromkeys(part.strip() for part in value.split(",")))


def defaults(accepted: Mapping[str, Setting]) -> Settings:
    return {name: setting.default for name, setting in accepted.items() if setting.default is not None}
