"""What every lesson must do. A lesson that trains has these checks in its chapter's tests, where it is run once."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbook
from hornbook.lessons import course, inputs

BY_HAND = [concept.name for concept in course.concepts() if not concept.trains]
WITH_EXERCISE = [name for name in BY_HAND if hasattr(course.module_of(course.find(name)), "exercise")]
ODD_VALUES = [
    "",
    "0",
    "1",
    "-1",
    "2",
    "7",
    "0.5",
    "1e6",
    "1e-12",
    "nan",
    "x",
    "0 0",
    "1 1 1",
    "0 0 0 0",
    "1; 2",
    "0 0; 0 0",
]
ODD_VALUES += ["1 2; 1 2; 1 2", "1e6 -1e6; -1e6 1e6", "1 2 3; 4 5", "true", "a a a", "猫 坐", "<b>}$\\x{0}\x1b"]


def test_names_lead_to_one_concept_each():
    names = [course.spelling(name) for each in course.concepts() for name in {each.name, *each.aliases}]
    assert sorted(names) == sorted(set(names))
    assert all(not concept.aliases[0].isascii() for concept in course.concepts())


@pytest.mark.parametrize("name", BY_HAND)
def test_the_default_is_the_same_lesson_in_both_languages(name, check_lesson):
    english, chinese = hornbook.show(name), hornbook.show(name, lang="zh")
    check_lesson(chinese)
    assert english.to_dict()["result"] == chinese.to_dict()["result"]
    assert [step.title for step in english.steps] != [step.title for step in chinese.steps]


def test_lessons_on_given_numbers_import_nothing_slow():
    program = f"""
import json, sys, hornbook
found = {{}}
for name in {BY_HAND!r}:
    hornbook.show(name).text()
    for module in {{"torch", "sklearn", "matplotlib", "scipy", "numba", "polars"}} & sys.modules.keys():
        found.setdefault(module, name)
print(json.dumps(found))"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", program])) == {}


@pytest.mark.parametrize("name", WITH_EXERCISE)
def test_exercises_are_fresh_and_repeat_with_their_seed(name):
    quizzes = [hornbook.show(name, quiz=True, seed=seed).to_dict() for seed in range(6)]
    assert len({quiz["question"] for quiz in quizzes}) >= 5
    again = hornbook.show(name, quiz=True, seed=0, lang="zh").to_dict()
    assert (again["inputs"], again["answer"]["result"]) == (quizzes[0]["inputs"], quizzes[0]["answer"]["result"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", BY_HAND)
@settings(max_examples=25)
@given(data=st.data())
@pytest.mark.slow
def test_odd_inputs_get_a_lesson_or_a_message(name, data):
    accepted = sorted(inputs.declared(course.module_of(course.find(name)).Inputs))
    values = data.draw(st.dictionaries(st.sampled_from(accepted), st.sampled_from(ODD_VALUES), min_size=1, max_size=2))
    try:
        lesson = hornbook.show(name, set=values)
    except hornbook.HornbookError as error:
        assert "\n" not in str(error)
    else:
        working = " ".join(step["text"] for step in lesson.to_dict()["steps"])
        assert "\x1b" not in lesson.text()
        assert "nan" not in working.split() or "nan" in values.values()
