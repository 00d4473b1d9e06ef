import json
from pathlib import Path

import polars as pl
import pytest

from hornbook import HornbookError
from hornbook.data.language.preferences import Pair, read_preferences

PAIR = Pair(("你好",), "Hello", "Go away")
PLAIN = {"prompt": "你好", "chosen": "Hello", "rejected": "Go away"}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


WHOLE = {"chosen": [user("你好"), assistant("Hello")], "rejected": [user("你好"), assistant("Go away")]}


@pytest.mark.parametrize(
    "record",
    [
        PLAIN,
        WHOLE,
        PLAIN | WHOLE,
        {"Question": "你好", "Chosen": "Hello", "Rejected": "Go away"},
        {"instruction": "你好", "input": "", "output": "Hi", "chosen": "Hello", "rejected": "Go away"},
        {"prompt": [user("你好")], "chosen": [assistant("Hello")], "rejected": [assistant("Go away")]},
        {"conversations": [{"from": "human", "value": "你好"}], "chosen": assistant("Hello"), "rejected": "Go away"},
        {"chosen": "\n\nHuman: 你好\n\nAssistant: Hello", "rejected": "\n\nHuman: 你好\n\nAssistant: Go away"},
    ],
)
def test_each_layout_of_a_record_gives_the_same_pair(record):
    Path("pairs.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    assert read_preferences("pairs.jsonl").pairs == [PAIR] * 2


def test_tables_and_data_in_memory_give_the_same_pair():
    Path("pairs.csv").write_text("id,rejected,prompt,chosen\n1,Go away,你好,Hello\n", "utf-8")
    Path("pairs.tsv").write_text("prompt\tchosen\trejected\n你好\tHello\tGo away\n", "utf-8")
    pl.DataFrame([WHOLE]).write_parquet("pairs.parquet")
    for source in ("pairs.csv", "pairs.tsv", "pairs.parquet", pl.DataFrame([PLAIN]), [("你好", "Hello", "Go away")]):
        assert read_preferences(source).pairs == [PAIR]


def test_records_that_state_no_preference_are_skipped_and_listed():
    other_prompt = WHOLE | {"rejected": [user("Hi"), assistant("Go away")]}
    data = read_preferences([*[PLAIN] * 3, PLAIN | {"rejected": "Hello"}, PLAIN | {"chosen": None}, other_prompt])
    assert len(data) == 3
    assert data.notes.skipped == {
        "the same answer twice": ["item 4"],
        "no chosen or no rejected answer": ["item 5"],
        "answers to two different prompts": ["item 6"],
    }


def test_plain_conversations_are_refused_with_the_names_that_are_needed():
    with pytest.raises(HornbookError, match='"prompt", "chosen" and "rejected"'):
        read_preferences([{"prompt": "Hi", "reply": "Hello"}])
