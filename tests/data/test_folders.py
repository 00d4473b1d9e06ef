from pathlib import Path, PureWindowsPath

import pytest

from hornbook.data.folders import entries, in_order, unwrapped


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["set/a/1.png", "set/b/1.png"], "set"),
        (["set/set/train.txt", "set/set/test.txt", "__MACOSX/set/1.txt"], "set/set"),
        (["set/reviews.csv"], "set/reviews.csv"),
        (["set/cat/1.png", "set/cat/2.png"], "set"),
        (["praise/1.txt", "praise/2.txt"], "."),
        (["cat/1.png"], "."),
        (["cat/train.png", "cat/test.png"], "."),
        (["1.png"], "."),
    ],
)
def test_what_an_archive_wraps_is_found_and_a_lone_class_is_not_taken_for_it(files, expected):
    for file in files:
        Path("zip", file).parent.mkdir(parents=True, exist_ok=True)
        Path("zip", file).touch()
    assert unwrapped("zip") == Path("zip", expected)


def test_a_link_is_followed_once():
    Path("zip").mkdir()
    Path("zip/loop").symlink_to(".")
    assert unwrapped("zip") == Path("zip/loop")


@pytest.mark.parametrize("source", ["mnist", None, [1, 2]])
def test_what_is_not_on_disk_stays_as_it_is(source):
    assert unwrapped(source) is source


def test_files_have_one_order_on_every_system():
    names = ["B", "Z", "_", "a", "f", "e\u0301", "猫"]  # the accent is decomposed, as a Mac may write it
    for name in names:
        Path(name).touch()
    assert [path.name for path in entries(Path())] == names
    paths = [PureWindowsPath(name, "1.png") for name in names]
    assert in_order(reversed(paths)) == paths
