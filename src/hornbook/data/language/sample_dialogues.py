"""The built-in sample for chat."""

import random

from hornbook.data.language.dialogues import Dialogues
from hornbook.data.language.turns import Turns
from hornbook.data.notes import Notes
from hornbook.i18n import tr


def sample_dialogues() -> Dialogues:
    """Generated small talk, in which the right reply depends on the prompt and sometimes on an earlier turn."""
    rng = random.Random(0)
    names = ["Ada", "Alan", "Grace", "Hao", "Mei", "Omar", "Rosa", "Tom"]
    colours = ["red", "green", "blue", "black", "white", "yellow"]
    items = ["hat", "boat", "door", "kite", "cup", "coat", "lamp", "bike"]

    def conversation() -> Turns:
        name = rng.choice(names)
        colour = rng.choice(colours)
        item = rng.choice(items)
        opening = f"I am {name}, and I have a {colour} {item}.", f"Hello, {name}. I like your {item}."
        question = rng.choice(
            [
                ("Who am I?", f"You are {name}."),
                ("What do I have?", f"You have a {item}."),
                ("What colour is it?", f"It is {colour}."),
                ("Goodbye.", f"Goodbye, {name}."),
            ]
        )
        return (*opening, *question)

    conversations = list(dict.fromkeys(conversation() for _ in range(800)))
    return Dialogues(
        conversations,
        Notes([tr("Read the built-in sample: {count} generated conversations.", count=len(conversations))]),
    )
