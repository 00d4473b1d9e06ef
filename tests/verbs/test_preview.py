import json
import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hornbook
from hornbook import catalogue
from hornbook.files import write
from hornbook.tasks.common import kinds
from hornbook.verbs.auto import sniff
from hornbook.verbs.choosing import Choice, systems_for


def rows():
    rng = random.Random(0)
    lines = [f"{at},{rng.random():.3f},{rng.choice(['red', 'blue'])},{'猫狗'[at % 4 == 0]}" for at in range(1, 61)]
    write(Path("rows.csv"), "\n".join(["id,size,colour,pet", *lines, "61,0.5,red,"]))
    return "rows.csv"


def pictures(*folders):
    rng = np.random.default_rng(0)
    for folder in folders:
        Path("set", folder).mkdir(parents=True)
        for number in range(6):
            Image.fromarray(rng.integers(256, size=(12, 12), dtype=np.uint8)).save(f"set/{folder}/{number}.png")
    return "set"


def boxes():
    pictures(".")
    for number in range(6):
        write(Path(f"set/{number}.txt"), "0 0.5 0.5 0.4 0.4\n")
    return "set"


def lines(name, make, header=""):
    rng = random.Random(0)
    words = ["red", "fox", "sees", "old", "dog", "my", "aunt", "paints", "a", "small", "house"]
    write(Path(name), header + "".join(make(at, lambda: " ".join(rng.choices(words, k=6))) + "\n" for at in range(28)))
    return name


CASES = {
    "logistic": lambda: (rows(), "pet"),
    "ridge": lambda: (rows(), "size"),
    "kmeans": lambda: (rows(), None),
    "ar": lambda: (lines("a.csv", lambda at, _: f"2020-01-{at + 1:02},{at * 7 % 5}.5", "date,sales\n"), None),
    "gpt": lambda: (lines("a.txt", lambda _, text: text()), None),
    "bow": lambda: (lines("a.csv", lambda at, text: f"{text()},{'ab'[at % 2]}", "review,label\n"), None),
    "transformer": lambda: (lines("a.tsv", lambda _, text: f"{text()}\t{text()}"), None),
    "rlhf": lambda: (
        lines("a.jsonl", lambda _, text: json.dumps({"prompt": text(), "chosen": text(), "rejected": text()})),
        None,
    ),
    "resnet": lambda: (pictures("cat", "dog"), None),
    "dcgan": lambda: (pictures("."), None),
    "cyclegan": lambda: (pictures("trainA", "trainB"), None),
    "yolov2": lambda: (boxes(), None),
}


@pytest.mark.parametrize("model", CASES)
def test_the_first_system_suits_the_data(model):
    data, target = CASES[model]()
    assert hornbook.preview(data, target=target).systems[0]["model"] == model


def listed(name, header, row):
    pictures(".")
    return lines(name, lambda at, _: f"set/{at % 6}.png,{row(at)}", f"file,{header}\n")


@pytest.mark.parametrize(
    ("make", "family"),
    [
        (lambda: lines("a.data", lambda at, _: f"{at % 7}.5,{['Iris-setosa', 'Iris-virginica'][at % 2]}"), "tables"),
        (lambda: lines("a.csv", lambda at, _: f"2020-01-{at + 1:02},{'ab'[at % 2]}", "date,y\n"), "tables"),
        (lambda: listed("a.csv", "age,sex,site,label", lambda at: f"{at},f,arm,{'ab'[at % 2]}"), "images"),
        (lambda: listed("a.csv", "a,b,c,label", lambda at: f"0,1,0,{at % 2}"), "images"),
        (lambda: listed("a.csv", "label,xmin,ymin,xmax,ymax", lambda at: f"a,1,1,{5 + at % 5},8"), "detection"),
    ],
)
def test_auto_takes_data_for_what_the_preview_shows(make, family):
    data = make()
    assert hornbook.preview(data).systems[0]["family"] == sniff(data, None, {}, None)[0].family == family


def test_a_table_is_shown_as_training_reads_it(cli, blank_reports):
    found = hornbook.preview(rows(), target="pet", seed=3)
    run = hornbook.train("logistic", "rows.csv", target="pet", seed=3, quiet=True)
    assert {*found.notes, *found.skipped} <= {*run.record.notes}
    assert found.skipped == ["Skipped 1 (no pet): line 62."]
    columns, split = found.sections
    assert [row[:2] for row in columns.rows] == [
        ["id", "left out"],
        ["size", "numbers"],
        ["colour", "categories"],
        ["pet", "the target"],
    ]
    assert split.rows == [["猫", 36, 9], ["狗", 12, 3]]
    assert cli("preview", "rows.csv", "--target", "pet", "--json").json["columns"] == ["id", "size", "colour", "pet"]
    assert "These systems suit it: logistic, knn" in cli("preview", "rows.csv", "--target", "pet").out
    assert "Did you mean 'pet'" in cli("preview", "rows.csv", "--target", "pets").error


def test_pictures_are_shown_with_their_labels_and_a_damaged_one_is_listed():
    pictures("cat & co", "dog")
    write(Path("set/dog/5.png"), "not a picture")
    found = hornbook.preview("set", out="page.html")
    assert {label for _, label in found.sections[0].pictures} == {path.name for path in Path("set").iterdir()}
    (skipped,) = found.skipped
    assert "5.png" in skipped
    assert "cat &amp; co" in Path("page.html").read_text("utf-8")


def test_each_kind_names_readers_and_a_system_of_the_catalogue():
    readers = {Choice(entry, listed).reader_name for entry in catalogue.entries() for listed in entry.recipes}
    for kind in kinds.KINDS:
        first = systems_for(kind)[0]
        assert (first.name, first.listed.task, first.reader_name) == (kind.model, kind.task, kind.readers[0])
        assert readers.issuperset(kind.readers)
