from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbook.errors import HornbookError
from hornbook.symbolic.language.georgetown import translate_sentence
from hornbook.symbolic.language.georgetown_dictionary import parse_dictionary
from hornbook.verbs.translate import translate

CODED = """
r1 | one | | 110
r2 | first | second | 121
r3 | first | second | 131
r4 | first | second | 141 ***
r5 | first | second | 151
r6 | plain | unused
s- | stem | other | 121 242
-e | end | tail | 141 222
-f | of | | 131
""" + "".join(f"c{code} | x | | {code}\n" for code in (21, 23, 25, 221, 222, 241, 242))


@pytest.mark.parametrize(
    ("source", "english"),
    [
        ("c21 r1", "One x"),
        ("r6 r1", "Plain one"),
        ("c21, r1", "X, one"),
        ("r2 c221", "First x"),
        ("r2 c222", "Second x"),
        ("c23 r3", "X second"),
        ("r6 r3", "First plain"),
        ("r6. r3", "Plain. First"),
        ("c241 r4", "X first"),
        ("c242 r4", "X second"),
        ("r5 c25", "Second x"),
        ("r5 r6", "First plain"),
        ("se c221", "Other tail x"),
        ("r6 sf", "Plain of stem"),
        ("c23 sf", "X stem"),
        ("s (3.5) zz", "Stem (3.5) [zz]"),
    ],
)
def test_each_rule(source, english):
    assert translate_sentence(source, parse_dictionary(CODED)).text == english


@pytest.mark.parametrize(
    ("russian", "english"),
    [
        ("Skorost' reaktsii zavisit ot temperatury.", "The rate of reaction depends on temperature."),
        ("Серную кислоту получают из серы.", "Sulphuric acid is obtained from sulphur."),
        ("Pri gorenii uglya obrazuetsya gaz.", "During the combustion of coal gas is formed."),
        (
            "Plotnost' zhidkogo azota izmeryaetsya priborom",
            "The density of liquid nitrogen is measured by an instrument",
        ),
        ("Khimik znaet o velichine ugla", "The chemist knows of the magnitude of the angle"),
    ],
)
def test_sentences_that_are_not_samples(russian, english):
    assert translate(russian)["text"] == english


GENITIVES = {"nefti": "crude oil", "uglya": "coal", "zheleza": "iron", "kisloty": "acid"}


@given(
    st.sampled_from([("Sostav", "composition"), ("Plotnost'", "density"), ("Massa", "mass")]),
    st.sampled_from(list(GENITIVES.items())),
    st.sampled_from([("analizom", "by analysis"), ("posle nagrevaniya", "after heating"), ("v kolbe", "in a flask")]),
)
def test_generated_sentences(quality, substance, manner):
    result = translate(f"{quality[0]} {substance[0]} opredelyaetsya {manner[0]}.")
    assert result["text"] == f"The {quality[1]} of {substance[1]} is determined {manner[1]}."


def test_the_command(cli):
    assert cli("translate", "--rules=russian", "--json").json["unknown"] == []
    Path("words.txt").write_text("gato\tcat\t\t21\nnegro\tblack\t\t110\n")
    Path("text.txt").write_text("Gato negro\n\nperro\n")
    outcome = cli("translate", "text.txt", "--rules=words.txt")
    assert (outcome.out, outcome.err) == ("Black cat\n\n[perro]\n", "Not in the dictionary: perro.\n")
    assert (
        "negro: black (rule 1, on signal 21, moved left)"
        in cli("translate", "text.txt", "--rules=words.txt", "--trace").out
    )
    assert "no samples" in cli("translate", "--rules=words.txt").error
    assert "missing.txt: no such file" in cli("translate", "missing.txt").error


@pytest.mark.parametrize(
    "line", ["b", "a | y", "b | x | | 111", "b | x | | 110 121", "b | x | 110", "b c | x", "spell: ab=c"]
)
def test_a_mistake_names_its_line(line):
    with pytest.raises(HornbookError, match="line 2"):
        parse_dictionary(f"a | x\n{line}")
