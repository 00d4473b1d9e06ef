from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from torch import tensor
from torch.utils.data import TensorDataset

from hornbook.data.images.collection import read_collection, read_domains
from hornbook.data.images.decode import Frame
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")


def lay_out(*names):
    for name in names:
        (path := Path("数据 集", name)).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 9), "red").save(path) if path.suffix == ".png" else path.write_text("x")
    return Path("数据 集")


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["1.png", "2.png", "notes.txt", ".DS_Store"], ["", ""]),
        (["images/1.png", "images/2.png"], ["", ""]),
        (["1.png", "2.png", "3.png", "old/4.png", "older/5.png"], [""] * 5),
        (["cat/1.png", "dog/2.png", "cover.png"], ["cat", "dog"]),
        (["train/1.png", "train/2.png", "val/3.png"], ["", ""]),
        (["train_1.png", "train_2.png", "test_1.png", "test_2.png"], [""] * 4),
    ],
)
def test_a_folder_has_classes_only_if_it_is_laid_out_so(names, labels):
    assert read_collection(lay_out(*names)).labels == labels


def test_a_table_of_paths_needs_no_labels():
    folder = lay_out("1.png", "2.png")
    (folder / "plain.csv").write_text("file\n1.png\ngone.png\n2.png\n")
    (folder / "labelled.csv").write_text("file,label\n1.png,a\n2.png,b\n")
    assert read_collection(folder / "plain.csv").names == ["1.png", "2.png"]
    assert read_collection(folder / "labelled.csv").labels == ["a", "b"]


def test_pictures_in_memory_need_no_labels():
    pixels = np.zeros((3, 8, 8), np.uint8)
    for source in (pixels, list(pixels), [Image.fromarray(each) for each in pixels], TensorDataset(tensor(pixels))):
        assert read_collection(source).decoded(Frame(8, 8, 1)).pixels.shape == (3, 8, 8, 1)


@pytest.mark.parametrize(
    ("folders", "train", "val"),
    [
        (["trainA", "trainB", "testA", "testB"], "trainA trainB", "testA testB"),
        (["Train_A", "Train_B", "val_A", "val_B", "testA", "testB"], "Train_A Train_B", "val_A val_B"),
        (["马", "斑马"], "斑马 马", "斑马 马"),
        (["train/A", "train/B", "test/A", "test/B"], "train/A train/B", "test/A test/B"),
        (["set/trainA", "set/trainB"], "set/trainA set/trainB", "set/trainA set/trainB"),
    ],
)
def test_two_domains_are_found(folders, train, val):
    root = lay_out(*(f"{folder}/1.png" for folder in folders))
    for part, expected in (("train", train), ("val", val)):
        domains = read_domains(root, part)
        assert [Path(domains.a.origin), Path(domains.b.origin)] == [root / name for name in expected.split()]
        assert (domains.a.labels, domains.b.labels) == (["A"], ["B"])


@pytest.mark.parametrize("folders", [["trainA", "testA"], ["a", "b", "c"], ["."], ["testA", "testB"]])
def test_anything_else_is_refused_with_the_cure(folders):
    with pytest.raises(HornbookError, match="trainA and trainB"):
        read_domains(lay_out(*(f"{folder}/1.png" for folder in folders)))


def test_a_damaged_picture_of_either_domain_is_listed():
    domains = read_domains(lay_out("A/1.png", "A/2.jpg", "A/3.png", "B/1.png", "B/4.jpg", "B/5.png"))
    assert [len(each.decoded(Frame(8, 8, 3)).labels) for each in (domains.a, domains.b)] == [2, 2]
    assert list(domains.notes.skipped.values()) == [["2.jpg", "4.jpg"]]
