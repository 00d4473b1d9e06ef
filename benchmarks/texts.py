"""Classifying and tagging with default settings. Usage: python benchmarks/texts.py [RACE...]"""

from race import DATA, hornbook, main, train


def _scores(name, *models):
    """Trained on the folder's training part, with the best weights chosen on its validation part."""
    folder = DATA / "text" / name
    (test,) = folder.glob("*test*")
    for model in models:
        trained = train(model, folder)
        tested = hornbook("evaluate", trained.output["run"], test)
        yield {
            "model": model,
            "validation": trained.output["metrics"]["accuracy"],
            "test": tested.output["metrics"]["accuracy"],
            "s": trained.seconds,
        }


def sst2():
    """the sentiment of English sentences"""
    return _scores("sst2", "naive-bayes", "bow", "rnn", "lstm")


def waimai():
    """the sentiment of Chinese reviews"""
    return _scores("waimai", "naive-bayes", "bow", "rnn", "lstm")


def treebank():
    """parts of speech in the English Web Treebank"""
    return _scores("ud-english-ewt", "rnn", "lstm")


if __name__ == "__main__":
    main(sst2, waimai, treebank)
