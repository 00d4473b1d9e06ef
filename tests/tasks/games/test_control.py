from pathlib import Path

import pytest

import hornbook

CLIFF = "............\n............\n............\nS " + "-100 " * 10 + "-1\n"


def test_it_learns_the_path_along_the_cliff_from_a_file(cli):
    Path("悬崖.txt").write_text(CLIFF, "utf-8-sig", newline="\r\n")
    options = {"set": {"reward": -1, "gamma": 1}, "steps": 600, "out": "run", "quiet": True}
    run = hornbook.train("q-learning", "悬崖.txt", **options)
    assert run.metrics == {"return": -13}
    assert run.record.findings == ["The optimal return is -13, by value iteration on the map."]
    Path("悬崖.txt").unlink()
    cells = ["s", "3,1", "（3，12）", (3, 5), "4 2"]
    assert hornbook.load("run").predict(cells) == [
        "up",
        "right",
        "down",
        "right",
        None,
    ]
    assert "up" in cli("predict", "run", "4,1").out


def test_a_policy_is_scored_on_a_changed_map_of_its_own_size():
    run = hornbook.train("q-learning", ["S.G", "..."], steps=100, reward=0, gamma=0.5, quiet=True)
    assert run.metrics == {"return": 0.5}
    assert run.evaluate("S X G; . . .") == {"return": -1}
    with pytest.raises(hornbook.HornbookError, match="2 rows and 3 columns"):
        run.evaluate(["S G"])
    with pytest.raises(hornbook.HornbookError, match="from 1,1 to 2,3"):
        run.predict("3,1")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("maze.txt", "no such file"),
        (["S ? G"], "not '\\?'"),
        (["S" + "." * 1100 + "G"], "may have 1024"),
        (3, "one text"),
    ],
)
def test_a_wrong_map_is_refused(data, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.train("q-learning", data, quiet=True)
