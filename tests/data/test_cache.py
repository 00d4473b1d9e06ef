import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hornbook
from hornbook.data import cache
from hornbook.data.images import cache as decoded
from hornbook.data.images import published
from hornbook.data.images.decode import Frame

HASH = "ab" * 32
OLD = [f"images/{HASH}-1-64-64-3-0.0.pixels", f"images/{HASH}-1-8-8-1-1.0-none-unaligned.json", f"proposals/{HASH}"]
HALF_WRITTEN = ["images/tmpk3_x9a0z/pixels", f"proposals/tmp0a1b2c3d/{HASH}"]
THE_USERS = ["notes.txt", "images/cat.json", "images/cat.pixels", f"images/{HASH}.jpg", "images/tmpmy_files/cat.jpg"]
THE_USERS += ["proposals/2024.docx", "datasets/MNIST/raw/train-images-idx3-ubyte", "datasets/sales.csv"]
THE_USERS += ["proposals/" + "12" * 32, f"sources/{HASH}"]

on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX permissions")


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def lay_out(root, names):
    for name in names:
        (root / name).parent.mkdir(0o755, parents=True, exist_ok=True)
        (root / name).write_bytes(b"12345" if name in THE_USERS else b'12345678{"boxes":{}}')
        (root / name).chmod(0o644)


def files(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())


def open_to_others(root):
    return [path for path in [root, *root.rglob("*")] if path.stat().st_mode & 0o077]


def decode():
    return decoded.decode_once([np.full((4, 4), 7, np.uint8)], "cd" * 32, Frame(2, 2, 1))[0]


@on_posix
@pytest.mark.parametrize("before", [[], OLD + HALF_WRITTEN])
def test_only_its_owner_can_read_a_new_cache_or_an_old_one(root, before):
    lay_out(root, before)
    decode()
    assert open_to_others(root) == []
    assert not set(HALF_WRITTEN) & set(files(root))


def test_what_a_killed_process_left_is_swept_and_a_live_ones_is_not(root):
    program = "import os\nfrom hornbook.data.cache import *\nwith scratch(folder_for('images')) as own:\n"
    subprocess.run([sys.executable, "-c", program + "    (own / 'pixels').touch(); os._exit(0)"], check=True)
    assert any(name.endswith("pixels") for name in files(root))
    with cache.scratch(root / "images") as own:
        hornbook.cache(clear=True)
        assert [path for path in (root / "images").iterdir() if path.is_dir()] == [own]
    assert files(root) == []


@on_posix
def test_clearing_touches_no_file_of_the_users(root, cli):
    lay_out(root, THE_USERS)
    (root / "proposals" / ("ef" * 32)).symlink_to(root / "notes.txt")
    theirs, modes = files(root), open_to_others(root)
    lay_out(root, OLD + HALF_WRITTEN)
    shown = cli("cache", "--json").json
    assert (shown["path"], shown["files"], shown["bytes"]) == (str(root), 3, 60)
    assert str(root) in cli("cache").out
    assert cli("cache", "--clear", "--json").json["freed"] == 60
    assert files(root) == theirs
    assert set(open_to_others(root)) == set(modes)


def test_looking_at_an_empty_cache_makes_no_folder(root, cli):
    assert cli("cache", "--clear").out.startswith("Freed 0.0 MB")
    assert not root.exists()


@on_posix
def test_a_run_outlives_the_clearing_of_its_pixels(root, monkeypatch):
    monkeypatch.setattr(decoded, "_MOST_IN_MEMORY", 0)
    pixels = decode()
    assert hornbook.cache(clear=True)["files"] == 0
    assert pixels[:].tolist() == [[[[7], [7]], [[7], [7]]]]


def test_a_download_is_whole_or_absent_and_is_cleared(root):
    class CIFAR10:
        resources = ()
        broken = True

        def __init__(self, folder, train=True, download=False):
            if download:
                lay_out(Path(folder), ["cifar-10-batches-py/test_batch"])
                if self.broken:
                    raise OSError("no route")
            elif not Path(folder, "cifar-10-batches-py/test_batch").exists():
                raise RuntimeError("not found")

    with pytest.raises(OSError, match="no route"):
        published._fetch(None, CIFAR10, root / "datasets", train=True)
    assert files(root) == []
    CIFAR10.broken = False
    published._fetch(None, CIFAR10, root / "datasets", train=True)
    assert hornbook.cache(clear=True)["freed"] == 20
    assert list((root / "datasets").iterdir()) == []
