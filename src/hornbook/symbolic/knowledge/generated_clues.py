"""A generated training set for Watson, for use when the user has no solved clues."""

import random
from collections.abc import Iterator, Sequence

from hornbook.symbolic.knowledge.candidates import entity_type, named_entities
from hornbook.symbolic.knowledge.clues import MAX_CLUE_LENGTH, SolvedClue
from hornbook.symbolic.knowledge.evidence import near_hypernyms
from hornbook.symbolic.knowledge.retrieval import STOP_WORDS, IndexedPassage, sentences, terms, tokenize
from hornbook.symbolic.knowledge.wordnet import WordNet


def generate_clues(
    passages: Sequence[IndexedPassage], count: int, wordnet: WordNet | None = None, seed: int = 0
) -> Iterator[SolvedClue]:
    """Yield clues that are made from random sentences, by removing the answer and adding noise.

    Most clues ask for the title of the document, and some for a person or a year. For one clue in four, the document
    is hidden from the search.
    """
    if not passages:
        return
    rng = random.Random(seed)
    for passage in rng.choices(passages, k=count):
        sentence = rng.choice(sentences(passage.text))
        title = passage.document.names[0]
        entities = [name for name in named_entities(sentence, {}) if entity_type(name) and terms(name) != terms(title)]
        answer = rng.choice(entities) if entities and rng.random() < 0.5 else title
        topic = "" if answer == title else title
        opening = f"this {_answer_type(answer, wordnet, rng)}: {topic}"
        answer_words = tokenize(answer)
        words = [word for word in tokenize(sentence)[:30] if word not in answer_words]
        clue = " ".join([opening, *_add_noise(words, passages, wordnet, rng)])
        hidden = passage.document if rng.random() < 0.25 else None
        yield SolvedClue(clue[:MAX_CLUE_LENGTH], answer, hidden)


def _answer_type(answer: str, wordnet: WordNet | None, rng: random.Random) -> str:
    if known_type := entity_type(answer):
        return known_type
    if wordnet and rng.random() < 0.5:
        hypernyms = near_hypernyms(answer, wordnet)
        if hypernyms:
            return wordnet.lemmas(rng.choice(hypernyms))[0]
    return ""


def _add_noise(
    words: list[str], passages: Sequence[IndexedPassage], wordnet: WordNet | None, rng: random.Random
) -> list[str]:
    """Imitate another writer: drop some words, replace some by synonyms, and add a few from another passage."""
    kept = [word for word in words if word not in STOP_WORDS and rng.random() < 0.6]
    for position, word in enumerate(kept):
        if wordnet and rng.random() < 0.3:
            kept[position] = rng.choice(sorted(wordnet.synonyms(word) | {word}))
    unrelated = tokenize(rng.choice(passages).text)
    return kept + rng.sample(unrelated, min(len(unrelated), rng.randrange(5)))
