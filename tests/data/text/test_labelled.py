import json
from pathlib import Path

import pandas as pd
import pytest

from hornbook.data.notes import Notes
from hornbook.data.text.labelled import read_texts
from hornbook.data.text.splitting import split, usual_tokens
from hornbook.data.text.texts import Layout
from hornbook.data.text.unlabelled import read_unlabelled
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.errors import HornbookError

ROWS = [("007", '"Dull", she said of it'), ("NA", "这家店的菜很好吃，下次还来"), ("007", "not my cup of tea")]
ROWS += [("NA", "a joy from start to end")]
LABELS, TEXTS = map(list, zip(*ROWS, strict=True))


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def lines(form):
    return "".join(form(label, text) + "\n" for label, text in ROWS)


FILES = {
    "a.csv": "label,review\n" + lines(lambda label, text: f"{label},{quoted(text)}"),
    "b.csv": "Reviews\n\ntext;mood\n" + lines(lambda label, text: f"{quoted(text)};{label}"),
    "c.tsv": lines("{}\t{}".format),
    "d.txt": lines("{1}\t{0}".format),
    "e.train": lines("{} {}\n".format),
    "f.txt": lines("__label__{} {}".format),
    "g.txt": lines("{1}\t__label__{0}".format),
    "h.jsonl": lines(lambda label, text: json.dumps({"id": text[:3], "body": text, "topic": label})),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_examples(name, encoding):
    Path(name).write_text(FILES[name], encoding=encoding, newline="\r\n")
    read = read_texts(name)
    assert (read.texts, read.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize(
    "source", [(TEXTS, LABELS), ROWS, pd.DataFrame({"n": [1, 2, 3, 4], "t": TEXTS, "label": LABELS})], ids=type
)
def test_data_in_memory(source):
    read = read_texts(source)
    assert (read.texts, read.labels) == (TEXTS, LABELS)


def test_class_folders_account_for_what_they_leave_out():
    for number, (label, text) in enumerate([*ROWS, ("NA", " "), ("__MACOSX", "junk")]):
        Path("archive/mail", label).mkdir(parents=True, exist_ok=True)
        Path("archive/mail", label, f"{number}.txt").write_text(text, encoding="utf-8")
    Path("archive/mail/README").write_text("about")
    read = read_texts("archive")
    assert sorted(zip(read.labels, read.texts, strict=True)) == sorted(ROWS)
    assert read.notes.skipped == {"not in a class's folder": ["README"], "no text": [str(Path("NA/4.txt"))]}


def test_named_columns_are_joined_and_a_row_with_no_label_is_listed():
    Path("a.csv").write_text("title,body,stars,kind\nHi,one two,5,a\nYo,,1,b\nOh,three,2,\n")
    read = read_texts("a.csv", layout=Layout(["title+body"], "kind"))
    assert (read.texts, read.notes.skipped) == (["Hi\none two", "Yo"], {"no label": ["line 4"]})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "".join(f"word{n} and so on\n" for n in range(50)), "has no labels"),
        ("a.txt", " \n", "is empty"),
        ("a.csv", "x,label\n1,0\n2,1\n", "no column of text"),
        ("a.csv", "text,a,b\n" + "so it goes,x,p\nand on it went,y,q\n" * 2, "--target"),
    ],
)
def test_refusals_name_the_cause(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(HornbookError, match=message):
        read_texts(name)


@pytest.mark.parametrize("tokens", ["word", "char"])
def test_chinese_is_the_same_spaced_or_not(tokens):
    assert split("我 不 喜欢", tokens) == split("我不喜欢", tokens) != split("我喜欢", tokens)


def test_marks_are_set_apart_from_words():
    assert split("Good!! हिन्दी，ＯＫ😀", "word") == ["Good", "!", "!", "हिन्दी", ",", "OK", "😀"]
    assert " ".join(WordSplitter().split("She doesn't pay $3.50, it's U.S. law...")) == (
        "She does n't pay $ 3.50 , it 's U.S. law ..."
    )
    assert (usual_tokens(TEXTS[1:2]), usual_tokens(TEXTS)) == ("char", "word")


@pytest.mark.parametrize("form", ["{1}\t{0}", "{0}\t{1}", "{0},{1}", "{0} {1}"])
def test_no_label_is_read_as_text_when_predicting(form):
    Path("a.txt").write_text(lines(form.format) * 3 + form.format("new", "a class of its own"), "utf-8")
    read = read_unlabelled(Path("a.txt"), None, Layout(), LABELS, Notes())
    assert [text for _, text in read] == [*TEXTS * 3, "a class of its own"]


def test_two_columns_are_both_read_or_refused():
    Path("a.tsv").write_text("It rains.\tThe street is wet.\t1\nIt is dry.\tThe street is wet.\t0\n" * 2)
    read = read_texts("a.tsv", layout=Layout(["1+2"]))
    assert (read.texts[0], read.layout.text) == ("It rains.\nThe street is wet.", ["1", "2"])
    Path("b.csv").write_text("title\nIt rains.\n")
    with pytest.raises(HornbookError, match="body"):
        read_unlabelled(Path("b.csv"), None, Layout(["title", "body"]), ["0", "1"], Notes())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "__label__a __label__b one two\n__label__a three four\n__label__b five six\n"),
        ("a.csv", "label,text\n__label__a __label__b,one two\n__label__a,three four\n__label__b,five six\n"),
        ("a.tsv", "label\ttext\nb|a\tone two\na\tthree four\nb\tfive six\n"),
        ("a.txt", "a;b one two\na three four\nb five six\n"),
        ("a.csv", "id,text,a,b\n1,one two,1,yes\n2,three four,1,no\n3,five six,0,yes\n"),
    ],
)
def test_a_text_may_have_several_labels_which_are_not_read_as_text(name, content):
    Path(name).write_text(content)
    read = read_texts(name)
    assert read.labels == [("a", "b"), ("a",), ("b",)]
    unlabelled = read_unlabelled(Path(name), None, read.layout, ["a", "b"], Notes())
    assert [text.strip() for _, text in unlabelled] == read.texts == ["one two", "three four", "five six"]


def test_a_list_of_one_label_is_that_label():
    records = [{"text": text, "label": [label]} for label, text in ROWS] + [{"text": "none yet", "label": []}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    read = read_texts("a.jsonl")
    assert (read.labels, read.notes.skipped) == (LABELS, {"no label": ["line 5"]})
