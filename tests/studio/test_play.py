import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from hornbook import catalogue
from hornbook.errors import HornbookError
from hornbook.i18n import language, tr
from hornbook.studio.play import conversation, life
from hornbook.studio.play.contents import address_of
from hornbook.studio.play.editors import EDITORS
from hornbook.studio.work import conversations, games, reasoning


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_an_engine_answers_a_move_and_shows_its_search(page):
    page.goto("/play/games/tic-tac-toe?moves=A1+B2&seconds=5")
    page.wait_for_url(re.compile("first=human"))
    page.get_by_role("button", name="A2", exact=True).click()
    expect(page.get_by_role("button", name="A3 O")).to_be_visible()
    expect(page.locator("tr.marked")).to_contain_text("a draw")
    page.get_by_role("button", name="Take back").click()
    page.wait_for_url(re.compile(r"moves=A1\+B2$"))


def test_a_chess_piece_is_picked_and_then_its_square(page):
    pytest.importorskip("chess")
    page.goto("/play/games/chess?second=human&moves=f3+e5+g4")
    page.wait_for_url(re.compile("first=human"))
    page.get_by_role("button", name="d8 Black").click()
    page.get_by_role("button", name="h4").click()
    expect(page.get_by_text("Black has won.")).to_be_visible()


def test_mycin_says_why_and_how(page):
    page.goto("/play/consult/training")
    expect(page.get_by_text("To find unstable, I am trying")).to_be_visible()
    page.get_by_role("button", name="nan").click()
    expect(page.get_by_text("unstable: yes (1)")).to_be_visible()
    page.wait_for_url("**/training?loss=nan")


