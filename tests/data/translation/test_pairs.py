from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.data.translation.pairs import Direction, Pairs, one_line, read_pairs, read_sources
from hornbook.errors import HornbookError
from hornbook.tasks.common.settings import SplitSettings
from hornbook.tasks.translation.splitting import MOST_SOURCES_HELD_OUT, PairSplitter

pytestmark = pytest.mark.usefixtures("blank_plots")

ENGLISH = ['"Run," he said.', "Hi.", '"Wait, I am 7', "It is 5, or NA.", "Go home."]
CHINESE = ["“跑，”他说。", "嗨。", "等等，我7岁", "是5。", "回家。"]
ROWS = list(zip(ENGLISH, CHINESE, strict=True))
FRAME = pl.DataFrame({"id": range(5), "English": ENGLISH, "Chinese": CHINESE})


def save(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))
    return Path(path)


def tabbed(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def read(source, *sides, **options):
    pairs = read_pairs(source, Direction(*sides), **options)
    return list(zip(pairs.sources, pairs.targets, strict=True))


TABLES = {
    "bare.tsv": tabbed(ROWS),
    "credited.txt": tabbed([*row, f"CC-BY 2.0 Attribution: #{number}"] for number, row in enumerate(ROWS)),
    "credits first.tsv": tabbed([f"https://example.org/{number}", *row] for number, row in enumerate(ROWS)),
    "numbered.tsv": tabbed([str(n), english, str(n + 9), chinese] for n, (english, chinese) in enumerate(ROWS)),
    "titled.tsv": "My sentences\n\n" + tabbed([("en", "zh"), *ROWS[:2], (), *ROWS[2:]]).replace("\n", "\r\n"),
    "spreadsheet.tsv": FRAME.write_csv(separator="\t"),
    "headless.csv": FRAME.drop("id").write_csv(include_header=False),
    "semicolons.csv": FRAME.write_csv(separator=";"),
    "records.jsonl": FRAME.select(translation=pl.struct("English", "Chinese")).write_ndjson(),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_table_gives_the_same_pairs(name):
    save("data/_about.txt", "Where these came from.")
    assert read(save(f"data/{name}", TABLES[name], "utf-16")) == read("data") == ROWS
    sources = read_sources(Path("data", name), Direction())
    assert sources == ([*ENGLISH[:2], "", *ENGLISH[2:]] if name == "titled.tsv" else ENGLISH)  # it has a blank line


def test_pairs_in_memory():
    assert read(ROWS) == read((ENGLISH, CHINESE)) == read(FRAME) == ROWS
    assert read(ROWS[:2]) == ROWS[:2]


def test_either_setting_chooses_the_direction():
    turned, credited = [row[::-1] for row in ROWS], save("credited.txt", TABLES["credited.txt"])
    assert read(credited, "2") == read(credited, None, "1") == read(FRAME, "chinese") == read(FRAME, "3") == turned


@pytest.mark.parametrize("pattern", ["{part}.{side}", "{part}.en-zh.{side}", "{side}_{part}.txt", "{part}/{side}.txt"])
def test_aligned_files(pattern):
    for part, count in (("train", 5), ("dev", 2), ("test", 1)):
        for side, lines in (("en", ENGLISH), ("zh", CHINESE)):
            save("data/" + pattern.format(part=part, side=side), "\n".join(lines[:count]) + "\n" * count)
    save("data/README.md", "About them.")
    assert [read("data"), read("data", part="val")] == [ROWS, ROWS[:2]]
    named = "data/" + pattern.format(part="test", side="zh")
    assert [read(named), read(named, "en", "zh")] == [[ROWS[0][::-1]], ROWS[:1]]


def test_a_blank_line_takes_its_translation_with_it():
    save("my.en", "One\n\nTab\there\u2028too\nFour\n")
    pairs = read_pairs(save("my.de", "Eins\nZwei\nDrei\nVier\n"), Direction())
    assert (pairs.sources, pairs.targets) == (["Eins", "Drei", "Vier"], ["One", "Tab here too", "Four"])
    assert pairs.notes.skipped == {"one side is blank": ["line 2"]}


@pytest.mark.parametrize(
    ("files", "sides", "message"),
    [
        ({"my.de": "a\nb\nc", "my.en": "a\nb"}, (), "has 3 lines and my.en has 2"),
        ({"my.de": "a", "my.en": "a"}, ("fr",), "no side called 'fr'. Its sides are de, en"),
        ({"my.de": "a", "my.en": "a"}, ("de", "de"), "both 'de'"),
        ({"my.de": "a, b\nc"}, (), "one side only"),
        ({"my.tsv": "One.\nTwo."}, (), "one side only"),
        ({"a.tsv": "A.\tB.", "b.tsv": "A.\tB."}, (), "Name the file"),
        ({"my.tsv": ""}, (), "is empty"),
    ],
)
def test_mistakes_are_named(files, sides, message):
    for name, text in files.items():
        save(f"data/{name}", text)
    with pytest.raises(HornbookError, match=message):
        read("data", *sides)


def test_other_names_pass_only_after_training_and_where_the_source_is_plain():
    save("my.a", "A.")
    assert read(ROWS, "de", "en", False) == ROWS
    assert read(save("my.b", "B."), "de", "en", False) == [("B.", "A.")]
    for source, strict in ((ROWS, True), (save("bare.tsv", TABLES["bare.tsv"]), False)):
        with pytest.raises(HornbookError, match="no side called 'de'"):
            read(source, "de", "en", strict)


def test_a_list_of_words_has_a_header_only_if_it_is_asked_for():
    words = [("en", "zh"), ("cat", "猫"), ("dog", "狗")]
    assert read(save("words.tsv", tabbed(words))) == words
    assert read("words.tsv", "en") == words[1:]


@pytest.mark.parametrize(("sources", "held"), [(50, 10), (6 * MOST_SOURCES_HELD_OUT, MOST_SOURCES_HELD_OUT)])
def test_no_source_is_in_both_parts(sources, held):
    texts = [str(number) for number in range(sources)] * 2
    train, val = PairSplitter(SplitSettings(split="random"), 0).hold_out(Pairs(texts, texts, ("a", "b")))
    assert (len(train), len(val)) == (2 * (sources - held), 2 * held)
    assert not {*train.sources} & {*val.sources}


@given(st.text(st.characters()))
def test_any_text_becomes_one_line_that_can_be_saved(text):
    assert len(one_line(text).encode().decode().splitlines()) <= 1
