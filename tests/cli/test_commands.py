import csv
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

import hornbook

pytestmark = pytest.mark.usefixtures("blank_plots")

SAVED = Path(__file__).parent.parent / "verbs" / "format-1"


def test_the_verbs_in_json(cli, book):
    assert {"name": "gpt"}.items() <= cli("list", "--task=language-model", "--json").json["models"][-1].items()
    trained = cli("train", "gpt", book, "--steps=5", "--size=tiny", "--set", "lr=1e-5", "--json").json
    assert trained.keys() >= {"run", "seconds", "metrics"}
    assert '"lr": 1e-05' in Path(trained["run"], "run.json").read_text()
    assert cli("evaluate", trained["run"], "--json").json["metrics"] == pytest.approx(trained["metrics"])
    assert cli("resume", trained["run"], "--steps=8", "--json").json["run"] == trained["run"]
    generated = cli("generate", trained["run"], "--prompt=the", "-n", 7, "--json").json
    assert (generated["text"][:3], len(generated["text"])) == ("the", 10)
    assert generated["tokens_per_second"] > 0
    assert cli("predict", trained["run"], "a dog", "--json").json["predictions"][0]["tokens"] == 6
    assert Path(cli("export", trained["run"], "--format=hf", "--out=hf", "--json").json["out"], "config.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train gtp", "Did you mean 'gpt'"),
        ("trian gpt", "train"),
        ("fit gpt", "hornbook --help"),
        ("gpt book.txt", "Try: hornbook train gpt"),
        ("eliza", "Try: hornbook chat eliza"),
        ("export run --out x", "Missing option '--format'. Example: hornbook export runs/"),
        ("train book.txt gpt", "not a name from `hornbook list`. Example: hornbook train gpt book.txt"),
        ("compare ngram gpt book.txt", "not a name from `hornbook list`. Example: hornbook compare houses.csv"),
        ("generate gpt", "such as runs/gpt-1"),
        ("resume gpt", "such as runs/gpt-1"),
        ("train gpt book.txt --batch-size 4", "--set batch_size=VALUE"),
        ("train gpt book.txt --tokens char --set tokens=word", "disagree"),
        ("compare book.txt gpt --size tiny --set size=small", "disagree"),
        ("explain gpt --size tiny --set size=small", "disagree"),
        ("train gpt missing.txt", "missing.txt: no such file"),
        ("train gpt book.txt --set lrr=1", "Did you mean 'lr'"),
        ("train gpt book.txt --set lr", "KEY=VALUE"),
        ("train gpt book.txt --set lr=nan", "lr must be at least 0"),
        ("train gpt book.txt --set layers=2.5", "whole number"),
        ("train gpt book.txt --set width=100 --set heads=3", "multiple of heads"),
        ("train gpt book.txt --set context=8 --set window=9", "at most the context"),
        ("train gpt book.txt --set width=64000", "too large"),
        ("train gpt book.txt --steps 0", "above 0"),
        ("train gpt book.txt --steps many", "--steps"),
        ("train gpt book.txt --steps 3 --epochs 1", "not both"),
        ("train gpt book.txt --device tpu", "device"),
        ("train gpt book.txt --precision fp8", "precision"),
        ("train gpt book.txt --seed -1", "seed"),
        ("train gpt book.txt --target price", "target"),
        ("train gpt book.txt --task paint", "language-model"),
        ("train lstm book.txt --set bidirectional=true", "cannot model language"),
        ("train ngram book.txt --steps 3", "one pass"),
        ("train ngram book.txt --size tiny", "size"),
        ("train ngram book.txt --device cuda", "CPU"),
        ("train ngram book.txt --set k=2", "add-k"),
        ("generate nowhere", "no such run"),
        ("generate book.txt", "not a run folder"),
        ("resume .", "not a run folder"),
        ("train gpt book.txt --learning-rate 0.1", "--set lr=VALUE"),
        ("train gpt book.txt --set lr=1 layers=2", "--set layers=VALUE"),
        ("show entropy p=1", "--set p=VALUE"),
        ("train gpt book.txt ——time 5s", "two plain hyphens. Write: --time"),
        ("train ngram book", "Did you mean book.txt?"),
        ("train ngram boook.txt", "Did you mean book.txt?"),
        ("train knn pengiuns", "Did you mean penguins?"),
        ("auto houses.csv --target price", "no such file or folder. For data to try, see: hornbook datasets"),
        ("preview", "Name the data"),
        ("show mobilenet", "Try: hornbook explain mobilenet"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_run(cli, book, arguments, message):
    assert message in cli(*arguments.split()).error
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate run --label cat", "takes no --label"),
        ("generate run --temperature -1", "temperature"),
        ("generate run -n 0", "n must be"),
        ("predict run text --out scores.doc", ".csv"),
        ("export run --format hf --out x", "arpa"),
        ("resume run --time 5s", "nothing more to learn"),
    ],
)
def test_an_option_that_a_run_cannot_obey_is_refused(cli, book, arguments, message):
    cli("train", "ngram", book, "--out=run")
    assert message in cli(*arguments.split()).error