def test_a_drawn_blinker_turns_and_is_downloaded_with_its_rule(page):
    page.goto("/play/life")
    page.get_by_role("button", name="Clear").click()
    for key in ("Space", "ArrowRight", "Space", "ArrowRight", "Space"):
        page.get_by_role("application").press(key)
    page.get_by_role("button", name="Next generation").click()
    expect(page.get_by_text("Generation 1. Live cells: 3.")).to_be_visible()
    expect(page.locator(".life path").last).to_have_attribute("d", re.compile(r"^(M1 -?[01]h1v1h-1z){3}$"))

    page.get_by_label("The rule").fill("B36/S23")
    expect(page.get_by_text("Generation 0. Live cells: 3.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download pattern.rle").click()
    assert "x = 1, y = 3, rule = B36/S23" in download.value.path().read_text("utf-8")


@pytest.mark.slow
def test_shrdlu_answers_while_another_page_runs_a_program_without_end(page):
    other = page.context.new_page()
    other.goto("/play/edit/query")
    other.get_by_role("button", name="Run it").click()
    expect(other.locator(".result")).to_contain_text("Who = lan")
    other.get_by_label("The goal").fill("repeat, fail")
    other.get_by_label("The goal").press("Enter")
    expect(other.get_by_text("Searching, for up to 10 s")).to_be_visible()

    page.goto("/play/chat/shrdlu")
    block = page.get_by_role("img", name="big red block")
    expect(block).to_have_attribute("style", re.compile("bottom: 0%"))
    page.get_by_role("button", name="Pick up a big red block.").click()
    expect(page.get_by_role("log")).to_contain_text("OK.")
    expect(block).not_to_have_attribute("style", re.compile("bottom: 0%"))
    other.get_by_role("button", name="Stop", include_hidden=True).dispatch_event("click")  # unless its time is up
    expect(other.locator(".result")).to_contain_text(re.compile("was stopped|time ran out"))


@pytest.mark.parametrize(
    "goal",
    [
        "consult(secret)",
        "consult('secret.pl')",
        "ensure_loaded(secret)",
        "use_module(secret)",
        "open('made.txt', write, _)",
        "tell('made.txt')",
        "see('secret.pl')",
        "delete_file('secret.pl')",
        "shell('touch made.txt')",
    ],
)
def test_prolog_reaches_no_file_and_no_shell(goal, folder):
    (folder / "secret.pl").write_text("secret(42).\n")
    with pytest.raises(HornbookError, match=r"cannot load|files|commands"):
        reasoning.query("p.", f"{goal}, secret(X)", trace=False)
    assert [path.name for path in folder.iterdir()] == ["secret.pl"]


def test_halt_ends_only_the_query():
    assert reasoning.query("p.", "halt(1)", trace=False) == "GaveUp. The program called halt."


def test_a_text_is_never_taken_for_a_file_and_includes_none(folder):
    (folder / "secret.pl").write_text("secret(42).\n")
    (folder / "secret").write_text("p -> p")
    (folder / "axioms.p").write_text("fof(a, axiom, p).")
    (folder / "domain.pddl").write_text(EDITORS["plan"].examples()["blocks"]["domain"])
    assert reasoning.prove("secret", None).endswith("CounterSatisfiable")
    with pytest.raises(HornbookError, match="no file can be included"):
        reasoning.prove("include('axioms.p').\nfof(g, conjecture, p).", None)
    with pytest.raises(HornbookError, match="cannot load"):
        reasoning.query(":- include(secret).", "secret(X)", trace=False)
    with pytest.raises(HornbookError, match="the program"):
        reasoning.query("secret.pl", "secret(X)", trace=False)
    with pytest.raises(HornbookError, match="the domain"):
        reasoning.plan("domain.pddl", EDITORS["plan"].examples()["blocks"]["problem"], optimal=False)


def test_an_endless_program_stops_at_the_limit_and_its_output_is_cut(monkeypatch):
    monkeypatch.setattr(reasoning, "SECONDS", 0.2)
    values = {"program": "", "goal": "format('~*c', [100000, 0'x]), repeat, fail", "trace": False}
    result = reasoning.result_of(reasoning.query, values)
    assert "The time ran out" in result[-100:]
    assert len(result) < reasoning.LONGEST_RESULT + 100


@pytest.mark.parametrize("player", ["gtp:touch made.txt", "uci:touch made.txt", "human", "minimax:depth=60", ".."])
def test_a_player_is_an_engine_or_a_listed_run(player, folder):
    with pytest.raises(HornbookError, match="Unknown player"):
        games.think("go-5x5", None, "", player, 0.01)
    assert not list(folder.iterdir())


def test_life_stops_at_its_limit():
    with pytest.raises(HornbookError, match="3,000 live cells"):
        life.next_generation({(x, 0) for x in range(life.MOST_CELLS + 1)}, "B3/S23")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_shrdlu_understands_its_examples_and_is_the_same_after_its_worker_has_ended(lang):
    with language(lang):
        lines = tuple(map(tr, conversation._EXAMPLES["shrdlu"]))
        turns = [conversations.converse("shrdlu", lines[:count]) for count in range(len(lines) + 1)]
        conversations._under_way.clear()
        assert conversations.converse("shrdlu", lines) == turns[-1]
    assert turns[1].reply == turns[2].reply == turns[5].reply
    for turn in turns:
        assert all(0 <= each.left <= 1 - each.width and each.bottom + each.height < 0.501 for each in turn.objects)
        for a, b in combinations([each for each in turn.objects if each.shape != "box"], 2):
            across = min(a.left + a.width, b.left + b.width) - max(a.left, b.left)
            up = min(a.bottom + a.height, b.bottom + b.height) - max(a.bottom, b.bottom)
            assert min(across, up) < 1e-9


@pytest.mark.parametrize(
    ("name", "lang", "expected"),
    [
        ("prove", "en", "Theorem"),
        ("plan", "en", "(unstack c a)"),
        ("query", "en", "Who = wen"),
        ("ask", "en", "no\n"),
        ("ask", "zh", "企鹅"),
        ("translate", "en", "oil"),
        ("dendral", "en", "rings: 7."),
    ],
)
def test_the_first_example_of_an_editor_works(name, lang, expected):
    editor = EDITORS[name]
    with language(lang):
        values = {option.name: None for option in editor.options} | next(iter(editor.examples().values()))
        assert expected in editor.run(**values)


def test_every_command_of_the_catalogue_has_a_page():
    addresses = {
        entry.name: address_of(command) for entry in catalogue.entries() for command in entry.commands.values()
    }
    assert all(addresses.values())
    assert addresses["wu"] == "/play/edit/prove?example=simson"
    assert addresses["mcts"] == "/play/games/connect-four?second=mcts"
