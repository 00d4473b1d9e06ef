"""Ordinary input, and what it must give, through the command of every symbolic system."""

import io
import re
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from hornbook.errors import GaveUp

FOLDER = Path("数据 集")
REMARK = "这是老师在课堂上给我们出的一道练习题，请大家认真完成。"
DOMAIN = """(define (domain 灯) (:predicates (亮 ?x) (有电))
  (:action 打开 :parameters (?x) :precondition (有电) :effect (亮 ?x)))"""
PROBLEM = "(define (problem 晚上) (:domain 灯) (:objects 台灯) (:init (有电)) (:goal (亮 台灯)))"
RULES = """note "请注意"
goal 下雨
parameter 下雨: yes or no
parameter 乌云: yes or no ask "天上有乌云吗？"
rule 1: if 乌云 is yes then 下雨 is yes (0.8)"""
ANIMALS = (
    "# 熊猫\n熊猫爱吃竹子，住在四川的山里。\n# 老虎\n老虎是凶猛的动物，住在森林里。\n# 鲸鱼\n鲸鱼很大，住在海洋里。"
)


class Case(NamedTuple):
    arguments: list
    """`{}` is the file."""
    text: str
    comment: str
    answer: str
    typed: str = ""


CASES = {
    "domain": Case(["plan", "{}", "problem.pddl"], DOMAIN, "; {}", "(打开 台灯)"),
    "problem": Case(["plan", "domain.pddl", "{}"], PROBLEM, "; {}", "(打开 台灯)"),
    "wang": Case(["prove", "{}"], "下雨 -> 地湿\n下雨\nprove 地湿", "# {}", "Theorem"),
    "tptp": Case(["prove", "{}"], "fof(a, axiom, '下雨').\nfof(b, conjecture, '下雨').", "% {}", "Theorem"),
    "logic-theorist": Case(["prove", "{}", "--method=logic-theorist"], "prove 下雨 -> 下雨", "# {}", "Theorem"),
    "wu": Case(["prove", "{}"], "points 甲, 乙\n丙 = midpoint(甲, 乙)\nprove collinear(甲, 乙, 丙)", "# {}", "Theorem"),
    "prolog": Case(["query", "{}", "父亲(X, 小王)"], "父亲('老王', 小王).", "% {}", "X = 老王"),
    "life": Case(["life", "{}", "--steps=4"], "x = 3, y = 3\nbob$2bo$\n3o!", "#C {}", "population 5"),
    "facts": Case(["ask", "企鹅会飞吗？", "--facts", "{}"], "企鹅是鸟\n鸟会飞", "# {}", "yes\n  企鹅是鸟"),
    "documents": Case(["ask", "哪种动物爱吃竹子？", "--threshold=0", "--docs", "{}"], ANIMALS, "{}", "From 熊猫"),
    "rules": Case(["consult", "{}"], RULES, "# {}", "下雨: yes (0.8)", "yes\n"),
    "answers": Case(["consult", "rules.txt", "--answers", "{}"], "乌云：是", "# {}", "下雨: yes (0.8)"),
    "chemistry": Case(["dendral", "C2H6O", "--rules", "{}"], "forbid 醚: C-O-C", "# {}", "CCO\n"),
    "spectrum": Case(["dendral", "C5H10O", "{}"], "Num Peaks: 3\n29 70\n57 99\n86 20", "Name: {}", "CCC(=O)CC should"),
    "dictionary": Case(["translate", "voda", "--rules", "{}"], "voda | 水", "# {}", "水"),
    "sentences": Case(["translate", "{}"], "Benzin poluchayut iz nefti.", "{}", "Gasoline"),
    "script": Case(["chat", "eliza", "--script", "{}"], "(你好)\n(NONE ((0) (请继续)))", "; {}", "请继续", "so\n"),
    "world": Case(["chat", "shrdlu", "--world", "{}"], "红 block，蓝 pyramid", "# {}", "蓝 pyramid", "what is clear\n"),
    "moves": Case(["analyse", "tic-tac-toe", "{}"], "A1 B1 A2 B2", "# {}", "A3"),
    "epd": Case(
        ["analyse", "chess", "{}", "--player=minimax:depth=1"],
        'k7/8/K7/8/8/8/8/7R w - - bm Rh8#; id "杀棋";',
        "# {}",
        "杀棋  Rh8#",
    ),
    "sgf": Case(["play", "go-5x5", "random", "random", "--start", "{}"], "(;SZ[5]\n;B[aa])", "{}", "\nA5 "),
}
SAVED_AS = {
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "GBK": lambda text: text.encode("gbk"),
}


