import re
from pathlib import Path

import pytest
import typer

from hornbook.cli.app import app
from hornbook.report.text import text_width, wrapped

CHINESE = re.compile("[\u4e00-\u9fff]")
ENGLISH = re.compile(r"\b(the|of|is|and|or|Usage|Options|Arguments|Commands|Example|default|required)\b")


def commands_under(command, words=()):
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands_under(inner, (*words, name))


def test_all_help_is_in_chinese_and_fits_the_terminal(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    cli("--help")  # imports the commands
    for words, command in commands_under(typer.main.get_command(app)):
        text = cli(*words, "--help", "--lang", "zh").out
        assert not ENGLISH.search(re.sub(r"示例：.*?\n\n", "", text, flags=re.DOTALL)), text
        assert not [each.help for each in command.params if each.help and each.help[:30] in text], text
        assert all(each.opts[0] in text for each in command.params if each.param_type_name == "option")
        assert max(map(text_width, text.splitlines())) <= 80
        assert cli(*words, "--help").out.startswith("Usage: hornbook")


def test_a_line_breaks_between_characters_but_not_before_punctuation():
    assert wrapped("训练模型，用 --time 限时。", 8) == ["训练模", "型，用", "--time", "限时。"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian", "没有命令 'trian'。你是指 'train'"),
        ("train", "缺少参数 'MODEL'。示例：hornbook train"),
        ("list --jsn", "相近的选项：--json"),
        ("list --task", "需要一个值"),
        ("list more", "多余的参数"),
        ("train gpt --steps many", "应是整数"),
        ("gpt", "gpt 是一个系统"),
        ("train knn --set k=many", "k 必须是整数"),
        ("train knn --set kk=1", "设置"),
    ],
)
def test_a_mistake_is_told_in_chinese(cli, arguments, message):
    error = cli("--lang", "zh", *arguments.split()).error
    assert message in error
    assert not ENGLISH.search(error)


def test_the_catalogue_differs_only_in_its_summaries(cli):
    english, chinese = (cli("list", "--json", "--lang", name).json["models"] for name in ("en", "zh"))
    assert all(CHINESE.search(model["summary"]) for model in chinese)
    assert [model | {"summary": ""} for model in chinese] == [model | {"summary": ""} for model in english]


@pytest.fixture
def table():
    rows = [f"{row % 7},{row % 5 + row / 100},{'ab'[row % 7 > 3]}" for row in range(60)]
    Path("rows.csv").write_text("\n".join(["x,y,kind", *rows]))
    return "rows.csv"


def test_a_training_and_its_report_are_in_chinese_and_json_keeps_its_keys(cli, table):
    train = ("train", "knn", table, "--target", "kind", "--set", "k=3", "--json")
    english = cli(*train, "--out", "en").json
    chinese = cli(*train, "--out", "zh", "--lang", "zh")
    assert "正在训练" in chinese.err
    assert chinese.json.keys() == english.keys()
    assert (chinese.json["metrics"], chinese.json["baseline"]) == (english["metrics"], english["baseline"])
    page = Path("zh/report.html").read_text("utf-8")
    assert all(text in page for text in ('<html lang="zh">', "混淆矩阵", "最常见的类别", "由语言模型翻译"))
    assert not CHINESE.search(Path("en/report.html").read_text("utf-8"))
    assert cli("evaluate", "zh", "--json").json["metrics"] == english["metrics"]


@pytest.mark.parametrize(("first", "second"), [("zh", "en"), ("en", "zh")])
def test_a_run_resumes_in_the_other_language(cli, table, blank_plots, first, second):
    assert cli("train", "mlp", table, "--target", "kind", "--steps", 2, "--out", "run", "--lang", first).status == 0
    assert cli("resume", "run", "--steps", 4, "--lang", second).status == 0
    assert f'<html lang="{second}">' in Path("run/report.html").read_text("utf-8")


def test_the_table_of_a_comparison_is_saved_in_english(cli, table, blank_plots):
    shown = cli("compare", table, "knn", "--target", "kind", "--set", "k=1,3", "--out", "compared", "--lang", "zh")
    assert "基线" in shown.out
    assert not CHINESE.search(Path("compared/results.csv").read_text("utf-8"))
