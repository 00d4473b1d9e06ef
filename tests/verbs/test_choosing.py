"""Which task is meant, where a model has several."""

from pathlib import Path

import numpy as np
import pytest

from hornbook.data.text.samples import sample_tagged, sample_texts
from hornbook.verbs.choosing import Choice

REVIEWS = list(zip(sample_texts().texts[:60], sample_texts().labels, strict=False))
SENTENCES = [list(zip(*pair, strict=True)) for pair in zip(sample_tagged().sentences[:40], sample_tagged().tags)]  # noqa: B905


def lines(form):
    return "".join(
        form.format(n=n, text=text, label=label, digit=n % 2) + "\n" for n, (text, label) in enumerate(REVIEWS)
    )


FILES = {
    "book.txt": (lines("{text}"), "language-model"),
    "verses.txt": (lines("{n} {text}"), "language-model"),
    "play.txt": (lines("{label}:\n{text}\n"), "language-model"),
    "sales.csv": ("day,note,sales\n" + lines('{n},"{text}",{n}.5'), "forecast"),
    "series.csv": ("value\n" + lines("{digit}"), "forecast"),
    "reviews.csv": ("review,mood\n" + lines('"{text}",{label}'), "classify"),
    "digits.txt": (lines("{digit} {text}"), "classify"),
    "marked.txt": (lines("__label__{label} {text}"), "classify"),
    "tabbed.txt": (lines("{label}\t{text}"), "classify"),
    "words.tsv": ("\n".join("".join(f"{w}\t{t}\n" for w, t in sentence) for sentence in SENTENCES), "tag"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_or_a_folder_of_its_parts(name):
    content, task = FILES[name]
    Path("data").mkdir()
    for part in ("train", "dev"):
        Path("data", f"{part}.{name}").write_text(content)
    assert Choice.of("lstm", None, f"data/train.{name}").listed.task == task
    assert task == "forecast" or Choice.of("lstm", None, "data").listed.task == task


@pytest.mark.parametrize(
    ("count", "repeats", "task"), [(6, 1, "classify"), (2, 1, "language-model"), (6, 2000, "language-model")]
)
def test_folders_of_short_texts_are_classes_and_shelves_of_books_are_a_corpus(count, repeats, task):
    for shelf in "ab":
        Path("data", shelf).mkdir(parents=True)
        for number in range(count):
            Path("data", shelf, f"{number}.txt").write_text("It was a dark night. " * repeats)
    assert Choice.of("lstm", None, "data").listed.task == task


def test_data_in_memory():
    texts, labels = map(list, zip(*REVIEWS, strict=True))
    sources = [(texts, labels), REVIEWS, {"text": texts, "label": labels}, SENTENCES, texts, np.arange(50.0)]
    tasks = [Choice.of("rnn", None, source).listed.task for source in sources]
    assert tasks == ["classify", "classify", "classify", "tag", "language-model", "forecast"]


@pytest.mark.parametrize(
    ("extra", "given", "package"),
    [
        ("{n}", {}, "text"),
        ("{n}.5", {}, "tables"),
        ("{n}.5", {"text": "review"}, "text"),
        ("{n}", {"scale": "none"}, "tables"),
    ],
)
def test_naive_bayes_leaves_a_table_that_has_more_than_text_as_a_table(extra, given, package):
    Path("a.csv").write_text("x,review,label\n" + lines(extra + ',"{text}",{label}'))
    assert Choice.of("naive-bayes", None, "a.csv", given).recipe.task.split(".")[2] == package
