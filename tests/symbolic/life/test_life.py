from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from hornbook.errors import HornbookError
from hornbook.symbolic.life import hashlife, rle
from hornbook.symbolic.life.conway import LifeRule, step
from hornbook.symbolic.life.pattern import Pattern
from hornbook.symbolic.life.view import View
from hornbook.verbs.life import life

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}

soups = st.builds(
    lambda bits, left, top: {(left + i % 9, top + i // 9) for i in range(81) if bits[i // 8] >> i % 8 & 1},
    st.binary(min_size=11, max_size=11),
    st.integers(-140, 140),
    st.integers(-140, 140),
)
rules = st.builds(LifeRule, st.frozensets(st.integers(1, 8)), st.frozensets(st.integers(0, 8)))


def by_counting(cells, rule, generations):
    for _ in range(generations):
        cells = step(cells, rule)
    return cells


def test_the_definition_moves_a_glider_and_turns_a_blinker():
    assert by_counting(GLIDER, LifeRule(), 4) == {(x + 1, y + 1) for x, y in GLIDER}
    assert step({(-1, 0), (0, 0), (1, 0)}, LifeRule()) == {(0, -1), (0, 0), (0, 1)}


@given(soups, rules, st.integers(0, 36))
def test_any_rule_agrees_with_counting_neighbours(cells, rule, generations):
    after = Pattern.of(cells, rule).after(generations)
    expected = by_counting(cells, rule, generations)
    assert set(after.cells()) == expected
    assert after.population == len(expected)


@given(soups, st.integers(0, 150), st.integers(0, 50))
def test_life_agrees_with_counting_neighbours_in_two_leaps(cells, first, second):
    assert set(Pattern.of(cells).after(first).after(second).cells()) == by_counting(cells, LifeRule(), first + second)


def test_known_populations():
    assert life("r-pentomino", 1103).population == 116
    assert life("gun", 300).population == 86
    assert life("gun", 10**9).population == life("gun", 100).population + 5 * (10**9 - 100) // 30


def test_a_glider_travels_to_the_limit():
    far = 2 * 10**99
    assert set(life(GLIDER, 4 * far).cells()) == {(x + far, y + far) for x, y in GLIDER}
    with pytest.raises(HornbookError, match="below 10"):
        life(GLIDER, 10**100)


def test_clearing_the_cache_changes_nothing(monkeypatch):
    monkeypatch.setattr(hashlife, "_MAX_CACHE_SIZE", 300)
    assert life("r-pentomino", 1103).population == 116


@given(soups, soups, rules, st.integers(0, 10**12))
def test_rle_keeps_everything(some, more, rule, generation):
    text = rle.to_rle(Pattern.of(some | more, rule, generation))
    again = rle.parse_pattern(text, "text")
    assert (set(again.cells()), again.rule, again.generation) == (some | more, rule, generation)
    assert max(map(len, text.splitlines())) <= 70


@pytest.mark.parametrize(
    "text",
    [
        "bo$2bo$3o!",
        "#N Glider\n\nX=3,Y=3,Rule=23/3\nBO$2\nBO$ 3O!\nmade in 1970",
        "x = 3, y = 3, rule = Life\n.*$..*$***!",
        "!Name: Glider\n.O\n..O\nOOO\n",
    ],
)
def test_spellings_of_a_glider(text):
    pattern = rle.parse_pattern(text, "text")
    assert (set(pattern.cells()), pattern.rule) == (GLIDER, LifeRule())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 3, y = 3\nbo$\n2bq!", "line 3: expected b .* found 'q'"),
        ("x = 3, y = 3\nbo$2b", "line 2: .* cut short"),
        ("x = three\no!", "line 1: expected a header"),
        ("#C\nx = 1, y = 1, rule = B03/S23\no!", "line 2: .* without B0"),
        ("x = 1, y = 1, rule = B3/S23:T10,10\no!", "line 1: .* bounded grid"),
        ("x = 1, y = 1, rule = B2-a/S12\no!", "line 1: Cannot run the rule"),
        ("#Life 1.06\n0 1", "Save this one as RLE"),
        ("99999999999o!", "may start with 5,000,000"),
        ("9" * 5000 + "bo!", "a count may have"),
        ("", "does not end with '!'"),
    ],
)
def test_bad_files_are_explained(text, message):
    with pytest.raises(HornbookError, match=message):
        rle.parse_pattern(text, "text")


@given(soups, soups, st.integers(2, 60))
def test_a_view_shows_every_cell(some, more, side):
    view = View.fit([Pattern.of(some), Pattern.of(more)], side, side)
    dots = view.dots(Pattern.of(some))
    assert dots == {(x // view.zoom - view.bounds.x, y // view.zoom - view.bounds.y) for x, y in some}
    assert all(0 <= x < side and 0 <= y < side for x, y in dots)


def test_the_command_draws_and_counts(cli):
    assert cli("life", "glider", "--steps", 0).out == "▀▀█\n ▀\nGeneration 0: population 5, in 3 x 3\n"
    assert cli("life", "glider", "--steps", 9, "--rule", "B/S").out.endswith("Generation 9: population 0\n")
    for steps in ("1e3", "10^3", "1,000"):
        assert cli("life", "--steps", steps, "--json").json["generation"] == 1000


def test_a_saved_pattern_goes_on(cli):
    cli("life", "r-pentomino", "--steps", 1000, "--out", "later.rle")
    result = cli("life", "later.rle", "--steps", 103, "--json").json
    assert (result["generation"], result["population"]) == (1103, 116)


def test_a_gif_shows_each_generation(cli):
    cli("life", "glider", "--steps", 8, "--out", "glider.gif")
    with Image.open("glider.gif") as gif:
        assert gif.n_frames == 9
        gif.seek(8)
        assert sum(gif.convert("L").histogram()[:128]) == 5 * 16 * 16


def test_an_animation_plays_to_the_end(cli, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "Generation 40: population 5" in cli("life", "glider", "--steps", 40, "--animate", "--frames", 2).out


def test_mistakes_and_limits(cli):
    assert "whole number" in cli("life", "--steps", "1,5").error
    assert ".rle or .gif" in cli("life", "--out", "x.png").error
    assert "--frames goes with" in cli("life", "--frames", 5).error
    assert "needs a terminal" in cli("life", "--animate").error
    assert "too many for an RLE" in cli("life", "--steps", "1e9", "--out", "x.rle").error
    assert not Path("x.rle").exists()
    chaos = cli("life", "gun", "--rule", "B34/S234", "--steps", "1e9", "--time", "0.1s", "--json")
    assert chaos.json["status"] == "gave up"
