"""Watson's evidence scoring. Each score runs from 0 to 1, and is one feature for the classifier."""

from collections.abc import Iterator, Mapping, Sequence

from hornbook.i18n import tr_noop
from hornbook.symbolic.knowledge.candidates import CandidateAnswer, entity_type
from hornbook.symbolic.knowledge.clues import Clue, skip_bigrams
from hornbook.symbolic.knowledge.dense_retrieval import DenseHit
from hornbook.symbolic.knowledge.retrieval import IndexedPassage, InvertedIndex, stem, terms
from hornbook.symbolic.knowledge.wordnet import WordNet

SCORES = {
    tr_noop("title"): "The candidate is the title of a retrieved passage.",
    tr_noop("search"): "That passage's BM25 score, as a fraction of the best score.",
    tr_noop("rank"): "That passage's reciprocal rank in the search.",
    tr_noop("coverage"): "How much of the clue is in that passage. Rarer terms count for more.",
    tr_noop("focus"): "How much of that passage is in the clue.",
    tr_noop("order"): "How many of the clue's skip-bigrams, or pairs of nearby terms, are in that passage.",
    tr_noop("synonyms"): "How much more of the clue is in that passage as synonyms, by WordNet.",
    tr_noop("mention"): "How much of the clue is in the best sentence that mentions the candidate.",
    tr_noop("topic"): "The clue has the title of that sentence's passage, and so asks for something else in it.",
    tr_noop("support"): "How many passages support the candidate.",
    tr_noop("given"): "The clue contains every name of the candidate.",
    tr_noop("echo"): "The clue contains one of its names.",
    tr_noop("kinship"): "One of its names begins with the same letters as a rare term of the clue.",
    tr_noop("type"): "It has the lexical answer type, by WordNet or by the form of its name.",
    tr_noop("wrong type"): "It is known not to have that type.",
    tr_noop("kinds"): "How much of the clue names the categories just above it in WordNet.",
}
MEANING_SCORES = {
    tr_noop("meaning"): "How near the clue its document's best passage is, by a sentence encoder.",
    tr_noop("meaning rank"): "That passage's reciprocal rank in the dense search.",
}

_PREFIX_LENGTH = 5
_MAX_HYPERNYM_DISTANCE = 3

_Scores = dict[str, float]


def score_evidence(candidate: CandidateAnswer, clue: Clue, index: InvertedIndex, wordnet: WordNet | None) -> _Scores:
    """Return all the `SCORES` of a candidate. If several passages give the same score, the highest counts."""
    merged = dict.fromkeys(SCORES, 0.0)
    for scores in _run_scorers(candidate, clue, index, wordnet):
        for name, score in scores.items():
            merged[name] = max(merged[name], score)
    return merged


def score_meaning(candidate: CandidateAnswer, near: Mapping[IndexedPassage, DenseHit]) -> _Scores:
    """Return the `MEANING_SCORES` of a candidate. They are 0 unless the dense search found its own document."""
    found = [near[hit.passage] for hit in candidate.title_hits if hit.passage in near]
    if not found:
        return dict.fromkeys(MEANING_SCORES, 0.0)
    best = min(found)
    return {"meaning": best.relative_score, "meaning rank": 1 / best.rank}


def _run_scorers(
    candidate: CandidateAnswer, clue: Clue, index: InvertedIndex, wordnet: WordNet | None
) -> Iterator[_Scores]:
    for hit in candidate.title_hits:
        yield {"title": 1.0, "search": hit.relative_score, "rank": 1 / hit.rank}
        yield _passage_scores(hit.passage, clue, index)
    for hit, coverage in candidate.mentions:
        is_topic = any(clue.contains(name) for name in hit.passage.document.names)
        yield {"mention": coverage, "topic": hit.relative_score if is_topic else 0.0}
    yield {"support": _support(candidate)}
    yield _name_scores(candidate.names, clue)
    yield _type_scores(candidate.names[0], clue, wordnet)


def _passage_scores(passage: IndexedPassage, clue: Clue, index: InvertedIndex) -> _Scores:
    all_terms = {*passage.terms, *passage.title_terms}
    shared = {position: term for position, term in enumerate(passage.terms) if term in clue.idf}
    shared_idf = sum(clue.idf[term] for term in dict.fromkeys(shared.values()))
    reworded = [term for term, synonyms in clue.synonyms.items() if term not in all_terms and synonyms & all_terms]
    return {
        "coverage": clue.coverage(all_terms),
        "focus": shared_idf / (index.total_idf(passage.terms) or 1),
        "order": len(clue.skip_bigrams & skip_bigrams(shared)) / (len(clue.skip_bigrams) or 1),
        "synonyms": clue.coverage(reworded),
    }


def _support(candidate: CandidateAnswer) -> float:
    """Each passage moves the score toward 1. The best passage of the search moves it half of the way."""
    support = 0.0
    for hit in candidate.title_hits + [mention.hit for mention in candidate.mentions]:
        support += (1 - support) * hit.relative_score / 2
    return support


def _name_scores(names: Sequence[str], clue: Clue) -> _Scores:
    new_names = [name for name in names if not clue.contains(name)]
    prefixes = {term[:_PREFIX_LENGTH] for name in new_names if " " not in name for term in terms(name)}
    similar_idfs = [idf for term, idf in clue.idf.items() if term[:_PREFIX_LENGTH] in prefixes]
    return {
        "given": float(not new_names),
        "echo": float(len(new_names) < len(names)),
        "kinship": max(similar_idfs, default=0) / max(clue.idf.values()),
    }


def _type_scores(name: str, clue: Clue, wordnet: WordNet | None) -> _Scores:
    if wordnet and clue.type_senses and wordnet.senses(name) and not name.isdigit():
        has_type = not clue.type_senses.isdisjoint(wordnet.ancestors(name))
        can_tell = True
    else:
        has_type = entity_type(name) in clue.types
        can_tell = "year" in clue.types or "person" in clue.types
    scores = {"type": float(has_type), "wrong type": float(can_tell and not has_type)}
    if wordnet:
        categories = [lemma for sense in near_hypernyms(name, wordnet) for lemma in wordnet.lemmas(sense)]
        scores["kinds"] = clue.coverage(stem(category.casefold()) for category in categories)
    return scores


def near_hypernyms(name: str, wordnet: WordNet) -> list[str]:
    """Return the senses that are a few is-a links above a name."""
    return [sense for sense, distance in wordnet.ancestors(name).items() if 0 < distance <= _MAX_HYPERNYM_DISTANCE]
