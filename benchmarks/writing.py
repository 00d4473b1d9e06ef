"""Translation and captions, each scored once on its test split. There is no peer: these are figures of quality."""

from collections.abc import Iterator
from pathlib import Path

from race import DATA, Row, hornbook, main, train

MULTI30K, TATOEBA, FLICKR = DATA / "text/multi30k", DATA / "text/tatoeba-cmn-eng", DATA / "vision/flickr8k"


def scored(model: str, data: Path, test: str, *options: object) -> Row:
    trained = train(model, data, *options)
    tested = hornbook("evaluate", trained.output["run"], data / test).output["metrics"]
    row = {"seconds": trained.seconds, "validation BLEU": trained.output["metrics"]["bleu"]}
    return row | {"test BLEU": tested["bleu"], "test chrF": tested["chrf"], "run": trained.output["run"]}


def transformer() -> Iterator[Row]:
    """Multi30k, German to English."""
    yield scored("transformer", MULTI30K, "test_2016_flickr.de", "--target", "en", "--time", "4m")


def seq2seq() -> Iterator[Row]:
    """Multi30k, German to English."""
    yield scored("seq2seq", MULTI30K, "test_2016_flickr.de", "--target", "en", "--time", "3m")


def chinese() -> Iterator[Row]:
    """Tatoeba, with the transformer."""
    for direction, target in (("English to Chinese", 2), ("Chinese to English", 1)):
        yield {"direction": direction} | scored("transformer", TATOEBA, "test.tsv", "--target", target, "--time", "3m")


def captions() -> Iterator[Row]:
    """Flickr8k, beside the same captions given to the wrong pictures."""
    from hornbook import load

    row = scored("captioner", FLICKR, "test", "--weights", "timm/resnet18.a1_in1k", "--time", "1m")
    run = load(str(row["run"]))
    run.evaluate(test := run.read(FLICKR / "test"))
    yield row | {f"wrong pictures' {name}": score for name, score in run.task.baseline(test, test).items()}


if __name__ == "__main__":
    main(transformer, seq2seq, chinese, captions)
