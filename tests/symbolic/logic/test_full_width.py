import pytest

from hornbook.symbolic.logic.prolog.operators import Operators
from hornbook.symbolic.logic.prolog.parser import read_clauses, read_goal


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("？- 父亲（张三，李四）。", "父亲(张三, 李四)"),
        ("a：-b，！；c（【1、2｜t】）", "a :- b, !; c([1, 2|t])"),
        ("f（‘你好，it's。’，“（好）”）", "f('你好，it''s。', \"（好）\")"),
        ("f（0'，，0''，1） ％ it's", "f(65292, 39, 1)"),
    ],
)
def test_full_width_punctuation_means_the_same(typed, meant):
    assert read_goal(typed, Operators()).term == read_goal(meant, Operators()).term


def test_quoted_atoms_keep_their_punctuation():
    clauses = read_clauses("% it's\n说（'好，好。'）。说（b）。", "f", Operators())
    assert [clause.term for clause in clauses] == [("说", "好，好。"), ("说", "b")]
