"""Generated reviews and sentences, for training with no data. Counting words is not enough to get either right."""

import random

from hornbook.data.notes import Notes
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Layout, TextRow, Texts
from hornbook.i18n import tr

_COUNT = 1000
_TOPICS = ["film", "plot", "ending", "music", "cast", "book", "service", "soup", "room", "camera"]
_OPINIONS = {
    "positive": ["good", "wonderful", "charming", "fresh", "clever", "lovely", "excellent", "a delight"],
    "negative": ["bad", "dull", "awful", "stale", "clumsy", "tiresome", "poor", "a mess"],
}
_OPENINGS = ["", "", "I thought ", "Frankly, ", "We all agreed that ", "On the whole, "]

_NOUN_OR_VERB = ["fish", "watch", "paint", "book", "duck", "train", "park", "light", "cook", "guard", "film", "plant"]
_WORDS = {
    "DET": ["the", "a", "this", "every"],
    "ADJ": ["old", "small", "green", "quiet"],
    "PRON": ["we", "they", "you"],
    "AUX": ["will", "can", "must"],
    "ADP": ["near", "behind", "with"],
    "ADV": ["today", "again", "slowly"],
    "NOUN": _NOUN_OR_VERB,
    "VERB": _NOUN_OR_VERB,
    "PUNCT": [".", "!"],
}
_SUBJECTS = ["PRON", "PRON", "PRON AUX", "DET NOUN AUX"]
_ENDINGS = ["", "ADV", "DET NOUN", "DET ADJ NOUN", "ADP DET NOUN"]


def sample_texts() -> Texts:
    """One review in six says "not" before the opposite of what it means."""
    rng = random.Random(0)
    rows: list[TextRow] = []
    for number in range(1, _COUNT + 1):
        label, opposite = rng.sample(sorted(_OPINIONS), 2)
        negated = rng.random() < 1 / 6
        degree = "not " if negated else rng.choice(["", "", "really ", "simply "])
        opinion = rng.choice(_OPINIONS[opposite if negated else label])
        text = f"{rng.choice(_OPENINGS)}the {rng.choice(_TOPICS)} was {degree}{opinion}{rng.choice('..!')}"
        rows.append((f"review {number}", text[0].upper() + text[1:], label))
    return Texts.of(
        rows,
        "the sample",
        Notes([tr("Read the built-in sample: {count:,} generated reviews.", count=_COUNT)]),
        Layout(),
    )


def sample_tagged() -> Tagged:
    """Every noun is also a verb, so only its neighbours tell which it is."""
    rng = random.Random(0)
    tags = [f"{rng.choice(_SUBJECTS)} VERB {rng.choice(_ENDINGS)} PUNCT".split() for _ in range(_COUNT)]
    sentences = [[rng.choice(_WORDS[tag]) for tag in sentence] for sentence in tags]
    return Tagged(
        sentences,
        tags,
        "the sample",
        Notes([tr("Read the built-in sample: {count:,} generated sentences.", count=_COUNT)]),
    )
