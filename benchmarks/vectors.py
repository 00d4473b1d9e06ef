"""Word vectors against gensim. Usage: python benchmarks/vectors.py [RACE...] [--fresh]"""

from contextlib import nullcontext
from pathlib import Path

from language import TEXT, gcide
from race import RESULTS, hornbook, main, peer, train

QUESTIONS = TEXT / "word-vectors" / "questions-words.txt"
DIMENSIONS = 112


def versus_gensim(model, state=nullcontext):
    """Both sides read the same text five times, and gensim scores both."""
    (text, val), saved = gcide(), RESULTS / f"gensim-{model}.kv"
    theirs = peer("gensim_train.py", text, model, DIMENSIONS, saved)
    train(model, "--steps", 1, "--set", f"dim={DIMENSIONS}")  # so that the loop is compiled and in numba's cache
    with state():
        ours = train(model, text, "--val", val, "--epochs", 5, "--set", f"dim={DIMENSIONS}")
    exported = Path(ours.output["run"], "vectors.txt")
    hornbook("export", ours.output["run"], "--format", "word2vec", "--out", exported)
    return {
        "peer analogies": peer("gensim_score.py", saved, QUESTIONS).output["accuracy"],
        "peer s": theirs.seconds,
        "our analogies": peer("gensim_score.py", exported, QUESTIONS).output["accuracy"],
        "by our own scoring": hornbook("evaluate", ours.output["run"], QUESTIONS).output["metrics"]["accuracy"],
        "our s": ours.seconds,
        "ratio": theirs.seconds / ours.seconds,
    }


def skipgram():
    """skip-gram on dict-gcide"""
    yield versus_gensim("skipgram")


def cbow():
    """CBOW on dict-gcide"""
    yield versus_gensim("cbow")


if __name__ == "__main__":
    main(skipgram, cbow)
