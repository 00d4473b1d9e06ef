import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from hornbook.data.images.captioned_shapes import COLOURS, sample_captioned
from hornbook.data.images.captions import caption_parts, read_captioned
from hornbook.data.images.decode import Frame
from hornbook.data.images.listed import read_listed
from hornbook.data.images.pictures import LabelColumn
from hornbook.errors import HornbookError
from hornbook.tasks.common.settings import SplitSettings
from hornbook.tasks.images.splitting import AnnotationSplitter

pytestmark = pytest.mark.usefixtures("blank_plots")

ROWS = [("a 1.jpg", 'A dog, called "Rex", runs.'), ("猫.png", "一只猫。"), ("a 1.jpg", '"Sit" it is told')]
EXPECTED = {"a 1.jpg": [ROWS[0][1], ROWS[2][1]], "猫.png": [ROWS[1][1]]}


def pictures(folder):
    Path(folder).mkdir(parents=True)
    for name in EXPECTED:
        Image.new("RGB", (9, 7), "red").save(Path(folder, name))


def save(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))
    return Path(path)


def coco(rows=ROWS):
    images = [{"id": 7 * number, "file_name": name} for number, name in enumerate(EXPECTED)]
    annotations = [{"image_id": 7 * list(EXPECTED).index(name), "caption": text} for name, text in rows]
    return json.dumps({"images": images, "annotations": annotations})


def found(data):
    return dict(zip(data.pictures.names, data.captions, strict=True))


def table():
    return pl.DataFrame([(name, "0", text) for name, text in ROWS], ["image", "n", "what"], orient="row")


FILES = {
    "Flickr8k.token.txt": "".join(f"{name}#{n}\t{text}\r\n" for n, (name, text) in enumerate(ROWS)),
    "captions.txt": "image,caption\n" + "".join(f"{name},{text}\n" for name, text in ROWS),
    "quoted captions.txt": table().drop("n").write_csv(),
    "labels.csv": table().write_csv(separator=";"),
    "metadata.jsonl": table().write_ndjson(),
    "annotations/captions.json": coco(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_captions(name):
    pictures("data/images")
    file = save(f"data/{name}", FILES[name], "utf-8-sig")
    assert found(read_captioned(file)) == found(read_captioned("data")) == EXPECTED


def test_pictures_are_sought_above_the_captions_only_if_none_are_beside_them():
    pictures("other/images")
    pictures("my captions/images")
    lines = "".join(f"{name}\t0\t{text}\n" for name, text in ROWS)
    assert found(read_captioned(save("my captions/all.txt", lines))) == EXPECTED


def test_a_text_file_beside_each_picture():
    pictures("data")
    for name, texts in EXPECTED.items():
        save(Path("data", name).with_suffix(".txt"), "\n".join(texts) + "\n\n")
    assert found(read_captioned("data")) == EXPECTED


def test_the_parts_of_cocos_layout_are_told_by_the_files_of_captions():
    pictures("coco/train2017")
    Path("coco/val2017").mkdir()
    save("coco/annotations/instances_train2017.json", "{}")
    files = {part: save(f"coco/annotations/captions_{part}2017.json", coco(ROWS[:2])) for part in ("train", "val")}
    save(files["train"], coco())
    assert caption_parts("coco") == files
    assert [sum(map(len, read_captioned("coco", part=part).captions)) for part in files] == [3, 2]


def test_what_cannot_be_used_is_listed_and_the_captions_stay_with_their_pictures():
    pictures("data")
    save("data/cut.jpg", "not a picture")
    lines = ["cut.jpg\tcut", "gone.jpg\tgone", "猫.png\t", *("\t".join(row) for row in ROWS)]
    data = read_captioned(save("data/captions.txt", "\n".join(lines)))
    pixels, captions = data.decoded(Frame(8, 8, 3))
    assert (len(pixels), captions) == (2, list(EXPECTED.values()))
    assert [*data.notes.skipped.values()] == [["line 2: gone.jpg"], ["line 3"], ["cut.jpg"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("captions.json", coco()[:-9], "line 1: not valid JSON"),
        ("captions.json", coco().replace('"caption"', '"bbox"'), "not a COCO file of captions"),
        ("captions.txt", "just\nsome words", "does not begin with a picture's name"),
        ("captions.csv", "image\n猫.png", "paths but no captions"),
        ("notes.md", "hello", "has no captions"),
    ],
)
def test_mistakes_are_named(name, text, message):
    pictures("data")
    save(f"data/{name}", text)
    with pytest.raises(HornbookError, match=message):
        read_captioned("data")


def test_pairs_in_memory_are_split_by_picture():
    arrays = np.arange(10, dtype=np.uint8)[:, None, None, None] * np.ones((4, 4, 3), np.uint8)
    train, val = AnnotationSplitter(SplitSettings(), 0).hold_out(
        read_captioned((arrays, [[str(n), "grey"] for n in range(10)]))
    )
    assert (len(train), len(val)) == (8, 2)
    pixels, captions = val.decoded(Frame(4, 4, 3))
    assert [str(picture.max()) for picture in pixels[:]] == [texts[0] for texts in captions]


def test_the_samples_captions_tell_the_truth():
    pixels, captions = sample_captioned(48).decoded(Frame(32, 32, 3))
    for picture, (long, short) in zip(pixels, captions, strict=True):
        _, size, colour, shape = long.split()
        area = (abs(picture.astype(int) - COLOURS[colour]).max(2) <= 15).mean()
        assert short == f"a {colour} {shape}"
        assert 0.03 < area < 0.14 if size == "small" else area > 0.14


@pytest.mark.parametrize("line", ["{name}\t{text}", "{name}\t{number}\t{text}", "{name}\t{text}\ttrain"])
def test_a_tab_in_a_caption_loses_none_of_it(line):
    pictures("data")
    rows = [*ROWS, ("猫.png", "A cat\tsleeps on a mat.")]
    lines = (line.format(name=name, number=number, text=text) for number, (name, text) in enumerate(rows))
    read = read_captioned(save("data/captions.txt", "\n".join(lines)))
    assert found(read) == EXPECTED | {"猫.png": ["一只猫。", "A cat sleeps on a mat."]}


def test_each_column_of_text_is_a_caption():
    pictures("data")
    read = read_captioned(save("data/captions.txt", "a 1.jpg\tA dog.\tIt runs.\n猫.png\tA cat.\tIt sits.\n"))
    assert found(read) == {"a 1.jpg": ["A dog.", "It runs."], "猫.png": ["A cat.", "It sits."]}


def test_several_labels_for_a_listed_picture_are_refused_by_a_model_of_one_class():
    pictures("data")
    listing = save("data/labels.csv", "file,tags\na 1.jpg,dog|pet\n猫.png,pet\n")
    with pytest.raises(HornbookError, match="'tags' has several labels"):
        read_listed(listing, LabelColumn(), None)
