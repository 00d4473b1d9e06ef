import gzip
import hashlib
import os
import struct
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from local_hub import serving
from PIL import Image

from hornbook.data.cache import cache_folder
from hornbook.data.images import cache
from hornbook.data.images.decode import Frame
from hornbook.data.images.pictures import LabelColumn
from hornbook.data.images.reader import holds_pictures, is_published_split, read_pictures
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")

FRAME = Frame(4, 4, 1)


@pytest.fixture(autouse=True)
def _an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", str(tmp_path / ".cache"))


def draw(*names):
    """Flat pictures, whose levels are 10, 20, 30 and so on."""
    for number, name in enumerate(names, start=1):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (9, 7), 10 * number).save(name)


def content(source, **options):
    decoded = read_pictures(source, **options).decoded(FRAME)
    return list(zip(decoded.labels, decoded.pixels[:][:, 0, 0, 0].tolist(), strict=True))


def write_idx(path, array):
    raw = b"\0\0\x08" + struct.pack(f">B{array.ndim}I", array.ndim, *array.shape) + array.astype(np.uint8).tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(raw) if path.suffix == ".gz" else raw)


def lay_out_mnist(folder, suffix=""):
    for part, count in (("train", 6), ("t10k", 3)):
        write_idx(folder / f"{part}-images-idx3-ubyte{suffix}", np.arange(count).repeat(16).reshape(-1, 4, 4) * 10)
        write_idx(folder / f"{part}-labels-idx1-ubyte{suffix}", np.arange(count))


def test_class_folders_keep_their_names_and_clutter_is_no_class():
    draw("数据 集/007/a.png", "数据 集/NA/deep/b.PNG", "数据 集/猫/猫.png")
    draw("数据 集/__MACOSX/c.png", "数据 集/.ipynb_checkpoints/d.png")
    Path("数据 集/猫/notes.txt").touch()
    assert content("数据 集") == [("007", 10), ("NA", 20), ("猫", 30)]
    assert "notes.txt" in read_pictures("数据 集").notes.lines()[0]


def test_split_and_wrapped_folders():
    draw("zip/set/train/a/1.png", "zip/set/train/b/1.png", "zip/set/valid/a/1.png")
    assert content("zip") == [("a", 10), ("b", 20)]
    assert content("zip", part="val") == [("a", 30)]


def test_unreadable_pictures_are_listed_also_from_the_cache():
    draw("d/a/1.png", "d/b/1.png")
    Path("d/a/0.png").write_bytes(b"<html>")
    for _ in ("decoded", "recalled"):
        pictures = read_pictures("d")
        assert pictures.decoded(FRAME).labels == ["a", "b"]
        assert "0.png" in pictures.notes.lines()[0]


def test_the_cache_goes_by_content(monkeypatch):
    draw("d/a/1.bmp", "d/b/1.bmp")
    before, stamp = read_pictures("d").fingerprint, os.stat("d/b/1.bmp")  # noqa: PTH116
    assert content("d") == [("a", 10), ("b", 20)]
    draw("d/b/1.bmp")  # the same size, and the same time
    os.utime("d/b/1.bmp", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert content("d") == [("a", 10), ("b", 10)]
    assert read_pictures("d").fingerprint != before
    monkeypatch.setattr(Frame, "fit", None)  # nothing is decoded again
    monkeypatch.setattr(cache, "_MOST_IN_MEMORY", 0)
    assert content(Path("d").rename("moved")) == [("a", 10), ("b", 10)]


def test_a_damaged_cache_is_rebuilt_and_an_old_one_dropped(monkeypatch):
    draw("d/a/1.png", "d/b/1.png")
    content("d")
    next(cache_folder().rglob("*.pixels")).write_bytes(b"x")
    assert content("d") == [("a", 10), ("b", 20)]
    monkeypatch.setattr(cache, "_MOST_BYTES", 0)
    for side in (5, 6, 7):
        read_pictures("d").decoded(Frame(side, side, 1))
    assert len(list(cache_folder().rglob("*.pixels"))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "file,label\npics/a.png,007\npics/b.png,NA\n",
        "kind;path\n007;pics\\a.png\nNA;pics\\b.png\n",
        "id,breed\na,007\nb,NA\n",
        "name,label,age\na.png,007,1\nb.png,NA,2\ngone.png,NA,3\n",
        "pics/a.png,007\npics/b.png,NA\n",
    ],
)
def test_a_table_of_paths(text):
    draw("d/pics/a.png", "d/pics/b.png")
    Path("d/labels.csv").write_text(text)
    assert content("d/labels.csv") == content("d") == [("007", 10), ("NA", 20)]


