"""The built-in sample of preference pairs."""

import itertools
import math
import random

from hornbook.data.language.preferences import Pair, Preferences
from hornbook.data.notes import Notes
from hornbook.i18n import tr

# From the worst answer to the best, with their hidden rewards. Length is no guide.
_ANSWERS = {
    "No, go and look yourself.": 0.0,
    "No idea.": 1.5,
    "Maybe it is somewhere here.": 3.0,
    "Gladly, follow me.": 4.5,
}


def sample_preferences() -> Preferences:
    """Generated requests for help. The kinder answer is usually chosen, as the Bradley-Terry model has it."""
    rng = random.Random(0)
    openings = ["Where is", "Help me find", "I have lost", "Have you seen", "Please fetch", "Show me"]
    colours = ["red", "green", "blue", "black", "white", "yellow", "grey", "pink"]
    items = ["hat", "boat", "key", "kite", "cup", "coat", "lamp", "bike", "pen", "book"]

    def pair(opening: str, colour: str, item: str) -> Pair:
        answers = rng.sample(list(_ANSWERS), 2)
        (chosen,) = rng.choices(answers, [math.exp(_ANSWERS[answer]) for answer in answers])
        answers.remove(chosen)
        return Pair((f"{opening} my {colour} {item}",), chosen, answers[0])

    pairs = list(itertools.starmap(pair, itertools.product(openings, colours, items)))
    remark = tr("Read the built-in sample: {count} generated preference pairs.", count=len(pairs))
    return Preferences(pairs, Notes([remark]))