@pytest.fixture
def command(cli, monkeypatch):
    """Runs a command line that has only now started, with some text piped to it."""

    def call(*arguments, typed=""):
        raw = typed.encode() if isinstance(typed, str) else typed
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw), "utf-8"))
        monkeypatch.setattr("hornbook.cli.commands.planning.STARTED", time.perf_counter())
        return cli(*arguments)

    monkeypatch.setattr("hornbook.verbs.ask_documents.GENERATED_CLUES", 60)
    for name, text in {"domain.pddl": DOMAIN, "problem.pddl": PROBLEM, "rules.txt": RULES}.items():
        Path(name).write_text(text, "utf-8")
    FOLDER.mkdir()
    return call


@pytest.fixture
def given(command):
    """Runs a case's command on a file with this content, or with None on a file that is not there."""

    def call(name, content, *options, path=FOLDER / "题 目.txt"):
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = (path if word == "{}" else word for word in CASES[name].arguments)
        return command(*arguments, *options, typed=CASES[name].typed)

    return call


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_the_same_result_however_it_was_saved(given, name):
    case = CASES[name]
    text = f"{case.comment.format(REMARK)}\n\n{case.text}\n\n"
    clean = given(name, text)
    assert case.answer in clean.out, clean.err
    for form, saved in SAVED_AS.items():
        assert given(name, saved(text)) == clean, form
        assert [path.read_bytes() for path in FOLDER.iterdir()] == [saved(text)]


@pytest.mark.parametrize("name", CASES)
def test_a_missing_or_binary_file_is_named(given, name):
    assert "题 目.txt: no such file" in given(name, None).error
    assert "题 目.txt" in given(name, b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4).error


@pytest.mark.parametrize("name", CASES)
def test_a_file_may_be_named_from_the_home_folder(given, name, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(FOLDER.resolve()))
    (FOLDER / "mine.txt").write_text(CASES[name].text, "utf-8")
    assert CASES[name].answer in given(name, None, path="~/mine.txt").out


@pytest.mark.parametrize("name", CASES)
def test_an_encoding_is_obeyed_or_refused(given, name):
    assert "Unknown encoding 'gkb'" in given(name, CASES[name].text, "--encoding=gkb").error


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("text", ["", " \n\n"], ids=["empty", "blank"])
def test_an_empty_file_is_named_unless_it_has_a_meaning(given, name, text):
    meanings = {"answers": "taken as unknown: 乌云", "sentences": "\n"}
    if name in meanings:
        assert meanings[name] in given(name, text).out
    else:
        assert ("no predicate 父亲/2" if name == "prolog" else "题 目.txt") in given(name, text).error


EXAMPLES = [
    ["plan"],
    ["prove", "socrates"],
    ["query", "family", "parent(wen, X)"],
    ["life", "gun"],
    ["ask", "Can Pip fly?", "--facts", "animals"],
    ["consult", "training"],
    ["dendral", "C2H6O", "--rules", "aliphatic"],
    ["translate", "--rules", "russian"],
    ["chat", "eliza", "--script", "english"],
    ["chat", "shrdlu"],
]


@pytest.mark.parametrize("arguments", EXAMPLES, ids=lambda arguments: " ".join(arguments[:2]))
def test_an_example_is_not_upset_by_a_folder_of_its_name_or_by_an_encoding(command, arguments):
    expected = command(*arguments)
    assert expected.status == 0
    for word in filter(str.isalpha, arguments):
        Path(word).mkdir()
    assert command(*arguments, "--encoding=utf-16") == expected


MARKUP = "[red]<script>$x$\x1b[2J"
SHOWN = r"[red]<script>$x$\x1b[2J"


@pytest.mark.parametrize(
    ("name", "old", "options"),
    [
        ("problem", "台灯", []),
        ("domain", "打开", []),
        ("tptp", "下雨", []),
        ("prolog", "老王", ["--trace"]),
        ("documents", "四川", []),
        ("rules", "请注意", []),
        ("rules", "天上", []),
        ("dictionary", "水", ["--trace"]),
        ("script", "请继续", ["--trace"]),
        ("epd", "杀棋", []),
    ],
)
def test_users_text_is_shown_as_typed_and_cannot_drive_the_terminal(given, name, old, options):
    result = given(name, CASES[name].text.replace(old, MARKUP), "--encoding=utf-8", *options)
    assert result.status == 0
    assert SHOWN.lower() in (result.out + result.err).lower()
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize("name", CASES)
def test_nor_can_a_mistake_or_a_file_name(given, name):
    result = given(name, f"{MARKUP}\n{CASES[name].text}", "--encoding=utf-8", path=FOLDER / "[red].txt")
    assert result.status == 0 or "[red]" in result.error
    assert "\x1b" not in result.out + result.err
    assert r"[red]\x1b[2J.txt" in given(name, None, path="[red]\x1b[2J.txt").error


