import io
from pathlib import Path

import pytest


@pytest.fixture
def chat(cli, monkeypatch):
    def call(piped, *arguments):
        raw = piped.encode() if isinstance(piped, str) else piped
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw), "ascii"))
        return cli("chat", *arguments)

    return call


def test_each_piped_line_gets_one_line_back(chat):
    lines = chat(
        "\ufeffpick up the blue block\r\n\r\nwhat are you holding?\r\nquit\r\nhello", "shrdlu"
    ).out.splitlines()
    assert lines[1:] == ["OK.", "The blue block."]


@pytest.mark.parametrize("partner", ["eliza", "shrdlu"])
def test_a_conversation_ends_at_the_chinese_word_for_quit(chat, partner):
    turns = chat("你好\n退出。\n你好", partner, "--json").json["turns"]
    assert [turn["input"] for turn in turns] == ["你好"]


def test_json_has_each_turn_with_its_trace(chat):
    (turn,) = chat("pick up the big red block", "shrdlu", "--json").json["turns"]
    assert (turn["input"], turn["reply"]) == ("pick up the big red block", "OK.")
    assert "move: put the small green block on the table, to clear off the big red block" in turn["trace"]


def test_the_world_is_drawn_only_when_it_changes(chat):
    Path("world.txt").write_text("small red block, small blue pyramid")
    out = chat("where is the pyramid\ngrasp it", "shrdlu", "--world", "world.txt", "--draw").out
    assert out.count("╱ blue ╲") == out.count("════════\n") == 2


def test_eliza_follows_a_script_and_shows_why(chat):
    Path("script.txt").write_text("(HELLO) START (TEA ((0 TEA 0) (WHY TEA))) (NONE ((0) (GO ON))) ()")
    lines = chat("I like tea\nyes", "eliza", "--script", "script.txt", "--trace").out.splitlines()
    assert [line for line in lines if not line.startswith("  | ")] == ["HELLO", "WHY TEA", "GO ON"]
    assert "  | keywords: TEA" in lines


def test_piped_text_in_another_encoding(chat):
    piped = "我很难过".encode("gbk")
    assert "--encoding" in chat(piped, "eliza", "--json").error
    result = chat(piped, "eliza", "--script", "chinese", "--encoding", "gbk", "--json").json
    assert result["turns"][0]["input"] == "我很难过"


def test_options_are_obeyed_or_refused(chat):
    assert "Did you mean 'shrdlu'" in chat("", "shrldu").error
    assert "shrdlu takes --world, not --script" in chat("", "shrdlu", "--script", "x").error
    assert "--draw is for shrdlu" in chat("", "eliza", "--draw").error
    assert "no such file" in chat("", "shrdlu", "--world", "x").error
