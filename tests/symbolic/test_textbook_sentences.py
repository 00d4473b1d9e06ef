"""Ordinary sentences of the kinds in textbooks' exercises, and sentences that must be refused and not misread.

Each file in textbook/ has two lists. The grammars were widened on the first, and the second was then measured.
"""

import re
from pathlib import Path

import pytest

from hornbook.verbs.chat import chat


def sentences(system):
    """The rows that must work. A row that begins with ! is one that the system does not yet get right."""
    lines = (Path(__file__).with_name("textbook") / f"{system}.txt").read_text("utf-8").splitlines()
    return [[cell.strip() for cell in line.split(" | ")] for line in lines if line[0] not in "#[!"]


def last_reply(said):
    robot = chat("shrdlu")
    return [robot.respond(line) for line in re.split("[;；]", said)][-1]


@pytest.mark.parametrize(("said", "reply"), sentences("shrdlu"))
def test_shrdlu(said, reply):
    assert last_reply(said) == reply


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("拿起棱锥", "你指的是哪个棱锥：(1) 绿色棱锥、(2) 红色棱锥还是(3) 蓝色棱锥？"),
        ("拿起棱锥；2；你拿着什么", "红色棱锥。"),
        ("拿起棱锥；绿色的那个；你拿着什么", "绿色棱锥。"),
        ("拿起棱锥；第三个；你拿着什么", "蓝色棱锥。"),
        ("把蓝色积木叫做小蓝，然后拿起小蓝；what are you holding?", "小蓝."),
        ("积木都在桌子上吗", "不是。"),
        ("哪些积木上面没有东西", "小绿色积木和蓝色积木。"),
        ("拿起蓝色积木；你拿起了红色棱锥吗", "没有。"),
        ("拿起大红色积木；你是怎么做的", "做法是把小绿色积木放在桌子上，然后拿起大红色积木。"),
    ],
)
def test_shrdlu_converses_in_chinese(said, reply):
    assert last_reply(said) == reply


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ("不要拿起蓝色积木", "“要”"),
        ("别拿起蓝色积木", "“别”"),
        ("明天拿起蓝色积木", "“明天”"),
        ("拿起蓝色积木香蕉", "“香蕉”"),
        ("大多数积木在桌子上吗", "“多数”"),
        ("蓝色积木刚才在哪里", "“刚才”"),
        ("蓝色积木不在桌子上吗", "“不”"),
        ("蓝色积木在桌子上", "没有说完"),
        ("蓝色积木比盒子红吗", "“红色”"),
        ("把蓝色积木放进盒子旁边", "上面或里面"),
        ("Did the box contain a pyramid?", '"did"'),
        ("Can every block support a pyramid?", '"can"'),
        ("Never pick up the blue block", '"never"'),
    ],
)
def test_shrdlu_refuses_what_it_does_not_wholly_understand(said, named):
    robot = chat("shrdlu")
    before = robot.picture()
    assert named in robot.respond(said)
    assert robot.picture() == before