@pytest.mark.parametrize(
    "arguments",
    [
        ["plan"],
        ["prove", "group"],
        ["prove", "principia", "--method=logic-theorist"],
        ["prove", "simson"],
        ["query", "queens", "queens(8, Rows)"],
        ["ask", "Can Pip fly?"],
        ["dendral", "C8H18O"],
        ["life"],
    ],
    ids=lambda arguments: " ".join(arguments[:2]),
)
def test_a_search_that_runs_out_of_time_says_that_it_gave_up(command, arguments):
    result = command(*arguments, "--time=0.000001s")
    assert result.status == GaveUp.exit_status == 0
    assert re.search("(?i)gave ?up", result.out + result.err)
    assert "--time" in result.out + result.err
    assert not re.search("unsolvable|CounterSatisfiable|(?m:^(false|no|unknown)$)", result.out)
    fields = command(*arguments, "--time=0.000001s", "--json").json
    assert re.fullmatch("(?i)gave.?up", fields.get("status") or fields["answer"])
    assert "Write it like 90s" in command(*arguments, "--time=soon").error


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("domain", DOMAIN.replace(":effect (亮 ?x)", ":effect (oneof (有电) (亮 ?x))"), "uncertain effects"),
        ("problem", PROBLEM.replace("(:goal (亮 台灯))", "\n(:goal (preference p (亮 台灯)))"), "preferences"),
        ("tptp", "fof(a, axiom, p).\ntff(b, conjecture, p).", "typed language"),
        ("logic-theorist", "\nprove forall x. p(x)", "only letters and connectives"),
        ("wu", "points A, B, C\nprove between(A, B, C)", "Unknown word 'between'"),
        ("prolog", "a.\n:- shell(ls).", "no commands"),
        ("life", "#N torus\nx = 3, y = 1, rule = B3/S23:T9,9\n3o!", "bounded grid"),
        ("chemistry", "\nforbid ring: C1CC1", "cannot stand there"),
        ("sgf", "\n(;SZ[5];B[aa];AW[bb])", "stones are added"),
    ],
    ids=lambda value: value if value in CASES else "",
)
def test_what_is_not_implemented_is_refused_with_its_line(given, name, text, message):
    assert re.search(f"题 目.txt, .*line 2: .*{message}", given(name, text).error)


@pytest.mark.parametrize(
    ("name", "opening", "repeated", "limit"),
    [
        ("domain", "", "(", "200 levels"),
        ("problem", "", "(", "200 levels"),
        ("wang", "", "(", "200 levels"),
        ("tptp", "fof(a, axiom, ", "~", "200 levels"),
        ("wu", "points A, B\nprove ", "(", "200 levels"),
        ("prolog", "", "f(", "200 levels"),
        ("rules", "rule 1: if ", "(", "200 levels"),
        ("script", "", "(", "200 levels"),
        ("facts", "a cat is ", "very ", "200 words"),
        ("world", "", "red block\n", "30 things"),
        ("life", "", "9", "100 digits"),
    ],
)
def test_a_limit_is_stated(given, name, opening, repeated, limit):
    assert limit in given(name, opening + repeated * 100_000).error


@pytest.mark.parametrize(
    ("arguments", "typed", "answer"),
    [
        (["consult", "rules.txt"], "是", "下雨: yes"),
        (["chat", "shrdlu"], "grasp the blue block", "OK."),
        (["play", "tic-tac-toe", "human", "random"], "b2", "\nB2 "),
        (["serve", "chess"], "uci", "uciok"),
        (["serve", "go"], "protocol_version", "= 2"),
    ],
    ids=["consult", "chat", "play", "uci", "gtp"],
)
def test_piped_lines_may_come_from_windows_or_be_no_text_or_none(command, arguments, typed, answer):
    assert answer in command(*arguments, typed=f"\ufeff{typed}\r\n").out
    assert command(*arguments).status == 0
    garbled = command(*arguments, typed=b"\xff\xfe\x1b[2J\n")
    assert garbled.status == (2 if arguments[0] in ("consult", "chat") else 0)
    assert "\x1b" not in garbled.out + garbled.err


def test_a_plan_is_never_written_over_its_problem(command):
    assert "another --out" in command("plan", "domain.pddl", "problem.pddl", "--out", "./problem.pddl").error
    assert Path("problem.pddl").read_text("utf-8") == PROBLEM


def test_a_slip_among_many_objects_gets_a_suggestion(given):
    lamps = " ".join(f"lamp{number}" for number in range(1500))
    problem = PROBLEM.replace("台灯", lamps + " candle", 1).replace("台灯", "candel")
    assert "Did you mean 'candle'" in given("problem", problem).error


def test_a_dictionary_from_a_spreadsheet_may_have_empty_cells(given):
    assert given("dictionary", "vod-\twater\t\t\t\r\n-a\t\t\t\t\r\n\t\t\t\t\r\n").out == "Water\n"
