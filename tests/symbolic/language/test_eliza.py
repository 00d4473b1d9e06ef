import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.errors import HornbookError
from hornbook.symbolic.language.eliza import Eliza, decompose, slip_hash
from hornbook.symbolic.language.eliza_script import parse_script
from hornbook.symbolic.language.eliza_text import fast_decompose

SCRIPT = """(WELCOME) START
(NONE ((0) (GO ON)))
(ME = YOU) (AM = ARE) (CAT DLIST(/ PET)) (DOG DLIST (/NOUN PET))
(MEMORY MY (0 YOUR 0 = YOU SAID YOUR 3))
(MY = YOUR 2 ((0 YOUR (/PET) 0) (A 3 THAT 4)) ((0) (NEWKEY)))
(I = YOU ((0 YOU ARE 0) (WHY 4) (SINCE WHEN 4) (=RAIN)) ((0 YOU (*SEE HEAR) 2) (JUST 4)))
(I'M = YOU'RE ((0 YOU'RE 0) (PRE (YOU ARE 3) (= I))))
(RAIN 5 ((0) (WET)))
(SNOW 5 (=RAIN))
()"""


def replies(*lines, script=SCRIPT):
    eliza = Eliza(parse_script(script))
    return [eliza.respond(line) for line in lines]


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("I am in the rain", "WET"),
        ("snow", "WET"),
        ("Well, my dog bit me. Then rain came", "A DOG THAT BIT YOU"),
        ("I am late but rain", "WHY LATE"),
        ("I’m 3.5 hours late!", "WHY 3.5 HOURS LATE"),
        ("I am on my way", "WHY ON YOUR WAY"),
        ("I hear two words", "JUST TWO WORDS"),
        ("I hear three whole words", "GO ON"),
        ("", "GO ON"),
    ],
)
def test_one_reply(line, reply):
    assert replies(line) == [reply]


def test_replies_are_used_in_turn():
    assert replies(*["I am here"] * 4) == ["WHY HERE", "SINCE WHEN HERE", "WET", "WHY HERE"]


def test_a_memory_returns_once_and_only_on_its_turn():
    assert replies("my car broke", *["so"] * 6)[1:] == ["GO ON", "YOU SAID YOUR CAR BROKE", *["GO ON"] * 4]


def test_the_hash_is_the_one_in_the_paper():
    assert slip_hash("ALWAYS", 7) == 14


def test_the_trace_names_the_rule_and_the_parts():
    eliza = Eliza(parse_script(SCRIPT))
    eliza.respond("so I am here")
    assert eliza.trace[-1] == "I, line 6: (0 YOU ARE 0) fits as 1[so] 2[YOU] 3[ARE] 4[here], giving WHY 4"


@given(st.lists(st.sampled_from([0, 0, 1, 2, "A", "B", "AB"]), max_size=6), st.text("ABC", max_size=8))
def test_decomposition_agrees_with_a_lazy_regular_expression(pattern, words):
    regex = "".join(f"([{e}])" if isinstance(e, str) else f"(.{{{e}}})" if e else "(.*?)" for e in pattern)
    expected = re.fullmatch(regex, words)
    elements = [frozenset(e) if isinstance(e, str) else e for e in pattern]
    assert decompose(elements, words) == (list(expected.groups()) if expected else None)
    assert fast_decompose(elements, words) == decompose(elements, words)


def test_many_wildcards_on_a_long_line_do_not_explode():
    assert fast_decompose([0, frozenset("A")] * 10 + [frozenset("B")], "A" * 5000) is None


def test_the_built_in_scripts():
    assert Eliza.load().respond("I can't finish my proof") == "Your proof. How do you feel about that?"
    assert Eliza.load("english").respond("I'm so tired.") == "When did you start to feel tired?"
    assert Eliza.load("chinese").respond("唉，我想学好Python。") == "要学好Python，第一步是什么？"
    assert Eliza.load("chinese").respond("我 很 不开心") == "你是从什么时候开始觉得不开心的？"


@cache
def built_in_script(name):
    return Eliza.load(name, "utf-8").script


@pytest.mark.parametrize("name", ["english", "chinese"])
@given(data=st.data())
def test_a_built_in_script_always_replies(name, data):
    eliza = Eliza(built_in_script(name))
    words = st.lists(st.sampled_from(sorted(eliza.script.vocabulary)) | st.text(max_size=3), max_size=6)
    assert all(eliza.respond(" ".join(data.draw(words))) for _ in range(5))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("(A ((0) (SAY 2)))", "line 2: the pattern has parts 1 to 1"),
        ("(A (=B))", "line 2: B is not a keyword"),
        ("(A ((0 (/TAG)) (X)))", "line 2: no word has the tag TAG"),
        ("(A ((0 (X Y)) (X)))", "line 2: a list in a pattern"),
        ("(A (0) (X))", "line 2: expected a pattern and replies"),
        ("(A ((0) (X))", "line 2: this '\\(' is never closed"),
        ("(MEMORY A (0 A 0))", "line 2: a memory is written"),
        ("(NONE ((0) (Y)))", "line 2: NONE already has rules"),
        ("(A (=B)) (B (=A))", "line 2: the links through . never end"),
        ("(A ((0) (PRE (1 1) (=A))))", "line 2: the links through A never end"),
    ],
)
def test_a_mistake_names_its_line(rule, message):
    with pytest.raises(HornbookError, match=message):
        replies("a", script=f"(HI) (NONE ((0) (X)))\n{rule}")


def test_a_missing_script_lists_the_built_in_ones():
    with pytest.raises(HornbookError, match="chinese, english"):
        Eliza.load("french")