@pytest.mark.parametrize(
    "run", ["ngram", "bow", "lstm-tag", "skipgram", "transformer", "gpt-chat", "bert-pretrain", "ridge"]
)
def test_a_mistyped_file_is_not_taken_for_a_text(cli, run):
    assert "no such file" in cli("predict", SAVED / run, "reveiws.csv").error.lower()


def test_a_text_may_mention_a_file(cli):
    texts = ["see notes.txt", "https://example.org/a.csv"]
    assert [row["input"] for row in cli("predict", SAVED / "bow", *texts, "--json").json["predictions"]] == texts


def test_a_folder_may_be_named_after_its_model(cli, book):
    assert cli("train", "ngram", book, "--out=ngram").status == 0
    assert cli("explain", "ngram").status == cli("evaluate", "ngram").status == 0


def test_a_long_vector_is_cut_short_only_in_the_table(cli):
    Image.new("RGB", (40, 40), "red").save("face.png")
    (row,) = cli("predict", SAVED / "face-verify", "face.png", "--json").json["predictions"]
    table = cli("predict", SAVED / "face-verify", "face.png").out
    assert f"... {len(row['prediction'])} in all]" in table
    assert max(map(len, table.splitlines())) < 120


def test_the_version(cli):
    assert cli("--version").out == f"hornbook {version('hornbook')}\n"
    assert hornbook.__version__ == version("hornbook")


def test_users_text_stays_text(cli):
    name, hostile = "$x$ <b>.txt" if sys.platform != "win32" else "x.txt", "<script>alert(1)</script> [red] \x1b[2J 猫"
    Path(name).write_text(f"{hostile}\n" * 40, encoding="utf-8")
    assert cli("train", "ngram", name, "--out=run", "--encoding=utf-8").status == 0
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert "<b>" not in page
    for shown in (cli("predict", "run", hostile).out, cli("generate", "run", "--prompt", hostile).out):
        assert "[red] \\x1b[2J 猫" in shown

    cli("predict", "run", "--out=scores.csv", "--", "=1+1", "-5", '猫, "x"')
    with Path("scores.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["input"] for row in rows] == ["'=1+1", "-5", '猫, "x"']
    assert all(float(row["prediction"]) < 0 for row in rows)


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], "numpy"), (["list"], "numpy"), (["train", "ngram", "book.txt"], "torch")]
)
def test_light_commands_import_nothing_heavy(book, arguments, unwanted):
    script = (
        f"import sys, hornbook.cli.app as a; assert a.run({arguments}) == 0; assert {unwanted!r} not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0


def test_the_help_of_every_verb_has_an_example(cli):
    def verbs(*words):
        listed = cli(*words, "--help").out.partition("\nCommands")[2]
        return [found for name in re.findall(r"^  (\S+)", listed, re.MULTILINE) for found in verbs(*words, name)] or [
            words
        ]

    assert len(verbs()) > 20
    for words in verbs():
        assert f"hornbook {' '.join(words)}" in cli(*words, "--help").out.partition("Example")[2]


@pytest.mark.parametrize(
    ("typed", "offered"), [("tra", "train translate"), ("train yol", "yolo yolov2"), ("train gpt --si", "--size")]
)
def test_the_shell_completes_verbs_models_and_options(typed, offered):
    asking = {
        "_HORNBOOK_COMPLETE": "complete_bash",
        "COMP_WORDS": f"hornbook {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    done = subprocess.run([sys.executable, "-m", "hornbook"], env=os.environ | asking, capture_output=True, text=True)
    assert sorted(done.stdout.split()) == offered.split()


def test_a_name_may_start_with_a_tilde(cli, book):
    assert cli("train", "ngram", book.rename("~book.txt"), "--out", "~run").status == 0
    assert cli("predict", "~run", "~sic", "--out", "~scores.csv").status == 0
    assert Path("~scores.csv").exists()


def test_a_split_folder_is_scored_on_its_validation_part(cli, story):
    Path("text").mkdir()
    Path("text/train.txt").write_text(story)
    Path("text/valid.txt").write_text("the fox sees a cat\n" * 5)
    trained = cli("train", "ngram", "text", "--json").json
    assert cli("evaluate", trained["run"], "text", "--json").json["metrics"] == trained["metrics"]


def test_plain_numbers_and_settings_are_parsed_without_pydantic(cli, monkeypatch):
    monkeypatch.setattr("typer.core.build_runtime_param", None)
    assert "Unknown model" in cli("train", "no-such-model", "--seed", "3", "--set", "a=1", "--set", "b=2").error
