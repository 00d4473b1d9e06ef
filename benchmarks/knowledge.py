"""The quality of DENDRAL, ELIZA and Watson on real data. Usage: python benchmarks/knowledge.py [RACE...]

`watson` needs Debian's dict-gcide and wordnet-base.
"""

import csv
import gzip
import random
import re
from itertools import pairwise
from statistics import fmean

from race import DATA, main

from hornbook.data.notes import Notes
from hornbook.data.spectra import read_spectrum
from hornbook.models.tables.estimators.logistic import LogisticRegression
from hornbook.symbolic.knowledge.clues import SolvedClue
from hornbook.symbolic.knowledge.dendral import CHEMISTRY, elucidate
from hornbook.symbolic.knowledge.dendral_rules import parse_chemistry, parse_smarts
from hornbook.symbolic.knowledge.dense_retrieval import DenseIndex
from hornbook.symbolic.knowledge.generated_clues import generate_clues
from hornbook.symbolic.knowledge.isomers import StructureGenerator
from hornbook.symbolic.knowledge.molecules import parse_formula
from hornbook.symbolic.knowledge.retrieval import Document, InvertedIndex, terms
from hornbook.symbolic.knowledge.watson import Watson
from hornbook.symbolic.knowledge.wordnet import WordNet
from hornbook.symbolic.language.eliza import Eliza
from hornbook.verbs.ask_documents import GENERATED_CLUES, evaluate

SPECTRA, DOCTOR = DATA / "symbolic" / "mass-spectra", DATA / "symbolic" / "eliza"
GCIDE = "/usr/share/dictd/gcide.dict.dz"
CLUES = 2000


def _placing(compound, chemistry):
    """The true structure's rank, with ties counted against it; and how many structures the formula has."""
    formula, truth = parse_formula(compound["formula"]), parse_smarts(compound["smiles"])
    candidates = elucidate(formula, read_spectrum(SPECTRA / compound["file"], Notes()), chemistry).candidates
    scores = [candidate.score for candidate in candidates if truth.occurs_in(candidate.molecule)]
    rank = sum(candidate.score >= scores[0] for candidate in candidates) if scores else float("inf")
    return compound["class"], rank, len(candidates), sum(1 for _ in StructureGenerator(formula))


def dendral():
    """where the true structure is ranked, from the formula and the peaks alone"""
    chemistry = parse_chemistry((CHEMISTRY / "aliphatic.txt").read_text("utf-8"))
    with (SPECTRA / "index.tsv").open(encoding="utf-8") as index:
        placings = [_placing(compound, chemistry) for compound in csv.DictReader(index, delimiter="\t")]
    for family in [*dict.fromkeys(placing[0] for placing in placings), "all"]:
        _, ranks, kept, isomers = zip(*(placing for placing in placings if family in (placing[0], "all")), strict=True)
        yield {
            "class": family,
            "spectra": len(ranks),
            "first": sum(rank == 1 for rank in ranks),
            "top three": sum(rank <= 3 for rank in ranks),
            "top three by chance": sum(min(1, 3 / count) for count in isomers),
            "mean isomers": fmean(isomers),
            "after the plan": fmean(kept),
        }


def eliza():
    """the conversation in the 1966 paper, from the script in its appendix"""
    doctor = Eliza.load(DOCTOR / "doctor-1966.txt")
    lines = (DOCTOR / "conversation-1966.txt").read_text("utf-8").splitlines()
    same = [doctor.respond(said) == reply for said, reply in zip(lines[::2], lines[1::2], strict=True)]
    yield {"exchanges": len(same), "reproduced": sum(same)}


def _definitions():
    """Each noun's first definition in the 1913 Webster. GCIDE's later entries are left out: some come from WordNet."""
    with gzip.open(GCIDE, "rt", encoding="latin-1") as file:
        entries = re.split(r"\n\n(?=\S)", file.read())
    for entry in entries:
        head = re.match(r"([A-Za-z]{3,}) \\[^\\]*\\[^,\n]*, n\.", entry)
        first = entry.split("\n\n")[0]
        if head and first.rstrip().endswith("[1913 Webster]") and "WordNet" not in first:
            text = first[head.end() :]
            for _ in range(3):  # etymologies and usage labels, which nest
                text = re.sub(r"\[[^\[\]]*\]|\([^()]*\)", " ", text)
            body = re.search(r"\n +(?:1\. +)?([A-Z].*)", text, re.DOTALL)
            clue = re.split(r"\.(?: |$)|; (?:as,|--)| --", " ".join(body[1].split()))[0] if body else ""
            if not re.search(r"[{}\[\]\\]", clue):
                yield head[1].lower(), clue


def _clues(wordnet):
    """One clue for each noun that WordNet also has, of at least four terms and without the noun itself."""
    known = {word.lower() for words, _ in wordnet.entries() for word in words}
    clues = {}
    for word, clue in _definitions():
        if word in known and len(terms(clue)) >= 4 and not set(terms(word)) & set(terms(clue)):
            clues.setdefault(word, SolvedClue(clue, word))
    chosen = random.Random(0).sample(list(clues.values()), 3 * CLUES)
    return [chosen[start:stop] for start, stop in pairwise(range(0, len(chosen) + 1, CLUES))]


def watson():
    """Webster's definitions as clues, WordNet's nouns as documents; learnt on some headwords and scored on others"""
    wordnet = WordNet()
    documents = [Document(tuple(words), gloss) for words, gloss in wordnet.entries()]
    training_set, _validation_set, test_set = _clues(wordnet)
    for name, types, from_webster in [
        ("all evidence", wordnet, True),
        ("without WordNet's evidence", None, True),
        ("learnt from generated clues", wordnet, False),
    ]:
        system = Watson(documents, LogisticRegression(), types)
        system.learn(training_set if from_webster else generate_clues(system.index.passages, GENERATED_CLUES, types))
        yield {"system": name, **evaluate(system, test_set, 0.5)}


def watson_with_an_encoder():
    """The same on a sample: 300 clues to learn from and 300 to score, among 4,000 documents that hold their answers"""
    from hornbook import load
    from hornbook.tasks.text.embedding import Embedder

    wordnet = WordNet()
    training_set, _validation_set, test_set = (part[:300] for part in _clues(wordnet))
    answers = {solved.answer for solved in training_set + test_set}
    documents = [Document(tuple(words), gloss) for words, gloss in wordnet.entries()]
    random.Random(0).shuffle(documents)
    documents.sort(key=lambda document: answers.isdisjoint(map(str.lower, document.names)))
    index = InvertedIndex(sorted(documents[:4000]))
    embed = Embedder(load("sentence-transformers/all-MiniLM-L6-v2").task)
    for name, dense in [("BM25", None), ("with all-MiniLM-L6-v2", DenseIndex(index.passages, embed))]:
        system = Watson(index, LogisticRegression(), wordnet, dense)
        system.learn(training_set)
        yield {"system": name, **evaluate(system, test_set, 0.5)}


if __name__ == "__main__":
    main(dendral, eliza, watson, watson_with_an_encoder)
