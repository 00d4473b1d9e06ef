import io
import json
import os
import stat
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbook import HornbookError
from hornbook.web import uploads


def send(working, files):
    listed = json.dumps([[name, len(content)] for name, content in files.items()])
    return uploads.receive(io.BytesIO(b"".join([listed.encode(), b"\n", *files.values()])), working)


def held(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def zipped(files, encoding=None, method=zipfile.ZIP_DEFLATED):
    """With an `encoding`, the names are written in it and not marked, as Windows and macOS do."""
    stand_ins = {name: chr(65 + at) * len(name.encode(encoding)) for at, name in enumerate(files)} if encoding else {}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as opened:
        for name, content in files.items():
            opened.writestr(stand_ins.get(name, name), content)
    content = archive.getvalue()
    for name, stand_in in stand_ins.items():
        content = content.replace(stand_in.encode(), name.encode(encoding))
    return content


def test_an_upload_takes_a_free_name(tmp_path):
    paths = [send(tmp_path, {"a.csv": content}) for content in (b"1", b"2")]
    paths += [send(tmp_path, {"v1.0/cat/1.png": content, "v1.0/dog/1.png": b""}) for content in (b"3", b"4")]
    paths.append(send(tmp_path, {"a.en": b"5", "a.zh": b"6"}))
    assert [path.name for path in paths] == ["a.csv", "a-2.csv", "v1.0", "v1.0-2", "files"]
    assert held(tmp_path / "uploads") == {
        "a.csv": b"1",
        "a-2.csv": b"2",
        "files/a.en": b"5",
        "files/a.zh": b"6",
        "v1.0/cat/1.png": b"3",
        "v1.0/dog/1.png": b"",
        "v1.0-2/cat/1.png": b"4",
        "v1.0-2/dog/1.png": b"",
    }


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        (None, ["猫/一号.png", "狗/二号.png"]),
        ("utf-8", ["猫/一号.png", "café/1.png"]),
        ("gbk", ["猫/一号.png", "貓/乗.png"]),  # the second byte of 乗 is that of a backslash
        ("cp437", ["Mädchen/1.png", "Größe/2.png"]),
    ],
)
def test_a_zip_is_unpacked_with_its_names_whichever_system_made_it(tmp_path, encoding, names):
    archive = zipped({f"宠物/{name}" if encoding == "gbk" else name: b"x" for name in names}, encoding)
    folder = send(tmp_path, {"宠物.zip": archive})
    assert folder == tmp_path / "uploads" / "宠物"
    assert held(folder) == dict.fromkeys(names, b"x")


def link():
    member = zipfile.ZipInfo("link")
    member.external_attr = stat.S_IFLNK << 16
    return member


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no files"),
        ({"a.zip": zipped({})}, "no files"),
        ({"../a.txt": b"x"}, "does not stay inside"),
        ({"a.zip": zipped({"a.txt": b"x", "../../../../b.txt": b"x"})}, "does not stay inside"),
        ({"a.zip": zipped({"..\\b.txt": b"x"})}, "does not stay inside"),
        ({"a.zip": zipped({"C:/b.txt": b"x"})}, "does not stay inside"),
        ({"a.zip": zipped({link(): b"../.."})}, "is a link"),
        ({"a.zip": zipped({"a/b": b"x", "a\\b": b"y"})}, "Two of the files"),
        ({"a.zip": zipped({"a": b"x"}, method=zipfile.ZIP_BZIP2)}, "unusual compression"),
        ({"a.zip": zipped({"a": b"x"})[:-30]}, "damaged"),
        ({"a.zip": zipped({"a": b"right"}, method=zipfile.ZIP_STORED).replace(b"right", b"wrong")}, "damaged"),
        ({"a.zip": zipped({"a": bytes(2000)})}, "more than"),
        ({"a.zip": zipped(dict.fromkeys("abcd", b""))}, "more than"),
        (dict.fromkeys("abcd", b""), "more than"),
        ({"x" * 5000: b""}, "Cannot save"),
    ],
)
def test_a_refused_upload_leaves_nothing(tmp_path, monkeypatch, files, message):
    monkeypatch.setattr(uploads, "MOST_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(uploads, "MOST_FILES", 3)
    with pytest.raises(HornbookError, match=message):
        send(tmp_path, files)
    assert not held(tmp_path)


def test_an_upload_that_is_cut_short_leaves_nothing(tmp_path):
    with pytest.raises(HornbookError, match="cut short"):
        uploads.receive(io.BytesIO(b'[["a.txt", 9]]\nabc'), tmp_path)
    assert not held(tmp_path)


def test_what_a_killed_server_left_is_removed_a_day_later(tmp_path):
    old, new = (tmp_path / "uploads" / f".hornbook-partial-{name}" for name in ("old", "new"))
    old.mkdir(parents=True)
    new.mkdir()
    os.utime(old, (0, 0))
    send(tmp_path, {"a.txt": b""})
    assert [old.exists(), new.exists()] == [False, True]


@settings(max_examples=25)
@given(name=st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "C:", "\0", " ", "猫", "\ud800"])).map("".join))
def test_any_name_is_refused_or_saved_among_the_uploads(tmp_path_factory, name):
    top = tmp_path_factory.mktemp("top")
    (top / "working").mkdir()
    try:
        send(top / "working", {name: b"x"})
    except HornbookError:
        assert not held(top)
    else:
        assert [path.startswith("working/uploads/") for path in held(top)] == [True]


def test_a_zip_with_an_endless_list_of_entries_is_refused_before_they_are_read(tmp_path, monkeypatch):
    archive = zipped({f"{number}.txt": b"" for number in range(100)})
    monkeypatch.setattr(uploads, "_LONGEST_LIST", 1000)
    monkeypatch.setattr(zipfile, "ZipInfo", None)
    with pytest.raises(HornbookError, match="more than"):
        send(tmp_path, {"a.zip": archive})