def test_a_table_with_several_possible_labels_needs_a_target():
    draw("a.png", "b.png")
    frame = pl.DataFrame({"path": ["a.png", "b.png", "a.png"], "age": [1, 2, 3], "kind": ["x", "y", None]})
    with pytest.raises(HornbookError, match="--target age or kind"):
        read_pictures(frame)
    assert content(frame, column=LabelColumn("kind")) == [("x", 10), ("y", 20)]


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_idx_files(suffix):
    lay_out_mnist(Path("d"), suffix)
    assert is_published_split("d")
    assert content("d") == [(number, 10 * number) for number in range(6)]
    assert len(content("d", part="val")) == len(content(f"d/t10k-images-idx3-ubyte{suffix}")) == 3
    file = Path(f"d/train-images-idx3-ubyte{suffix}")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(HornbookError, match="Fetch it again"):
        read_pictures("d")


def test_an_idx_file_is_unpacked_no_further_than_its_header_says():
    lay_out_mnist(Path("d"), ".gz")
    with Path("d/train-images-idx3-ubyte.gz").open("ab") as file:
        file.write(gzip.compress(bytes(1 << 20)) + b"what would fail to unpack")
    with pytest.raises(HornbookError, match="not a whole IDX file"):
        read_pictures("d")


def test_sets_by_name_come_through_torchvision():
    lay_out_mnist(cache_folder() / "datasets" / "FashionMNIST" / "raw")
    lay_out_mnist(cache_folder() / "datasets" / "MNIST" / "raw")
    assert content("fashion-mnist", part="val") == [("T-shirt/top", 0), ("Trouser", 10), ("Pullover", 20)]
    assert content("MNIST")[5] == ("5", 50)


@pytest.mark.parametrize("source", ["owner", "mirror", "folder"])
def test_torchvisions_archives_are_fetched_with_a_limit_and_checked(source, monkeypatch):
    from torchvision import datasets

    Path("drive").mkdir()
    lay_out_mnist(Path("drive"), ".gz")
    files = {path.name: path.read_bytes() for path in Path("drive").iterdir()}
    monkeypatch.setattr(datasets.MNIST, "resources", [(name, hashlib.md5(files[name]).hexdigest()) for name in files])
    monkeypatch.setattr("hornbook.data.download.PATIENCE", 0.3)
    monkeypatch.setenv("HORNBOOK_CACHE", "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        monkeypatch.setattr(datasets.MNIST, "mirrors", [f"{server.url}/owner/"])
        monkeypatch.setenv("HORNBOOK_DATA", {"owner": "", "mirror": server.url, "folder": "drive"}[source])
        if source == "owner":
            server.faults[""] = "silent"
            with pytest.raises(HornbookError, match=f"mnist.*{server.host} does not answer.*HORNBOOK_DATA"):
                read_pictures("mnist")
        if source == "mirror":
            server.files = dict.fromkeys(files, b"other bytes")
            with pytest.raises(HornbookError, match="checksum is wrong"):
                read_pictures("mnist")
        vars(server).update(files=files, faults={}, cuts=[10])
        assert content("mnist")[5] == ("5", 50)
    folders = {path.split("/")[1] for _, path, _ in server.asked}
    assert folders == {"owner": {"owner"}, "mirror": {"mnist"}, "folder": set()}[source]


def test_arrays_and_datasets():
    pictures = torch.tensor([10, 20]).view(2, 1, 1, 1).expand(2, 3, 5, 5) / 255
    dataset = torch.utils.data.TensorDataset(pictures, torch.tensor([7, 0]))
    for source in (dataset, (pictures, [7.0, 0.0]), (list(pictures.numpy()), np.array([7, 0]))):
        assert holds_pictures(source)
        assert content(source) == [(7, 10), (0, 20)]
    assert not holds_pictures((np.zeros((5, 3)), np.zeros(5)))
    with pytest.raises(HornbookError, match="2 pictures and 1 labels"):
        read_pictures((pictures, [1]))
    with pytest.raises(HornbookError, match="one label"):
        read_pictures((pictures, np.eye(2)))
