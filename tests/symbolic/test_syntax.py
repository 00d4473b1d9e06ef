import lark
import pytest

from hornbook.symbolic.syntax import MAX_NESTING, BadSyntax, Grammar, read_sexpressions

SUMS = Grammar(r"""
    start: (sum ";")*
    ?sum: item | sum "+" item -> add
    ?item: WHOLE_NUMBER | "(" sum ")" | "-" item -> minus
    WHOLE_NUMBER: /\d+/
    %ignore /\s+/
""")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1;\n2 + ;", "f.txt, line 2: expected '(', '-' or whole number, but found ';'."),
        ("1;\n\n(2 ? 3);", "f.txt, line 3: expected ')' or '+', but found '?'."),
        ("1;\n2", "f.txt, line 2: expected '+' or ';', but found the end."),
    ],
)
def test_a_mistake_names_its_line_and_what_was_expected(text, message):
    with pytest.raises(BadSyntax) as error:
        SUMS.parse(text, "f.txt")
    assert str(error.value) == message


@pytest.mark.parametrize("text", ["(" * 100_000, "-" * 300 + "1;", "1+" * 300 + "1;"], ids=["open", "right", "left"])
def test_deep_nesting_is_refused(text):
    with pytest.raises(BadSyntax, match=f"line 1: nested more than {MAX_NESTING}"):
        SUMS.parse(text, "f.txt")


def test_long_and_empty_texts_are_not_deep():
    assert len(SUMS.parse("1;" * 3000, "f.txt").children) == 3000
    assert SUMS.parse("", "f.txt").children == []


def test_a_builders_own_error_comes_through():
    class Refuses(lark.Transformer):
        def minus(self, children):
            raise BadSyntax("f.txt", children[0].line, "no negatives.")

    with pytest.raises(BadSyntax, match="line 2: no negatives"):
        SUMS.read("1;\n-2;", "f.txt", Refuses())


def test_sexpressions_keep_their_lines():
    read = read_sexpressions("; (not this\n(a (DON'T\n 猫)) ; nor this)\nb ()", "f")
    assert read == [["a", ["DON'T", "猫"]], "b", []]
    assert (read[0].line, read[0][1][1].line, read[1].line) == (2, 3, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [("(a)\n)", "line 2: this '\\)'"), ("\n(a\n(b)", "line 2: this '\\('"), ("(" * 100_000, "nested")],
    ids=["closed", "open", "deep"],
)
def test_unbalanced_sexpressions_are_refused(text, message):
    with pytest.raises(BadSyntax, match=message):
        read_sexpressions(text, "f")
