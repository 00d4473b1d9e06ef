import json
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from hornbook.data.images import cache
from hornbook.data.images.decode import Frame
from hornbook.data.images.pictures import LabelColumn
from hornbook.data.images.reader import read_pictures
from hornbook.data.label_sets import LabelSet, read_labels, strata
from hornbook.data.tables.label_column import labels_in
from hornbook.data.tables.reading import read_table
from hornbook.data.text.labelled import read_texts
from hornbook.data.text.texts import Layout
from hornbook.errors import HornbookError

NAMES = ["sci fi", "war", "喜剧", "C++"]


def random_sets(names, seed=0):
    rng = random.Random(seed)
    return [rng.sample(names, size) for size in [1, 1, 2, 3, 0] * 8]


@pytest.mark.parametrize(
    "join", [";".join, " | ".join, ", ".join, "、".join, json.dumps, str, lambda x: str(np.array(x))]
)
def test_every_way_to_write_labels_gives_the_same_sets(join):
    for seed in range(5):
        sets = [*random_sets(NAMES, seed), *([name] for name in NAMES)]
        cells = [join(labels) or "[]" for labels in sets]
        assert read_labels([*cells, None], None, "").labels == [*map(LabelSet, sets), None]


@pytest.mark.parametrize("join", [";".join, json.dumps, str])
def test_one_of_several_labels_may_hold_a_comma_or_a_quotation_mark(join):
    sets = random_sets(["Salem, OR", "men's", 'a "b"', "[red]"])
    assert read_labels([join(labels) or "[]" for labels in sets], None, "").labels == list(map(LabelSet, sets))


@pytest.mark.parametrize(
    "cells", [["Salem, OR", "Portland, OR", "Portland, ME"], ["Yes", "Yes, often", "No"], ["1,5", "5"], ["a;b", "c"]]
)
def test_a_name_with_a_separator_in_it_is_one_class(cells):
    assert read_labels(cells, None, "") == (cells, "none")


@pytest.mark.parametrize("cells", [["Washington, DC", "Seattle, Washington"], ["[0, 10]", "[10, 20]"]])
def test_where_a_comma_may_mean_either_the_setting_decides(cells):
    with pytest.raises(HornbookError, match=r"may be several labels.*label_separator=,.*label_separator=none"):
        read_labels(cells, None, "")
    assert read_labels(cells, "none", "").labels == cells
    assert [len(labels) for labels in read_labels(cells, ",", "").labels] == [2, 2]


@pytest.mark.parametrize(
    ("cells", "separator", "labels"),
    [
        (["haze road", "road"], "space", [("haze", "road"), ("road",)]),
        (["[3, 27]", "[0]"], None, [("27", "3"), ("0",)]),
        (["[0, 1, 1]", "[1.0, 0.0, 0.0]"], None, [("1", "2"), ("0",)]),
        (["[0, 1]", "[1, 0]"], None, ["1", "0"]),
        (["['a']", "[]"], ";", [("a",), ()]),
        (["[a, b]", "[b]", "[a]"], None, [("a", "b"), ("b",), ("a",)]),
    ],
)
def test_other_forms(cells, separator, labels):
    assert read_labels(cells, separator, "").labels == labels


def test_yes_no_columns():
    table = read_table(
        {
            "C++": [1, 0, 0, None],
            "C": ["Yes", None, None, "yes"],
            "Go": [1, -1, -1, 1],
            "no Go": [0, 1, 1, 0],
            "n": [0, 1, -1, 1],
        }
    )
    assert labels_in(table, "C+++C+Go", None).labels == [("C", "C++", "Go"), (), (), None]
    assert labels_in(table, "Go+no Go", None).labels == ["Go", "no Go", "no Go", "Go"]
    with pytest.raises(HornbookError, match="'n' holds '-1'"):
        labels_in(table, "Go+n", None)


def test_labels_in_memory_are_lists_or_multi_hot():
    sets = random_sets(NAMES)
    expected = list(map(LabelSet, sets))
    frame = pl.DataFrame({name: [name in labels for labels in sets] for name in NAMES})
    texts = [f"text number {number}" for number in range(len(sets))]
    column = LabelColumn(takes_several=True)
    for labels in (sets, list(map(set, sets)), list(map(np.array, sets)), pl.Series(sets), frame):
        assert read_texts((texts, labels)).labels == expected
        assert read_pictures((np.zeros((len(sets), 8, 8)), labels), column=column).labels == expected
    assert read_texts(list(zip(texts, sets, strict=True))).labels == expected
    assert read_texts((texts[:2], np.array([[1, 0, 1], [0, 0, 0]]))).labels == [("0", "2"), ()]


def test_an_empty_cell_is_not_labelled_and_later_data_is_read_as_the_first_was():
    Path("a.csv").write_text('text,tags\none two,"a,b"\nthree four,b\nfive six,\nseven eight,[]\nnine ten,a\n')
    read = read_texts("a.csv")
    assert (read.labels, [*read.notes.skipped.values()]) == ([("a", "b"), ("b",), (), ("a",)], [["line 4"]])
    assert read_texts({"text": ["one two"], "tags": ["b,c"]}, layout=read.layout).labels == [("b", "c")]
    Path("b.txt").write_text("a;b one two\nb;c three four\n")
    assert read_texts("b.txt", layout=Layout(separator=";")).labels == [("a", "b"), ("b", "c")]


def test_a_split_is_stratified_by_the_rarest_label():
    assert strata([LabelSet("ab"), LabelSet("b"), LabelSet(), LabelSet("bc"), LabelSet("ac")]) == [
        "a",
        "b",
        "[]",
        "c",
        "a",
    ]


@pytest.mark.parametrize("most_in_memory", [0, 10**6])
def test_a_part_of_decoded_pictures_is_not_decoded_again(most_in_memory, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_IN_MEMORY", most_in_memory)
    files = [Path(f"{shade}.png") for shade in range(5)]
    for shade, file in enumerate(files):
        Image.new("L", (8, 8), shade).save(file)
    files[1].write_text("damaged")
    pictures = read_pictures((files, list("abcde")))
    frame = Frame(8, 8, 1)
    pictures.decoded(frame)
    for file in files:
        file.unlink()
    part = pictures.subset([4, 1, 2]).decoded(frame)
    assert (part.pixels[:][:, 0, 0, 0].tolist(), part.labels, part.items) == ([4, 2], ["e", "c"], [0, 2])
