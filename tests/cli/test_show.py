from pathlib import Path

import pytest

import hornbook
from hornbook.lessons import course


def test_with_no_concept_the_course_is_listed(cli):
    names = [concept.name for concept in course.concepts()]
    assert [concept["name"] for concept in cli("show", "--json").json["concepts"]] == names
    assert all(name in cli("show").out for name in names)


def test_json_has_the_steps_and_the_result_under_the_same_keys_in_chinese(cli):
    english = cli("show", "entropy", "--set", "p=1 1", "--json").json
    chinese = cli("--lang", "zh", "show", "ＫＬ 散度", "--set", "P=1 1", "--json").json
    assert english["result"] == chinese["result"]
    assert english["result"]["entropy"] == 1
    assert [step["title"] for step in (english["steps"][1], chinese["steps"][1])] == ["Entropy", "熵"]


@pytest.mark.parametrize("variables", [{"LANGUAGE": "zh_CN:en"}, {"LANGUAGE": "", "LC_ALL": "zh_TW.UTF-8"}])
def test_the_locale_chooses_the_language_unless_it_is_given(cli, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert "交叉熵" in cli("show", "entropy").out
    assert "交叉熵" not in cli("show", "entropy", "--lang=en").out


def test_an_exercise_keeps_its_answer_apart(cli):
    quiz = ("show", "entropy", "--quiz", "--seed", 3)
    worked = cli(*quiz, "--json").json["answer"]["steps"][1]["formulas"][1]["text"]
    assert worked not in cli(*quiz).out
    assert worked in cli(*quiz, "--answer").out
    assert cli(*quiz, "--out", "quiz.html").status == 0
    assert "<details>" in Path("quiz.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("entrpy", "Did you mean 'entropy'"),
        ("zzz", "lists them"),
        ("entropy --set r=1", "Unknown input 'r'"),
        ("entropy --out page.pdf", ".html"),
        ("entropy --quiz --set p=1,1", "draws its own"),
        ("entropy --answer", "needs --quiz"),
        ("entropy --seed 1", "no random choice"),
        ("entropy --quiz --seed -1", "from 0"),
        ("entropy --lang fr", "en or zh"),
        ("--quiz", "Name a concept"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, message):
    assert message in cli("show", *arguments.split()).error


def test_a_notebook_gets_the_page_in_a_frame_and_in_its_own_language():
    frame = hornbook.show("attention", lang="zh")._repr_html_()
    assert frame.startswith('<iframe sandbox="allow-scripts" srcdoc="&lt;!doctype html')
    assert "下一步" in frame
