"""How a chapter lists its concepts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Concept:
    """One lesson of `hornbook show`.

    Attributes:
        name: Its name on the command line. With underscores, it is the name of its module.
        title: The textbook's term, marked with `tr_noop`.
        summary: What the student will see, marked likewise.
        aliases: Other names by which it is found, in Chinese and in English. The first is its Chinese name.
        trains: Whether it trains a model. If not, it answers in under a second and does not import torch.
    """

    name: str
    title: str
    summary: str
    aliases: tuple[str, ...]
    trains: bool = False
